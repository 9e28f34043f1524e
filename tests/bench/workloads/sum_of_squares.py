import math

import numpy as np

from . import mapped, save_random

TITLE = "Sum of squares of an 8 GiB float32 file, in the page cache"
ELEMENTS = 2**31
CHUNK = 2**26

JOB = """\
datasets: {x: x.npy}
operations: {total: sum(x * x)}
outputs: {total: print}
"""


def prepare(folder):
    save_random(folder / "x.npy", (ELEMENTS,), np.float32, lambda r, n: r.random(n, np.float32))
    (folder / "job.yaml").write_text(JOB)
    return [folder / "job.yaml"]


def cupy_loop(folder):
    import cupy

    x = mapped(folder, "x")
    total = cupy.zeros((), cupy.float64)
    for first in range(0, len(x), CHUNK):
        chunk = cupy.asarray(x[first : first + CHUNK])
        total += (chunk * chunk).sum(dtype=cupy.float64)
    return float(total)


PEERS = {"CuPy loop": cupy_loop}


def check(folder, record, answer):
    assert math.isclose(record["results"]["total"], answer, rel_tol=2**-23)
