"""Several GPUs give the right bits, share the work by speed, and are caught when wrong."""

import json
import re

import numpy as np
import pytest

SMALL_CHUNKS = ("--chunk-size", "4KiB")


def chunks_by_worker(result):
    return [worker["chunks"] for worker in result.record["workers"]]


def test_one_digest_over_one_to_eight_devices(centring):
    digests = {centring.run("--devices", "cpu").record["outputs"]["y"]["digest"]}
    for count in range(1, 9):
        # Unchecked, so that only NumPy and the simulator judge.
        result = centring.run(*SMALL_CHUNKS, "--validate", "off", devices=count, seed=count)
        centring.assert_right(result)
        assert result.record["results"]["total"] == centring.total
        assert len(chunks_by_worker(result)) == count
        assert all(device["launches"] for device in result.report["devices"])
        digests.add(result.record["outputs"]["y"]["digest"])
    assert len(digests) == 1


@pytest.mark.threads
@pytest.mark.parametrize(
    "options",
    [
        "--devices gpu --validate full",
        "--devices gpu --validate auto --threads 12",
        "--devices 3,1 --validate 30% --streams 1",
        "--devices 2,2,2 --validate full --streams 2 --threads 8",
        "--devices 1,cpu,0 --validate full --threads 8",
    ],
)
def test_teams_of_workers(centring, options):
    result = centring.run(*SMALL_CHUNKS, *options.split(), devices=4)
    centring.assert_right(result)
    assert result.record["validation"]["status"] == "passed"
    assert sum(chunks_by_worker(result)) == result.record["validation"]["chunks_total"]


def test_only_the_listed_devices_work(centring):
    result = centring.run(*SMALL_CHUNKS, "--devices", "3,1", devices=4)
    used = [device["memory_peak"] > 0 for device in result.report["devices"]]
    assert used == [False, True, False, True]


def test_each_architecture_gets_its_own_code(centring):
    # 13.0 is newer than the simulated NVRTC, so it runs PTX.
    centring.assert_right(centring.run(*SMALL_CHUNKS, devices=3, architectures="90,75,130"))


def test_chunks_fit_the_smallest_device(centring):
    centring.fill(2_000_003)
    centring.assert_right(centring.run("--chunk-size", "8MiB", memory="1024,2"))


def test_only_whole_arrays_travel_unpinned(centring):
    assert centring.run(*SMALL_CHUNKS, devices=3).report["pageable_bytes"] == 3 * 8


@pytest.mark.parametrize("slow", [0, 3])
@pytest.mark.parametrize("chunks", [33, 56, 256])
def test_a_slow_device_does_not_hold_up_the_run(run_job, tmp_path, slow, chunks):
    np.save(tmp_path / "x.npy", np.ones(chunks * 512))
    speeds = ",".join("0.1" if ordinal == slow else "1" for ordinal in range(4))
    job = "{datasets: {x: x.npy}, operations: {total: sum(x)}, outputs: {total: print}}"
    result = run_job(job, *SMALL_CHUNKS, "--validate", "auto", devices=4, speeds=speeds, paced=1)
    assert result.returncode == 0, result.stderr
    assert sum(chunks_by_worker(result)) >= chunks
    assert 1 <= result.report["seconds"] / result.report["ideal_seconds"] <= 1.2


TRIPLE = "{datasets: {x: x.npy}, operations: {tripled: 3 * x}, outputs: {tripled: y.npy}}"


@pytest.fixture
def old_output(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(20_000))
    (tmp_path / "y.npy").write_text("old")
    return tmp_path / "y.npy"


@pytest.mark.threads
def test_one_flipped_bit_on_device_5_of_8(run_job, old_output):
    result = run_job(TRIPLE, *SMALL_CHUNKS, "--validate", "full", devices=8, flip="5:16")
    assert result.returncode == 3, result.stderr
    assert [device["flips"] for device in result.report["devices"]] == [0, 0, 0, 0, 0, 1, 0, 0]
    told = re.search(
        r"device 5 in step 'tripled', element \[(\d+)\]: device 5 gave (\d+) .* the CPU (\d+) ",
        result.stderr,
    )
    assert told, result.stderr
    element, theirs, ours = map(int, told.groups())
    assert (theirs, ours) == (3 * element ^ 1, 3 * element)
    assert (result.record["status"], result.record["validation"]["status"]) == (
        "mismatch",
        "failed",
    )
    assert old_output.read_text() == "old"


def test_unchecked_that_bit_reaches_the_output(run_job, old_output):
    result = run_job(TRIPLE, *SMALL_CHUNKS, "--validate", "off", devices=8, flip="5:16")
    assert result.returncode == 0, result.stderr
    assert np.count_nonzero(np.load(old_output) != 3 * np.arange(20_000)) == 1


def test_a_flipped_bit_in_a_sum(centring):
    result = centring.run(*SMALL_CHUNKS, "--validate", "full", devices=8, flip="5:16")
    centring.assert_failed(result, 3)
    assert "mismatch on device 5 in step 'total'" in result.stderr


@pytest.mark.parametrize("wrong", range(8))
def test_auto_catches_a_device_that_is_always_wrong(run_job, old_output, wrong):
    result = run_job(TRIPLE, *SMALL_CHUNKS, "--validate", "auto", devices=8, wrong=wrong)
    assert result.returncode == 3, result.stderr
    assert f"mismatch on device {wrong} " in result.stderr
    assert old_output.read_text() == "old"


def test_devices_check_finds_the_wrong_device(command):
    result = command("devices", "--check", "--json", devices=3, wrong="1:16")
    assert result.returncode == 3, result.stderr
    checks = [gpu["check"] for gpu in json.loads(result.stdout)["gpus"]]
    assert checks == ["passed", "failed", "passed"]
    assert "mismatch on device 1 " in result.stderr
