import numpy as np
from support.examples import load_example

from . import ROOT

TITLE = "Value at risk: 2^30 float64 paths of three assets"
PATHS = 2**30
CHUNK = 2**26


def prepare(folder):
    return [ROOT / "jobs" / "value-at-risk.yaml", "--set", f"paths={PATHS}"]


def cupy_eager(folder):
    """It holds all losses on the GPU, and sorts them."""
    import cupy

    datasets = load_example("value-at-risk")["datasets"]
    factor, positions = (cupy.array(datasets[name]["values"]) for name in ("factor", "positions"))
    random = cupy.random.RandomState(1)
    loss = cupy.empty(PATHS)
    for first in range(0, PATHS, CHUNK):
        z = random.standard_normal((CHUNK, 3))
        loss[first : first + CHUNK] = -(cupy.expm1(z @ factor.T) @ positions)
    threshold = cupy.quantile(loss, 0.99)
    return [float(threshold), float(loss[loss >= threshold].mean())]


PEERS = {"CuPy eager": cupy_eager}


def check(folder, record, answer):
    """The two draw different paths; this is about five standard errors."""
    ours = [record["results"][name] for name in ("value_at_risk", "shortfall")]
    np.testing.assert_allclose(ours, answer, rtol=4e-4)
