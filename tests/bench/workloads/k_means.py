import numpy as np

from . import example_on_files, mapped

TITLE = "Covariance and a k-means step: 2^24 points of 64 float32 (4 GiB), k = 16"
CHUNK = 2**20
K = 16


def prepare(folder):
    return example_on_files(folder, "k-means", ["points"], count=2**24, dimensions=64, k=K)


def cupy_loop(folder):
    """One read: it takes the covariance from raw moments, summed in float64."""
    import cupy

    points = mapped(folder, "points")
    start = cupy.asarray(points[:K])
    products, sums, sizes = cupy.zeros((64, 64)), cupy.zeros((K, 64)), cupy.zeros(K, cupy.int64)
    for first in range(0, len(points), CHUNK):
        part = cupy.asarray(points[first : first + CHUNK])
        cluster = (part @ start.T - (start**2).sum(axis=1) / 2).argmax(axis=1)
        products += part.T @ part
        sums += (cluster == cupy.arange(K)[:, None]).astype(cupy.float32) @ part
        sizes += cupy.bincount(cluster, minlength=K)
    total = sums.sum(axis=0)
    covariance = (products - cupy.outer(total, total) / len(points)) / (len(points) - 1)
    return [covariance.tolist(), (sums / sizes[:, None]).tolist()]


PEERS = {"CuPy loop": cupy_loop}


def check(folder, record, answer):
    for name, theirs in zip(("covariance", "centres"), answer, strict=True):
        np.testing.assert_allclose(mapped(folder, f"out/{name}"), theirs, rtol=1e-4, atol=1e-4)
