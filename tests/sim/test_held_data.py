"""Data that a later pass needs stays on the GPUs where there is room, and only saves time."""

import numpy as np
import pytest
from support.runner import ROOT, assert_same_bits

MIB = 1 << 20
ONE_GPU = ("--devices", "0", "--chunk-size", "16KiB")
UNCHECKED = ("--validate", "off")
# Of headers, and of small whole arrays.
LITTLE = 4096


def uploaded(result):
    return sum(device["uploaded_bytes"] for device in result.report["devices"])


def test_a_file_is_read_and_uploaded_once(centring):
    result = centring.run(*ONE_GPU, *UNCHECKED)
    centring.assert_right(result)
    size = centring.expected.nbytes
    assert size <= uploaded(result) < size + LITTLE
    assert size <= result.report["read_bytes"] < size + LITTLE


def test_the_checker_reads_the_file_in_every_pass(centring):
    result = centring.run(*ONE_GPU, "--validate", "full")
    centring.assert_right(result)
    assert result.report["read_bytes"] // centring.expected.nbytes == 3


@pytest.mark.threads
@pytest.mark.parametrize("devices", ["0", "0,0", "0,1,2", "1,cpu"])
def test_later_passes_cut_other_chunks(sim, run_job, devices):
    random = np.random.default_rng(3)
    x, y = random.integers(-999, 999, 30_011), random.integers(99, size=30_011, dtype=np.int16)
    operations = {
        "first": "sum(x[:20000])",
        "second": "max(x[7:] - x[:-7] + y[7:] + first)",
        "z": "x[::-1] * y + second",
    }
    job = sim.job_for(operations, {"x": x, "y": y})
    result = run_job(job, "--devices", devices, "--chunk-size", "8KiB", "--threads", 6, devices=3)
    assert result.returncode == 0, result.stderr
    second = np.max(x[7:] - x[:-7] + y[7:] + np.sum(x[:20000]))
    assert_same_bits(np.load(sim.folder / "out/z.npy"), x[::-1] * y + second)
    if devices[-1] == "0":
        # The first two passes bring all but seven elements of y, and some halos twice.
        assert uploaded(result) < 1.1 * (x.nbytes + y.nbytes)


def test_a_whole_array_is_not_uploaded_to_the_gpu_that_made_it(sim, run_job):
    x, at = np.arange(30_000), np.array([29_999, 0, 12_345])
    job = sim.job_for({"z": "take(3 * x, at)"}, {"x": x, "at": at})
    result = run_job(job, *ONE_GPU)
    assert_same_bits(np.load(sim.folder / "out/z.npy"), 3 * at)
    assert uploaded(result) < x.nbytes + LITTLE
    # With several, each uploads what the others made.
    assert run_job(job, "--chunk-size", "16KiB", devices=3).returncode == 0
    assert_same_bits(np.load(sim.folder / "out/z.npy"), 3 * at)


def test_an_array_of_which_little_is_needed_again_is_not_held(sim, run_job):
    x = np.arange(100_000)
    result = run_job(sim.job_for({"z": "x[:10] + sum(x)"}, {"x": x}), *ONE_GPU)
    assert_same_bits(np.load(sim.folder / "out/z.npy"), x[:10] + x.sum())
    assert result.report["devices"][0]["memory_peak"] < x.nbytes / 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "machine", "most"),
    [
        (["--device-memory", "6MiB"], {}, 4.5),
        # A quarter of the GPU stays free.
        ([], {"memory": 64, "taken": 44}, 4),
    ],
    ids=["budget", "other users"],
)
def test_only_what_has_room_is_held(centring, options, machine, most):
    centring.fill(5 * MIB // 8)
    result = centring.run(*ONE_GPU, *UNCHECKED, "--chunk-size", "128KiB", *options, **machine)
    centring.assert_right(result)
    assert result.report["devices"][0]["memory_peak"] <= most * MIB
    assert uploaded(result) // MIB == 8


@pytest.mark.slow
def test_no_memory_to_hold_data_in_is_no_failure(centring):
    centring.fill(2000)
    options = ["--devices", "0", "--chunk-size", "2KiB", "--streams", 1, *UNCHECKED]
    # The worker asks for the free memory before it makes its slot, and again before it holds data.
    number, calls = 0, []
    while calls.count("cudaMemGetInfo") < 2:
        number += 1
        calls.append(centring.run(*options, fail_call=number).report["failed_call"])
        assert calls[-1]
    result = centring.run(*options, fail_call=number + 1)
    assert result.report["failed_call"] == "cudaMalloc"
    centring.assert_right(result)
    assert uploaded(result) // centring.expected.nbytes == 2


def test_a_gpu_that_spoils_what_it_holds_is_caught(centring):
    result = centring.run(*ONE_GPU, "--validate", "auto", forget="0:5")
    centring.assert_failed(result, 3)
    assert "mismatch on device 0 in step 'y'" in result.stderr


def collatz_steps(x):
    steps = np.zeros_like(x)
    while (going := x > 1).any():
        steps += going
        x = np.where(going, np.where(x % 2, 3 * x + 1, x // 2), 1)
    return steps


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "least", "most"), [("off", 0, 0.05), ("25%", 0.25, 0.4)])
def test_a_users_output_comes_back_only_for_a_check(run_job, tmp_path, mode, least, most):
    count = 20_000
    options = [
        "--set",
        f"n={count}",
        "--chunk-size",
        "8KiB",
        "--validate",
        mode,
        "--logs",
        tmp_path,
    ]
    result = run_job(ROOT / "jobs/collatz.yaml", *ONE_GPU, *options)
    steps = collatz_steps(np.arange(1, count + 1))
    assert result.record["results"] == {"longest": steps.max(), "start": steps.argmax() + 1}
    assert least <= result.report["devices"][0]["downloaded_bytes"] / (4 * count) <= most


@pytest.mark.slow
@pytest.mark.threads
def test_threads_share_the_merge_of_a_large_state(sim, run_job):
    x = np.random.default_rng(5).integers(-99, 99, (9, 40_001))
    job = sim.job_for({"total": "sum(x, axis=0)"}, {"x": x})
    result = run_job(job, "--devices", "0", "--chunk-size", "1MiB", "--threads", 8, *UNCHECKED)
    assert result.record["validation"]["chunks_total"] > 1
    assert_same_bits(np.load(sim.folder / "out/total.npy"), x.sum(axis=0))
