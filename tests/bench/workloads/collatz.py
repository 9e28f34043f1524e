from . import ROOT

TITLE = "Collatz steps of 1 to 2^32, as a user's kernel"
COUNT = 2**32
CHUNK = 2**28


def prepare(folder):
    return [ROOT / "jobs" / "collatz.yaml", "--set", f"n={COUNT}"]


def cupy_raw_kernel(folder):
    """The very same kernel."""
    import cupy

    kernel = cupy.RawKernel((ROOT / "jobs" / "collatz.cu").read_text(), "collatz")
    steps, best = cupy.empty(CHUNK, cupy.int32), []
    for first in range(0, COUNT, CHUNK):
        x = cupy.arange(first + 1, first + CHUNK + 1, dtype=cupy.int64)
        kernel((CHUNK // 256,), (256,), (x, steps, cupy.int64(CHUNK), cupy.int64(first)))
        longest = steps.max()
        best.append([int(longest), first + 1 + int(cupy.flatnonzero(steps == longest)[0])])
    return max(best, key=lambda found: found[0])


PEERS = {"CuPy kernel": cupy_raw_kernel}


def check(folder, record, answer):
    assert [record["results"]["longest"], record["results"]["start"]] == answer
