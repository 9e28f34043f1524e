"""--gpu-timeout ends a wait for CUDA wherever it is, in every command that starts CUDA."""

import glob
import json
import os
import signal

import numpy as np
import pytest
from support.servers import wait_for

SUM = """
datasets: {x: {generate: arange, shape: [3000]}}
operations: {total: sum(x)}
outputs: {total: print}
"""
# Nothing has to succeed within the first limit. Within the second, calls that take milliseconds do.
START_LIMIT, LIMIT = ("--gpu-timeout", "0.3"), ("--gpu-timeout", "1")


@pytest.fixture
def commands(sim):
    """The arguments of each command, for a job that has been run once."""
    record = sim.folder / "logs" / sim.succeed(SUM, "--devices", "cpu")["id"]
    return {
        "run": ("run", "job.yaml"),
        "check": ("check", "job.yaml"),
        "replay": ("replay", record),
        "devices": ("devices",),
    }


@pytest.mark.parametrize("name", ["run", "check", "replay", "devices"])
def test_a_hang_at_the_start_fails_a_command_that_needs_gpus(command, commands, name):
    result = command(
        *commands[name], *START_LIMIT, "--devices", "0", hang_call="cudaGetDeviceCount"
    )
    assert result.returncode == 4 and "CUDA hung as it started" in result.stderr


def test_after_a_hang_at_the_start_auto_goes_on_with_the_cpu(centring):
    result = centring.run("--devices", "auto", *START_LIMIT, hang_call="cudaGetDeviceProperties")
    centring.assert_right(result)
    assert "CUDA hung as it started" in result.record["notices"][0]


def test_a_signal_ends_a_wait_for_the_start(sim):
    sim.environment["GPUSIM_HANG_CALL"] = "cudaGetDeviceCount"
    with sim.started(SUM, "--gpu-timeout", "0") as process:
        wait_for(lambda: count_threads_of_child(process) >= 3)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 75


def children_of(process_id):
    try:
        with open(f"/proc/{process_id}/task/{process_id}/children") as children:
            return children.read().split()
    except OSError:
        return []


def count_threads_of_child(process):
    return sum(len(os.listdir(f"/proc/{child}/task")) for child in children_of(process.pid))


def test_a_signal_ends_the_probes_and_draws_no_conclusion(sim):
    """Device 0 fails the run before device 1 has done anything. The probe of device 1 hangs."""
    sim.environment |= {"GPUSIM_LOSE": "0:0", "GPUSIM_HANG": "1:0"}
    with sim.started(SUM, "--devices", "0,1") as process:
        wait_for(lambda: any(is_probing(child) for child in children_of(process.pid)))
        process.send_signal(signal.SIGTERM)
        _, told = process.communicate(timeout=30)
    assert process.returncode == 75 and "trying again" not in told and "dropping" not in told


def is_probing(process_id):
    """A process has no second thread until its probes have ended."""
    return children_of(process_id) and len(glob.glob(f"/proc/{process_id}/task/*")) == 1


@pytest.mark.parametrize("name", ["check", "replay", "devices"])
def test_a_hang_at_exit_keeps_the_status(command, commands, name):
    result = command(*commands[name], "--json", *LIMIT, hang_call="exit")
    assert result.returncode == 0 and json.loads(result.stdout)
    assert "CUDA hung for 1 s as the program ended" in result.stderr


@pytest.mark.parametrize("call", ["exit", "cudaStreamDestroy"])
def test_a_hang_at_exit_keeps_a_good_run(centring, call):
    result = centring.run(*LIMIT, hang_call=call)
    centring.assert_right(result)
    assert result.record["status"] == "ok" and "as the program ended" in result.stderr


def test_a_hang_at_exit_keeps_a_failure_too(run_job):
    result = run_job(SUM + "expect: [total < 0]", *LIMIT, hang_call="exit")
    assert result.returncode == 1


TWO_PASSES = """
datasets: {x: x.npy}
operations: {total: "sum(x * x)", peak: max(x - total)}
outputs: {peak: peak.npy}
"""


def test_a_hang_in_freeing_what_a_gpu_held_publishes_nothing(sim, run_job):
    """The second pass needs no larger slots, so the first memory to be freed is the held input."""
    np.save(sim.folder / "x.npy", np.arange(20000.0))
    options = ("--devices", "0", *LIMIT, "--chunk-size", "16KiB")
    result = run_job(TWO_PASSES, *options, hang_call="cudaFree")
    assert result.returncode == 4 and not (sim.folder / "peak.npy").exists()
    assert result.record["error"].startswith("CUDA: hung: no answer for 1 s")


def test_a_hang_ends_a_replay(command, commands):
    result = command(*commands["replay"], "--json", *LIMIT, hang="0:0")
    assert result.returncode == 4 and "hung" in json.loads(result.stdout)["error"]


def test_a_hang_in_reading_clocks_ends_the_listing(command):
    result = command("devices", *LIMIT, hang_call="cudaDeviceGetAttribute")
    assert result.returncode == 4 and "device 0: hung" in result.stderr


@pytest.mark.parametrize(("fault", "cause"), [("lose", "LaunchFailure"), ("hang", "hung")])
def test_each_gpu_has_a_check_of_its_own(command, fault, cause):
    """Both fail, which is quicker than passing. The second must not inherit the first's error."""
    machine = {"lose": "2:0", fault: "0:0" if fault == "hang" else "0:0,2:0", "damage": "fatal"}
    options = ("--check", "--json", "--devices", "0,2", "--gpu-timeout", "1.5")
    result = command("devices", *options, devices=3, **machine)
    first, second = json.loads(result.stdout)["gpus"]
    assert result.returncode == 4
    assert first["error"].startswith("device 0: ") and cause in first["error"]
    assert second["error"].startswith("device 2: ") and "Synchronize failed" in second["error"]
