import math

from . import ROOT

TITLE = "Monte Carlo option price, 2^36 float64 paths (jobs/monte-carlo.yaml)"
PATHS = 2**36
CHUNK = 2**28
SPOT, STRIKE, RATE, VOLATILITY = 100.0, 105.0, 0.03, 0.2


def prepare(folder):
    return [ROOT / "jobs" / "monte-carlo.yaml", "--set", f"paths={PATHS}"]


def cupy_eager(folder):
    import cupy

    random = cupy.random.RandomState(1)
    total = cupy.zeros((), cupy.float64)
    for _ in range(PATHS // CHUNK):
        z = random.standard_normal(CHUNK, dtype=cupy.float64)
        final = SPOT * cupy.exp(RATE - VOLATILITY**2 / 2 + VOLATILITY * z)
        total += cupy.maximum(final - STRIKE, 0).sum()
    return math.exp(-RATE) * float(total) / PATHS


PEERS = {"CuPy eager": cupy_eager}


def check(folder, record, answer):
    """Both lie within five standard errors of the Black-Scholes value."""
    results = record["results"]
    for price in (results["price"], answer):
        assert abs(price - results["black_scholes"]) < 5 * 12.6 / math.sqrt(PATHS)
