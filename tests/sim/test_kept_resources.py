"""What one pass or run made on a GPU serves the next, as far as the budgets have room for it."""

import json

import numpy as np
import pytest

MIB = 1 << 20


def run_files(sim, command, jobs, *options, **settings):
    """Runs the jobs in one process. The result also has each one's `results`."""
    paths = [sim.write(job, f"job{index}.yaml") for index, job in enumerate(jobs)]
    result = command("run", *paths, "--json", "--devices", "0", *options, **settings)
    assert result.returncode == 0, result.stderr
    result.results = [json.loads(line)["results"] for line in result.lines]
    return result


def centred_sum(count):
    return {
        "datasets": {"x": {"generate": "arange", "shape": [count], "dtype": "int64"}},
        "operations": {"total": "sum(x - max(x))"},
        "outputs": {"total": "print"},
    }


def test_a_repeated_run_creates_nothing(sim, command):
    # With one thread the runs go one after the other.
    once, often = (
        run_files(sim, command, [centred_sum(1000)] * count, "--threads", 1) for count in (1, 6)
    )
    assert often.results == [{"total": -999 * 500}] * 6
    assert often.report["creations"] == once.report["creations"] > 0


def test_slots_grow_for_a_larger_run(sim, command, tmp_path):
    counts = [10, 50_000, 300, 90_000]
    for count in counts:
        np.save(tmp_path / f"{count}.npy", np.arange(count))
    jobs = [centred_sum(0) | {"datasets": {"x": f"{count}.npy"}} for count in counts]
    result = run_files(sim, command, jobs, "--validate", "full")
    assert result.results == [{"total": -count * (count - 1) // 2} for count in counts]


@pytest.mark.slow
def test_what_is_kept_counts_against_the_budget(sim, command, tmp_path):
    """The first job leaves large slots. The second needs the room for a table."""
    np.save(tmp_path / "x.npy", np.arange(MIB))
    np.save(tmp_path / "table.npy", np.arange(5 * MIB // 2))
    first = centred_sum(0) | {"datasets": {"x": "x.npy"}}
    second = {
        "datasets": {"table": "table.npy", "at": {"values": [3, 7]}},
        "operations": {"total": "sum(take(table, at))"},
        "outputs": {"total": "print"},
    }
    options = ["--device-memory", "30MiB", "--chunk-size", "2MiB", "--streams", 1, "--threads", 1]
    result = run_files(sim, command, [first, second, first], *options)
    assert result.results[1] == {"total": 10}
    assert 20 * MIB <= result.report["devices"][0]["memory_peak"] <= 21 * MIB


@pytest.mark.slow
def test_a_gpu_that_fails_before_its_large_slots_are_pinned(centring):
    """Their memory is prepared while the context starts, so it is there whatever follows."""
    centring.fill(MIB // 2)
    options = ["--devices", "0", "--chunk-size", "3MiB", "--validate", "off"]
    failed = []
    while "cudaHostRegister" not in failed:
        result = centring.run(*options, fail_call=len(failed) + 1)
        failed.append(result.report["failed_call"])
        # A run does without pinning and without the other GPU, and tries an allocation again.
        outlived = failed[-1] in ("cudaHostRegister", "cudaMalloc")
        outlived |= result.report["failed_device"] == 1
        assert result.returncode == (0 if outlived else 4), result.stderr
        assert failed[-1] == "cudaMalloc" or f"{failed[-1]} failed" in result.stderr
    assert "cudaSetDevice" in failed
