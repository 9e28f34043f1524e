"""The simulated runtime accepts right programs, and each of its detectors fires."""

import subprocess

import pytest

VIOLATION = 86
POISON = "a5a5a5a5"


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("no_device_chosen", "cudaMalloc on a thread that has not called cudaSetDevice"),
        ("foreign_stream", "cudaMemsetAsync was given a stream of device 1 while device 0 is"),
        ("foreign_memory", "cudaMemsetAsync was given memory of device 1 while device 0 is"),
        ("foreign_event", "cudaEventRecord was given an event of device 1 while device 0 is"),
        ("foreign_function", "cuLaunchKernel was given a function of device 0 while device 1 is"),
        ("default_stream", "cudaMemsetAsync was given the default stream"),
        ("destroyed_stream", "cudaMemcpyAsync was given a stream that does not exist"),
        ("destroyed_event", "cudaEventSynchronize was given an event that does not exist"),
        ("copy_past_end", "cudaMemsetAsync of 4096 bytes at offset 4 is outside"),
        ("copy_to_freed", "cudaMemcpyAsync was given freed memory"),
        ("kernel_on_freed", "kernel probe touched freed memory"),
        ("double_free", "cudaFree was given 0x"),
        ("host_reads_device", "the host touched memory of device 0"),
        ("reuse_during_upload", "pinned memory changed before its copy to device 0 ended"),
        ("reuse_during_download", "pinned memory changed before its copy from device 0 ended"),
        ("unpin_during_copy", "cudaHostUnregister was given memory that an unfinished copy uses"),
        ("leak_memory", "leak: 4096 bytes of device 0"),
        ("leak_stream", "leak: a stream of device 0"),
        ("leak_event", "leak: an event of device 0"),
        ("leak_module", "leak: a module of device 0"),
        ("leak_pin", "leak: 8 bytes of pinned memory"),
    ],
)
def test_violation(probe, scenario, message):
    result = probe(scenario)
    assert result.returncode == VIOLATION
    assert f"\nsim: {message}" in result.stderr


@pytest.mark.parametrize(
    ("scenario", "settings", "lines"),
    [
        ("round_trips", {}, ["10", "10", "10", "10"]),
        ("round_trips", {"paced": 1}, ["10", "10", "10", "10"]),
        ("round_trips", {"flip": "1:4"}, ["10", "10", "11", "10"]),
        ("round_trips", {"wrong": "0:5"}, ["110", "110", "10", "10"]),
        ("round_trips", {"driver": 0}, ["cudaErrorInsufficientDriver from cudaGetDeviceCount"]),
        ("round_trips", {"driver": 11080}, ["cudaErrorInsufficientDriver from cudaGetDeviceCount"]),
        ("round_trips", {"devices": 0}, ["cudaErrorNoDevice from cudaGetDeviceCount"]),
        ("read_new_memory", {}, [POISON]),
        ("read_before_event", {}, [POISON, "1010101"]),
        ("exhaust_device", {"memory": 2}, []),
        ("exhaust_device", {"memory": 1}, ["cudaErrorMemoryAllocation from cudaMalloc"]),
        ("allocate_on_host", {"fail_allocation": 3}, ["allocated"] * 2 + ["failed", "allocated"]),
    ],
)
def test_behaviour(probe, scenario, settings, lines):
    result = probe(scenario, **settings)
    assert (result.returncode, result.lines) == (0, lines), result.stderr


def test_streams_interleave_by_the_seed(probe):
    def winners():
        return [probe("race_two_streams", seed=seed).stdout.strip() for seed in range(24)]

    first = winners()
    assert set(first) == {"1010101", "2020202"}
    assert winners() == first


def test_the_chosen_call_fails(probe):
    result = probe("round_trips", fail_call=13)
    assert result.lines[0] == "cudaErrorUnknown from cudaMemcpyAsync"
    assert result.stdout.count("cudaError") == 1
    assert (result.report["failed_call"], result.report["failed_device"]) == ("cudaMemcpyAsync", 0)


def test_a_lost_device_spoils_the_whole_process(probe):
    result = probe("round_trips", lose="0:1")
    errors = {line.split()[0] for line in result.lines if line.startswith("cuda")}
    assert errors == {"cudaErrorLaunchFailure"}
    assert result.report["devices"][1]["operations"] == 0


def test_a_lost_device_stays_lost_and_can_spare_the_other(probe):
    result = probe("round_trips", lose="0:1", spread=0)
    assert result.returncode == 0
    assert result.lines[:2] == ["cudaErrorLaunchFailure from cudaEventSynchronize", "10"]
    assert result.lines[2] == "cudaErrorLaunchFailure from cudaMemcpyAsync"
    assert result.report["devices"][1]["operations"] == 4


def test_a_hung_device_never_answers(probe):
    with pytest.raises(subprocess.TimeoutExpired):
        probe("round_trips", hang="1:2", timeout=1)


@pytest.mark.threads
def test_paced_devices_share_a_queue_by_speed(probe):
    result = probe("queue", 44, paced=1, speeds="1,0.1")
    assert result.returncode == 0, result.stderr
    assert [device["operations"] for device in result.report["devices"]] == [40, 4]
    assert result.report["seconds"] == pytest.approx(result.report["ideal_seconds"])


def test_the_clock_shows_waste(probe):
    report = probe("queue", 2, paced=1, speeds="1,0.1").report
    assert report["seconds"] == pytest.approx(5.5 * report["ideal_seconds"])


@pytest.mark.parametrize("settings", [{"devices": 9}, {"speeds": "fast"}, {"flip": 2}])
def test_a_wrong_setting_is_refused(probe, settings):
    result = probe("round_trips", **settings)
    assert result.returncode == VIOLATION
    assert f"GPUSIM_{next(iter(settings)).upper()}" in result.stderr
