"""Offsets past 2^32, reached quickly through slices at the far end of huge arrays."""

import numpy as np
import pytest

TAIL = 3001


def test_far_end_of_generators(run_job, tmp_path):
    length = 2**40 + 2**33 + 2
    job = f"""
datasets:
  counted: {{generate: arange, shape: [{length}], dtype: int64}}
  drawn: {{generate: bits, shape: [{length}], seed: 5}}
operations:
  positions: counted[-{TAIL}:] + 1
  words: ~drawn[-{TAIL}:]
outputs: {{positions: positions.npy, words: words.npy}}
"""
    digests = []
    for devices in ("cpu", "gpu"):
        result = run_job(job, "--chunk-size", "4KiB", "--devices", devices, "--validate", "off")
        assert result.returncode == 0, result.stderr
        positions = np.load(tmp_path / "positions.npy")
        assert np.array_equal(positions, np.arange(length - TAIL, length) + 1), "wrong positions"
        digests.append(result.record["outputs"]["words"]["digest"])
    assert all(device["launches"] for device in result.report["devices"])
    assert digests[0] == digests[1]


@pytest.fixture
def sparse_file(tmp_path):
    """Zeros that take no room, then the tail that is returned."""
    tail = np.random.default_rng(1).integers(1, 30_000, TAIL, dtype=np.int16)
    path = tmp_path / "huge.npy"
    array = np.lib.format.open_memmap(path, "w+", np.int16, (2**32 + 2**31 + 5,))
    array[-TAIL:] = tail
    array.flush()
    del array
    yield tail
    path.unlink()


def test_far_end_of_a_file(run_job, tmp_path, sparse_file):
    job = f"""
datasets: {{x: huge.npy}}
operations:
  negated: -x[-{TAIL}:]
  total: sum(x[-{TAIL}:])
outputs: {{negated: negated.npy, total: print}}
"""
    result = run_job(job, "--chunk-size", "2KiB", "--devices", "gpu", "--validate", "full")
    assert result.returncode == 0, result.stderr
    assert np.array_equal(np.load(tmp_path / "negated.npy"), -sparse_file)
    assert result.record["results"]["total"] == sparse_file.sum(), "wrong total"
