"""Kernels are compiled once, and a cache that fails costs only time."""

import pytest

JOB = """
params: {n: 1000, gain: 3, seed: 1}
datasets:
  i: {generate: arange, shape: [n]}
  w: {generate: bits, shape: [n], seed: seed}
operations:
  total: sum(i * gain + w // 0)
outputs: {total: print}
"""


@pytest.fixture
def cache(cuda):
    cuda.environment["GPUBATCH_CACHE"] = str(cuda.folder / "cache")
    return cuda.folder / "cache"


def run(cuda, n=1000, gain=3, seed=1):
    settings = ["--set", f"n={n}", "--set", f"gain={gain}", "--set", f"seed={seed}"]
    assert cuda.succeed(JOB, *settings)["results"] == {"total": gain * n * (n - 1) // 2}


def entries(cache):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


def test_changed_params_compile_nothing(cuda, cache):
    run(cuda)
    before = entries(cache)
    run(cuda, n=77777, gain=-5, seed=2)
    assert entries(cache) == before != {}


def test_a_damaged_entry_is_compiled_again(cuda, cache):
    run(cuda)
    damaged = {}
    for path in cache.iterdir():
        damaged[path] = bytearray(path.read_bytes())
        damaged[path][len(damaged[path]) // 2] ^= 1
        path.write_bytes(damaged[path])
    run(cuda)
    assert damaged
    assert all(path.read_bytes() != image for path, image in damaged.items())


def test_a_cache_that_cannot_be_written(cuda, cache):
    cache.write_text("a file")
    run(cuda)
    assert cache.read_text() == "a file"
