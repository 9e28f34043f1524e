"""A GPU that is lost, hangs or has no memory is dropped, and the others finish the command."""

import json
import os
import random
import signal
import time

import pytest
from support.runner import digests
from support.servers import wait_for

# Every device gets chunks of both passes.
OPTIONS = ("--chunk-size", "2KiB", "--threads", "10")
FAULTS = {
    "lost": ({"lose": "2:3"}, "2", "cudaErrorLaunchFailure"),
    "hung": ({"hang": "5:3"}, "5", "hung: no answer for 1.5 s"),
    "full": ({"taken": "0,0,0,0,0,0,1024,0"}, "6", "out of memory"),
}


def limit_for(faults):
    """Only a hang needs a short limit. A sound device's call takes milliseconds."""
    return ("--gpu-timeout", "1.5") if "hang" in faults else ()


def uuid(device):
    return "-".join(["GPU", *(f"5{device}" * length for length in (4, 2, 2, 2, 6))])


def assert_dropped(result, *faults):
    assert "sim:" not in result.stderr
    dropped = {gpu["device"]: gpu for gpu in result.record["dropped"]}
    assert dropped.keys() == {FAULTS[fault][1] for fault in faults}
    for _, device, cause in map(FAULTS.get, faults):
        assert cause in dropped[device]["cause"]
        assert f"{dropped[device]['cause']}; dropping it ({uuid(device)})" in result.stderr
        assert dropped[device]["uuid"] not in [each["uuid"] for each in result.record["workers"]]
    assert len(result.record["workers"]) == 8 - len(faults)


@pytest.mark.parametrize(
    "faults",
    [
        pytest.param(["lost"], marks=pytest.mark.threads),
        ["hung"],
        ["full"],
        pytest.param(list(FAULTS), marks=pytest.mark.slow),
    ],
    ids=" ".join,
)
def test_eight_devices_outlive_a_fault(centring, faults):
    whole = centring.run(*OPTIONS, devices=8).record
    settings = {key: value for fault in faults for key, value in FAULTS[fault][0].items()}
    result = centring.run(*OPTIONS, *limit_for(settings), devices=8, **settings)
    centring.assert_right(result)
    assert_dropped(result, *faults)
    assert (result.record["status"], digests(result.record)) == ("ok", digests(whole))
    validation = result.record["validation"]
    assert validation["chunks_checked"] == validation["chunks_total"]
    assert len(list(centring.input.parent.glob("logs/*/run.json"))) == 1


def test_the_work_before_a_fault_is_kept_even_with_fresh(centring):
    result = centring.run("--chunk-size", "2KiB", "--devices", "0,1", "--fresh", lose="1:5")
    centring.assert_right(result)
    assert [worker["device"] for worker in result.record["workers"]] == ["0"]
    assert result.record["resumed_chunks"] > 0


def test_the_cpu_goes_on_if_it_is_listed(centring):
    result = centring.run("--chunk-size", "2KiB", "--devices", "1,cpu,1", lose="1:0")
    centring.assert_right(result)
    assert [worker["device"] for worker in result.record["workers"]] == ["cpu"]


@pytest.mark.parametrize(("fault", "cause"), [("lose", "failed"), ("hang", "hung")])
def test_the_last_gpu_fails_the_run_and_the_next_resumes(centring, fault, cause):
    options = ["--chunk-size", "2KiB", "--devices", "0", "--checkpoint", "0", *limit_for([fault])]
    result = centring.run(*options, **{fault: "0:20"})
    centring.assert_failed(result, 4)
    assert result.record["status"] == "failed"
    assert result.record["error"].startswith("device 0: ") and cause in result.record["error"]
    assert fault == "hang" or "the same command resumes it" in result.stderr
    again = centring.run_job(centring.TEXT, "--devices", "cpu")
    centring.assert_right(again)
    assert again.record["resumed_chunks"] > 0


def records_of(result):
    return [json.loads(line) for line in result.lines]


SUM = """
params: {n: 3000}
datasets: {x: {generate: arange, shape: [n]}}
operations: {total: sum(x)}
outputs: {total: print}
"""


def test_a_folder_tells_each_run_once(sim, command):
    (sim.folder / "night").mkdir()
    jobs = ["[broken", SUM + "expect: [total < 0]", SUM.replace("3000", "90000"), SUM]
    for number, job in enumerate(jobs):
        sim.write(job, f"night/{number}.yaml")
    # The second job has one chunk, which goes to device 0.
    result = command("run", "night", "--json", "--chunk-size", "64KiB", lose="1:1")
    records = records_of(result)
    assert [each["status"] for each in records] == ["invalid", "expectation-failed", "ok", "ok"]
    assert [len(each["dropped"]) for each in records] == [0, 0, 1, 1]
    assert records[2]["results"] == {"total": sum(range(90000))}
    assert result.returncode == 2
    assert len(list(sim.folder.glob("logs/*/run.json"))) == 4
    assert not list(sim.folder.glob("logs/.resume/*"))


@pytest.mark.parametrize("fault", ["lose", pytest.param("hang", marks=pytest.mark.slow)])
@pytest.mark.parametrize("more", [(), ("--fresh",)])
def test_a_sweep_outlives_a_fault(sim, command, fault, more):
    sim.write(SUM + "sweep: {n: {range: [100, 140]}}")
    options = ["--json", "--threads", "8", *limit_for([fault])]
    result = command("run", "job.yaml", *options, *more, devices=4, **{fault: "1:5"})
    assert result.returncode == 0, result.stderr
    totals = [record["results"]["total"] for record in records_of(result)]
    assert totals == [sum(range(n)) for n in range(100, 140)]
    assert [gpu["device"] for gpu in records_of(result)[-1]["dropped"]] == ["1"]
    assert {path.parent.name for path in sim.folder.glob("logs/*/run.json")} == {
        record["id"] for record in records_of(result)
    }
    assert "not redone" not in result.stderr


@pytest.mark.slow
def test_a_mismatch_behind_a_hung_point_is_not_retried(sim, command):
    """The first point hangs, and the second has gone wrong by the time that is noticed."""
    sim.write(SUM + "sweep: {n: [100, 101]}")
    options = ["--json", "--threads", "8", "--gpu-timeout", "3", "--fresh"]
    command("run", "job.yaml", "--logs", "compiling")
    result = command("run", "job.yaml", *options, hang="0:0", wrong="1:3", spread=0)
    stored = [json.loads(path.read_text()) for path in sim.folder.glob("logs/*/run.json")]
    assert result.returncode == 3
    assert len(stored) == len(records_of(result)) == 2
    # The first try of that point is the one that was made before a GPU was dropped.
    assert [each["status"] for each in stored if not each["dropped"]] == ["mismatch"]


def test_a_job_that_is_named_twice_has_two_records(sim, command):
    sim.write(SUM.replace("3000", "90000"))
    result = command("run", "job.yaml", "job.yaml", "--json", "--chunk-size", "64KiB", lose="1:1")
    assert [len(each["dropped"]) for each in records_of(result)] == [1, 1]
    assert len(list(sim.folder.glob("logs/*/run.json"))) == 2


def test_a_signal_after_a_restart_keeps_the_earlier_status(sim):
    """The first job is a pipe, so each process waits for it."""
    os.mkfifo(sim.folder / "0.yaml")
    sim.write("[broken", "1.yaml")
    sim.write(SUM.replace("3000", "90000"), "2.yaml")
    sim.environment["GPUSIM_LOSE"] = "1:1"
    with sim.started(sim.folder / "0.yaml", "1.yaml", "2.yaml", "--chunk-size", "64KiB") as process:
        sim.write(SUM, "0.yaml")
        assert any("dropping it" in line for line in process.stderr)
        with (sim.folder / "0.yaml").open("w") as pipe:
            process.terminate()
            time.sleep(0.3)
            pipe.write(SUM)
        assert process.wait(60) == 2


CRASHING = """
params: {at: 1}
datasets: {x: {generate: arange, shape: [1000]}}
kernels: {k: {cuda: k.cu, cpu: k.c, returns: {dtype: int64}}}
operations: {total: "sum(k(x, at))"}
outputs: {total: print}
"""
CRASH = "*(volatile int *)8 = 1;"
HEAD = "void k(const long long *x, long long at, long long *out, long long rows, long long first)"


def write_kernel(runner, statement):
    """It runs `statement` on a GPU if `at` is 1."""
    row = "long long i = blockIdx.x * blockDim.x + threadIdx.x;"
    body = f"{row} if (i < rows) out[i] = x[i]; if (at == 1 && i == 0) {{ {statement} }}"
    runner.write(f'extern "C" __global__ {HEAD} {{ {body} }}', "k.cu")
    runner.write(f"{HEAD} {{ for (long long i = 0; i < rows; i++) out[i] = x[i]; }}", "k.c")


@pytest.mark.unwrapped
def test_a_crashing_kernel_costs_only_its_own_point(cuda):
    write_kernel(cuda, CRASH)
    job = cuda.write(CRASHING + "sweep: {at: [0, 1, 2, 3]}")
    result = cuda.command(*cuda.run_arguments(job), "--threads", "8")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [record["status"] for record in records] == ["ok", "failed", "ok", "ok"], result.stderr
    assert records[3]["results"] == {"total": 499500}
    assert result.returncode == 4


def test_a_sweep_that_goes_on_one_point_at_a_time_stays_off_the_cpu(sim, command):
    sim.write(SUM + "sweep: {n: [9000, 9001]}")
    options = ("--json", "--devices", "0,cpu", "--threads", "8", "--chunk-size", "2KiB")
    result = command("run", "job.yaml", *options, lose="0:4", damage="load")
    assert [(each["status"], each["dropped"]) for each in records_of(result)] == [
        ("failed", [])
    ] * 2
    assert "one point at a time" in result.stderr


def devices_of(record, field="workers"):
    return [each["device"] for each in record[field]]


def assert_only_the_job_fails(runner, statement, devices, *options, **keywords):
    """Returns how often the job was tried again."""
    write_kernel(runner, statement)
    runner.write(CRASHING, "bad.yaml")
    runner.write(SUM, "next.yaml")
    arguments = ("run", "bad.yaml", "next.yaml", "--json", "--devices", devices, *options)
    result = runner.command(*arguments, **keywords)
    bad, following = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, bad["status"], following["status"]) == (4, "failed", "ok")
    assert "the job is the likely cause" in bad["error"]
    assert bad["dropped"] == following["dropped"] == [] and "dropping" not in result.stderr
    assert devices_of(following) == devices.split(",")
    return result.stderr.count("trying again")


@pytest.mark.unwrapped
def test_a_crashing_kernel_drops_nothing_and_stays_off_the_cpu(cuda):
    assert assert_only_the_job_fails(cuda, CRASH, "0,cpu") == 1


@pytest.mark.unwrapped
def test_a_crashing_kernel_has_a_bounded_number_of_tries(sim):
    eight = {"GPUSIM_DEVICES": "8"}
    assert assert_only_the_job_fails(sim, CRASH, "0,1,2,3,4,5,6,7,cpu", environment=eight) == 6


@pytest.mark.gpu
@pytest.mark.unwrapped
def test_a_real_gpu_passes_its_probe_and_is_found_again_by_its_uuid(gpu):
    real = gpu.succeed(SUM, "--devices", "0")["workers"][0]["uuid"]
    variables = {"CUDA_VISIBLE_DEVICES": real}
    assert assert_only_the_job_fails(gpu, CRASH, "0,cpu", environment=variables) == 1
    records = [json.loads(path.read_text()) for path in gpu.folder.glob("logs/*next*/run.json")]
    assert [record["workers"][0]["uuid"] for record in records] == [real]


@pytest.mark.gpu
@pytest.mark.unwrapped
def test_a_kernel_that_hangs_on_a_real_gpu(gpu):
    # About a minute, so that even a failure of this test leaves the GPU free.
    spin = "for (long long start = clock64(); clock64() - start < 1e11;) {}"
    assert assert_only_the_job_fails(gpu, spin, "0,cpu", "--gpu-timeout", "5") == 1


def test_a_job_that_hangs_on_any_gpu_drops_nothing(run_job):
    options = ("--devices", "0,cpu", "--gpu-timeout", "1")
    result = run_job(SUM, *options, hang_call="cuModuleLoadData")
    assert (result.returncode, result.record["dropped"]) == (4, [])
    assert "hung" in result.record["error"] and "likely cause" in result.record["error"]


# Each GPU gets at least one chunk, which is three operations. A probe is three too.
SPREAD = ("--set", "n=40000", "--chunk-size", "8KiB", "--threads", "9", "--validate", "off")
TOTAL = {"total": sum(range(40000))}


def test_a_hundred_runs_each_drop_exactly_their_culprit(run_job):
    whole = run_job(SUM, *SPREAD, "--devices", "cpu").record
    choices = random.Random(13)
    for seed in range(100):
        culprit = choices.randrange(8)
        result = run_job(SUM, *SPREAD, devices=8, seed=seed, lose=f"{culprit}:{seed % 3}")
        record = result.record
        assert (record["status"], record["results"]) == ("ok", TOTAL), result.stderr
        assert digests(record) == digests(whole)
        assert [(gpu["device"], gpu["uuid"]) for gpu in record["dropped"]] == [
            (str(culprit), uuid(culprit))
        ]
        assert devices_of(record) == [str(i) for i in range(8) if i != culprit]


@pytest.mark.parametrize(
    ("machine", "culprits"),
    [
        ({"lose": "1:0,6:0"}, ["1", "6"]),
        ({"lose": "3:1", "damage": "fatal"}, ["3"]),
        ({"lose": "3:1", "spread": 0}, ["3"]),
        ({"lose": "4:1", "exclusive": 0.1}, ["4"]),
        ({"busy": "1,0,1,1,0,0,0,1", "exclusive": 0}, ["0", "2", "3", "7"]),
        pytest.param({"hang": "0:1", "damage": "jam"}, ["0"], marks=pytest.mark.slow),
        pytest.param({"hang": "6:1", "damage": "fatal"}, ["6"], marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_one_restart_drops_all_culprits_and_no_others(sim, machine, culprits):
    """The job is a pipe that is filled twice, so a third process would find no job."""
    os.mkfifo(sim.folder / "job.yaml")
    sim.environment |= {f"GPUSIM_{name.upper()}": str(value) for name, value in machine.items()}
    sim.environment["GPUSIM_DEVICES"] = "8"
    with sim.started(sim.folder / "job.yaml", *SPREAD, *limit_for(machine)) as process:
        sim.write(SUM)
        assert any("dropping it" in line for line in process.stderr)
        sim.write(SUM)
        assert process.wait(30) == 0
        record = json.loads(process.stdout.read())
    assert (record["results"], devices_of(record, "dropped")) == (TOTAL, culprits)
    assert devices_of(record) == [str(i) for i in range(8) if str(i) not in culprits]


def test_a_restart_keeps_the_users_own_choice_and_numbers(sim):
    variables = {"GPUSIM_DEVICES": "8", "CUDA_VISIBLE_DEVICES": f"6,{uuid(2)[:8]},5,1,-1,0"}
    variables |= {"GPUSIM_LOSE": "2:1", "GPUSIM_DAMAGE": "fatal"}
    record = sim.succeed(SUM, *SPREAD, "--devices", "3,1,cpu,2", environment=variables)
    assert [(gpu["device"], gpu["uuid"]) for gpu in record["dropped"]] == [("1", uuid(2))]
    workers = [(each["device"], each.get("uuid")) for each in record["workers"]]
    assert workers == [("3", uuid(1)), ("cpu", None), ("2", uuid(5))]
    # Only the process after the restart fails, in which CUDA calls this GPU 0.
    variables |= {"GPUSIM_LOSE": "2:0,5:60", "GPUSIM_DAMAGE": "load"}
    result = sim.run(SUM, *SPREAD, "--devices", "1,2", environment=variables)
    assert result.record["error"].startswith("device 2: ") and "device 0" not in result.stderr


# One row cannot be split, and takes 8 MB.
FULL = """
datasets: {x: {generate: arange, shape: [2, 1000000]}}
operations: {peak: "max(x, axis=1)"}
outputs: {peak: print}
"""


def run_two_jobs(sim, command, *options, **machine):
    sim.write(SUM.replace("3000", "40000"), "large.yaml")
    sim.write(SUM.replace("3000", "10"), "small.yaml")
    result = command("run", "large.yaml", "small.yaml", "--json", *SPREAD[2:], *options, **machine)
    assert result.returncode == 0, result.stderr
    large, small = records_of(result)
    assert (large["results"], small["results"]) == (TOTAL, {"total": 45})
    return large, small


def test_a_transient_fault_drops_nothing_and_is_on_record(sim, command):
    large, small = run_two_jobs(sim, command, devices=4, lose="2:1", damage="once")
    assert (large["dropped"], devices_of(large)) == ([], list("0123"))
    assert any("launch failure" in line and "again" in line for line in large["notices"])
    assert small["notices"] == []


@pytest.mark.parametrize("culprits", [["1"], ["5"], ["1", "6"], ["3", "4"]], ids=",".join)
def test_a_job_gets_past_gpus_that_fail_only_under_load(sim, command, culprits):
    """Paced, so that each GPU has its share. The next job has all devices back."""
    devices, lose = "0,1,2,3,4,5,6,7", ",".join(f"{culprit}:3" for culprit in culprits)
    options = ("--devices", devices, "--chunk-size", "2KiB")
    large, small = run_two_jobs(
        sim, command, *options, devices=8, lose=lose, damage="load", paced=1
    )
    assert large["dropped"] == [] and not set(culprits) & set(devices_of(large))
    assert any(f" {','.join(devices_of(large))}" in line for line in large["notices"])
    assert devices_of(small) == devices.split(",")


def test_a_gpu_that_is_too_full_for_one_job_is_back_for_the_next(sim, command):
    sim.write(FULL, "large.yaml")
    sim.write(SUM, "small.yaml")
    arguments = ("run", "large.yaml", "small.yaml", "--json", "--devices", "0,cpu")
    large, small = records_of(command(*arguments, memory=64, taken=61))
    assert (large["status"], devices_of(large, "dropped")) == ("ok", ["0"])
    assert (small["dropped"], devices_of(small)) == ([], ["0", "cpu"])


def test_another_gpus_fault_costs_no_card_that_is_only_short_of_memory(sim, command):
    """Device 1 has 10 KiB beside its context, and device 3 has no room for one."""
    machine = {"devices": 4, "memory": 64, "context": 1, "lose": "2:0"}
    sim.write(SUM.replace("3000", "40000"))
    arguments = ("run", "job.yaml", "job.yaml", "--json", *SPREAD[2:])
    result = command(*arguments, taken="0,62.99,0,63.5", **machine)
    assert [devices_of(record) for record in records_of(result)] == [["0", "1"]] * 2
    assert result.stderr.count(f"dropping it ({uuid(3)}) for this job") == 2


def test_a_replay_does_not_blame_the_gpu_that_reports_a_fault(sim, command):
    record = sim.folder / "logs" / sim.succeed(SUM, *SPREAD)["id"]
    result = command("replay", record, *SPREAD[2:], lose="1:0")
    assert result.returncode == 4 and "another GPU may be the cause" in result.stderr


def test_if_no_gpu_passes_its_probe_the_run_fails_and_says_so(run_job):
    result = run_job(SUM, *SPREAD, lose="0:0,1:0")
    assert result.returncode == 4 and "no GPU passes its probe" in result.record["error"]
    assert result.record["passes"] and devices_of(result.record) == ["0", "1"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_supervisor_and_its_child_end_together(sim, number):
    job = SUM.replace("total: print", "total: total.npy")
    with sim.started(job, "--set", "n=1e9", "--chunk-size", "8KiB", "--checkpoint", "0") as process:
        wait_for(lambda: list(sim.folder.glob("logs/.resume/*.progress")))
        process.send_signal(number)
        # The pipes close only when the child has ended too.
        process.communicate(timeout=60)
    assert process.returncode == (75 if number == signal.SIGTERM else -number)
    assert sim.succeed(job)["results"] == {}
