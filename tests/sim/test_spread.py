"""A sweep's points on eight simulated GPUs."""

import json
import os
import shutil
from collections import Counter

import pytest
from support.user_kernels import DOUBLE, write_kernel

JOB = {
    "sweep": {"gain": {"range": [0, 24]}},
    "datasets": {"x": {"generate": "arange", "shape": [500], "dtype": "float64"}},
    "operations": {"y": "sum(x * gain)"},
    "outputs": {"y": "print"},
}
TOTAL = sum(range(500))


def run_sweep(sim, command, job, *options, **settings):
    result = command(*sim.run_arguments(job), *options, devices=8, **settings)
    result.records = [json.loads(line) for line in result.lines]
    return result


@pytest.mark.threads
@pytest.mark.parametrize("threads", [2, 16])
def test_small_points_spread_over_all_gpus(sim, command, threads):
    result = run_sweep(sim, command, JOB, "--threads", threads)
    assert result.returncode == 0, result.stderr
    assert [record["results"]["y"] for record in result.records] == [TOTAL * i for i in range(24)]
    used = [[worker["device"] for worker in record["workers"]] for record in result.records]
    assert {tuple(devices) for devices in used} == {(str(i),) for i in range(8)}
    assert all(record["validation"]["status"] == "passed" for record in result.records)
    assert all(device["launches"] > 0 for device in result.report["devices"])


@pytest.mark.slow
def test_a_wrong_gpu_spoils_only_its_own_points(sim, command):
    result = run_sweep(sim, command, JOB, "--threads", 16, wrong="5:0")
    assert result.returncode == 3
    assert len(result.records) == 24
    for record in result.records:
        assert record["status"] == ("mismatch" if record["workers"][0]["device"] == "5" else "ok")


@pytest.mark.slow
def test_each_kernel_is_compiled_once(sim, command, tmp_path, monkeypatch):
    """The stand-in NVRTC runs g++, and the twin is built by cc."""
    (tmp_path / "bin").mkdir()
    calls = tmp_path / "calls"
    for name in ("g++", "cc"):
        wrapper = tmp_path / "bin" / name
        wrapper.write_text(f'#!/bin/sh\necho {name} >>"{calls}"\nexec {shutil.which(name)} "$@"\n')
        wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("GPUBATCH_TEST_CACHE", "")
    monkeypatch.delenv("CC", raising=False)
    job = JOB | {"kernels": {"k": write_kernel(sim, "k", *DOUBLE)}}
    job["operations"] = {"y": "k(x * gain)[:2]"}
    result = run_sweep(sim, command, job, "--threads", 16, cache=tmp_path / "empty")
    assert [record["results"]["y"] for record in result.records] == [[0, 2 * i] for i in range(24)]
    kernels = len(list(tmp_path.glob("empty/*.sm_90")))
    # The simulator asks for the version once, and then preprocesses and builds each kernel.
    assert Counter(calls.read_text().split()) == {"g++": 1 + 2 * kernels, "cc": 1}
