"""The example pipelines against NumPy and SciPy, in float64, on the data that they make."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, special
from scipy.spatial.distance import cdist
from support.examples import load_example, saving
from support.runner import ROOT, digests

pytestmark = pytest.mark.slow


@pytest.fixture
def example(runner, cpu):
    """Runs an example as shipped. Returns its outputs and the named steps, as arrays."""

    def run(name, inputs):
        job = load_example(name)
        cpu.succeed(saving(job, inputs))
        arrays = {step: np.load(cpu.folder / f"{step}.npy") for step in inputs}
        path = cpu.folder / f"{name}.yaml"
        shutil.copy(ROOT / "jobs" / path.name, path)
        record = runner.succeed(path)
        assert digests(record) == digests(cpu.succeed(path, "--chunk-size", "50KiB"))
        for step, output in record["outputs"].items():
            printed = record["results"].get(step)
            arrays[step] = np.load(output["path"]) if output["path"] else np.array(printed)
        return SimpleNamespace(**arrays, **job["params"])

    return run


def test_tomography(example):
    job = example("tomography", ["data", "dark", "white"])
    dark, white = job.dark.mean(axis=0), job.white.mean(axis=0)
    expected = -np.log((job.data - dark) / (white - dark))
    assert job.absorption.dtype == np.float32
    assert_allclose(job.absorption, expected, rtol=0, atol=1e-6)
    # The rod is 0.3 thick and absorbs 4 per unit.
    assert job.deepest == job.absorption.max() == pytest.approx(1.2, abs=0.02)


def test_neighbours(example):
    job = example("neighbours", ["embeddings", "queries"])
    distances = cdist(job.queries, job.embeddings, "cosine")
    found = np.take_along_axis(distances, job.nearest, axis=1)
    assert_allclose(found, np.sort(distances, axis=1)[:, :10], rtol=0, atol=1e-6)
    assert job.recall == np.mean(distances.argmin(axis=1) == np.arange(0, 5000, 50)) == 1


def test_value_at_risk(example):
    job = example("value-at-risk", ["z", "factor", "positions"])
    loss = -(np.expm1(job.z @ job.factor.T) @ job.positions)
    threshold = np.quantile(loss, job.level)
    assert_allclose(job.value_at_risk, threshold, rtol=1e-13)
    assert_allclose(job.shortfall, loss[loss >= threshold].mean(), rtol=1e-13)


def test_welch(example):
    job = example("welch", ["iq"])
    frequencies, expected = signal.welch(
        job.iq @ [1, 1j], job.rate, nperseg=job.frame, detrend=False, return_onesided=False
    )
    assert_allclose(job.density, expected, rtol=2e-6)
    assert job.peak_hz == frequencies[expected.argmax()] == job.rate / 8


def test_inference(example):
    job = example("inference", ["x", "labels", "w1", "w2", "b2"])
    logits = np.maximum(job.x.astype(float) @ job.w1, 0) @ job.w2 + job.b2
    assert job.accuracy == np.mean(logits.argmax(axis=1) == job.labels) > 0.9
    assert_allclose(job.confidence, special.softmax(logits, axis=1).max(axis=1).mean(), rtol=1e-6)


def test_k_means(example):
    job = example("k-means", ["points"])
    points = job.points.astype(float)
    assert_allclose(job.covariance, np.cov(points.T), rtol=0, atol=1e-4)
    cluster = cdist(points, points[: job.k]).argmin(axis=1)
    assert_array_equal(job.sizes, np.bincount(cluster))
    expected = [points[cluster == index].mean(axis=0) for index in range(job.k)]
    assert_allclose(job.centres, expected, rtol=1e-6)


def test_events(example):
    job = example("events", ["pt", "eta", "phi"])
    pt, eta, phi = (array.astype(float) for array in (job.pt, job.eta, job.phi))
    # From the muons' four-momenta, not by the job's formula.
    parts = [pt * function(of) for function, of in [(np.cos, phi), (np.sin, phi), (np.sinh, eta)]]
    squared = (pt * np.cosh(eta)).sum(axis=1) ** 2 - sum(part.sum(axis=1) ** 2 for part in parts)
    squared = squared[((pt > job.least_momentum) & (abs(job.eta) < 2.4)).all(axis=1)]
    assert len(squared) > 500
    assert_allclose(job.selected.astype(float) ** 2, squared, rtol=1e-6, atol=0.02)
    assert_array_equal(job.spectrum, np.histogram(np.sqrt(squared), 10, range=(0, 500))[0])
