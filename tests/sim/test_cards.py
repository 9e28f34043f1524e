"""Real servers have cards that are crowded, broken or old, and jobs that no card can launch.

None of that may cost a sound GPU. Faults in the middle of a run are in test_failover.py.
"""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from support.runner import digests

KERNEL_JOB = """\
datasets: {{x: {{generate: arange, shape: [3000]}}}}
kernels:
  k: {{cuda: k.cu, cpu: k.c, returns: {{dtype: int64}}, {options}}}
operations: {{total: "sum(k(x))"}}
outputs: {{total: print}}
"""
KERNEL_TOTAL = {"total": sum(range(3000))}
HEAD = "k(const long long *x, long long *out, long long rows, long long first)"
# The loop never runs, but the compiler cannot know that, and keeps the array in registers.
MANY_REGISTERS = """
    long long a[48];
    _Pragma("unroll") for (int j = 0; j < 48; j++) a[j] = x[i] + j;
    for (long long n = x[i]; n < 0; n++) {
        _Pragma("unroll") for (int j = 0; j < 48; j++) a[j] = a[j] * a[(j + 7) % 48] + n;
    }
    _Pragma("unroll") for (int j = 0; j < 48; j++) out[i] += a[j] - x[i] - j;
"""


def kernel_job(runner, options="block: 1024", body="", bounds=""):
    """Writes a job whose kernel copies its input, and also runs `body`."""
    row = "long long i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= rows) return;"
    code = f"{row} out[i] = x[i]; {body}"
    runner.write(f'extern "C" __global__ void {bounds} {HEAD} {{ {code} }}', "k.cu")
    runner.write(f"void {HEAD} {{ for (long long i = 0; i < rows; i++) out[i] = x[i]; }}", "k.c")
    return runner.write(KERNEL_JOB.format(options=options))


def assert_costs_no_gpu(runner, devices, status, **variables):
    """Runs job.yaml, which must fail, and a sound job after it. Returns the first one's error."""
    runner.write(KERNEL_JOB.format(options="").replace("k(x)", "x"), "next.yaml")
    arguments = ["run", "job.yaml", "next.yaml", "--json", "--devices", devices]
    result = runner.command(*arguments, environment=variables)
    failed, later = map(json.loads, result.stdout.splitlines())
    assert result.returncode == status, result.stderr
    assert failed["dropped"] == later["dropped"] == []
    assert "dropping" not in result.stderr
    assert later["results"] == KERNEL_TOTAL
    assert sum(each["chunks"] for each in later["workers"] if each["device"] != "cpu") > 0
    return failed["error"]


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        ({"GPUSIM_REGISTERS": "106"}, "106 registers a thread allow 512; set `block: 512`"),
        ({"GPUSIM_LOCAL_BYTES": "600000"}, "make its local arrays smaller"),
    ],
    ids=["registers", "local memory"],
)
def test_a_kernel_that_the_driver_cannot_launch_costs_no_gpu(sim, machine, words):
    kernel_job(sim)
    error = assert_costs_no_gpu(sim, "0,1,cpu", 2, **machine)
    assert error.startswith("job.yaml:4:") and words in error


@pytest.mark.parametrize("code", [1, 701])
def test_a_refused_launch_names_its_place_and_drops_nothing(centring, code):
    result = centring.run("--devices", "0,1,cpu", launch_error=code)
    centring.assert_failed(result, 4)
    assert re.match(r"job.yaml:3:\d+: device \d: cuLaunchKernel failed", result.record["error"])
    assert result.record["dropped"] == []


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ({"body": MANY_REGISTERS}, r"its \d+ registers a thread allow (\d+); set `block: \1`"),
        ({"bounds": "__launch_bounds__(128)"}, "its __launch_bounds__ allow 128"),
        ({"body": "volatile char a[400000]; a[i] = 0; out[i] += a[x[i]];"}, "of local memory"),
    ],
    ids=["registers", "bounds", "local memory"],
)
def test_check_refuses_a_kernel_that_cannot_launch(sim, nvrtc, command, kernel, words):
    """The real compiler reports on the kernel, for the simulated GPUs."""
    sim.environment["GPUBATCH_NVRTC"] = nvrtc.environment["GPUBATCH_NVRTC"]
    kernel_job(sim, **kernel)
    for verb in ("check", "run"):  # the second finds the report in the cache
        result = command(verb, "job.yaml", memory=256)
        assert result.returncode == 2
        assert re.search(f"job.yaml:3:3: .*the kernel 'k' cannot launch .*{words}", result.stderr)
        assert result.report["creations"] == 0
    if allowed := re.search(r"`block: \d+`", result.stderr):
        kernel_job(sim, allowed[0].strip("`"), **kernel)
        assert command("check", "job.yaml").returncode == 0


@pytest.mark.gpu
def test_too_large_a_block_costs_no_real_gpu(gpu):
    kernel_job(gpu, body=MANY_REGISTERS)
    error = assert_costs_no_gpu(gpu, "0,cpu", 2)
    allowed = re.search(r"registers a thread allow \d+; set `(block: \d+)`", error)[1]
    assert gpu.succeed(kernel_job(gpu, allowed, MANY_REGISTERS))["results"] == KERNEL_TOTAL


def test_chunks_shrink_to_the_smallest_grid(sim, run_job):
    result = run_job(kernel_job(sim, "block: 32"), grid="1000,20")
    assert result.returncode == 0, result.stderr
    assert (result.record["results"], result.record["dropped"]) == (KERNEL_TOTAL, [])
    assert result.record["validation"]["chunks_total"] == 5  # of 20 * 32 rows

    result = run_job(kernel_job(sim, "block: 32, threads_per_row: 641"), grid="1000,20")
    assert result.returncode == 2
    assert re.search("job.yaml:4:.*more than a grid's 20 blocks", result.stderr)


@pytest.mark.parametrize("mebibytes", [0, 0.1])
def test_memory_that_cannot_be_pinned_is_used_as_it_is(centring, mebibytes):
    result = centring.run("--chunk-size", "64KiB", pinnable=mebibytes)
    centring.assert_right(result)
    assert result.record["dropped"] == []
    assert "going on with pageable memory" in result.record["notices"][0]
    assert len(result.record["notices"]) <= 2  # one for each GPU


@pytest.mark.parametrize(
    ("code", "cure"),
    [
        (802, "nvidia-fabricmanager"),
        (999, "nvidia_uvm"),
        (101, "CUDA_VISIBLE_DEVICES"),
        (803, "reboot"),
        (3, "dmesg"),
    ],
)
def test_a_driver_that_cannot_start(centring, command, code, cure):
    for devices in ("gpu", "0,cpu"):
        result = centring.run("--devices", devices, count_error=code)
        centring.assert_failed(result, 2 if (code, devices) == (803, "0,cpu") else 4)
        assert cure in result.stderr
    result = centring.run("--devices", "auto", count_error=code)
    centring.assert_right(result)
    [notice] = result.record["notices"]
    assert notice.startswith("using the CPU: ") and cure in notice and notice in result.stderr
    assert cure in command("report").stdout


def test_a_listed_gpu_does_not_exist_under_too_old_a_driver(centring):
    centring.assert_failed(centring.run("--devices", "0", driver=11080), 2)


def uuid(device, prefix="GPU"):
    return "-".join([prefix, *(f"5{device}" * length for length in (4, 2, 2, 2, 6))])


@pytest.mark.parametrize(
    ("machine", "name", "cause"),
    [
        ({"mute": "0,1,0"}, uuid(1), "cudaGetDeviceProperties failed"),
        ({"mute": "0,2,0"}, None, "cuDeviceGetUuid failed"),
        ({"architectures": "90,61,90"}, uuid(1), "compute capability 6.1 is too old"),
    ],
    ids=["no properties", "no UUID", "too old"],
)
def test_an_unusable_card_is_left_out(centring, command, machine, name, cause):
    machine = machine | {"devices": 3}
    for devices in ("auto", "0,2"):
        result = centring.run("--devices", devices, "--chunk-size", "32KiB", **machine)
        centring.assert_right(result)
        workers = [(each["device"], each["uuid"]) for each in result.record["workers"]]
        assert workers == [("0", uuid(0)), ("2", uuid(2))]
        [notice] = result.record["notices"]
        assert notice.startswith(f"device 1 ({name or 'UUID unknown'}) is left out: ")
        assert cause in notice and notice in result.stderr

    assert notice in command("devices", **machine).stdout
    listing = json.loads(command("devices", "--json", **machine).stdout)
    assert [gpu["device"] for gpu in listing["gpus"]] == ["0", "2"]
    assert listing["left_out"] == [{"device": "1", "uuid": name, "cause": notice}]

    listed = centring.run("--devices", "0,1", **machine)
    centring.assert_failed(listed, 4)
    assert listed.record["error"] == f"{notice}; take it off --devices"


def test_a_left_out_card_is_on_record_after_a_restart(centring):
    result = centring.run("--chunk-size", "2KiB", devices=3, mute="0,1,0", lose="2:1")
    centring.assert_right(result)
    assert [gpu["device"] for gpu in result.record["dropped"]] == ["2"]
    [notice] = [each for each in result.record["notices"] if "is left out" in each]
    assert notice.startswith(f"device 1 ({uuid(1)})")


def test_the_cpu_goes_on_if_the_only_card_is_too_old(centring):
    result = centring.run("--devices", "auto", devices=1, architectures=61)
    centring.assert_right(result)
    assert "too old" in result.record["notices"][0]
    centring.assert_failed(centring.run(devices=1, architectures=61), 4)


def test_mig_instances_have_their_own_uuids(command):
    listing = json.loads(command("devices", "--json", devices=3, mig="1,1,0").stdout)
    assert [gpu["uuid"] for gpu in listing["gpus"]] == [uuid(0, "MIG"), uuid(1, "MIG"), uuid(2)]


def test_memory_that_is_the_hosts_is_budgeted_once(centring):
    """An array of 8 MB that a later pass reads again would stay on a GPU with its own memory."""
    centring.fill(1_000_000)
    options = ["--host-memory", "8MiB", "--chunk-size", "1MiB", "--validate", "off"]
    result = centring.run(*options, devices=1, integrated=1)
    centring.assert_right(result)
    on_gpu, pinned = result.report["devices"][0]["memory_peak"], result.report["pinned_peak"]
    assert 0 < on_gpu + pinned <= 8 << 20


def short_devices(record):
    return sorted(each.split()[1] for each in record["notices"] if "short of free memory" in each)


def assert_all_checked(record):
    validation = record["validation"]
    chunks = sum(each["chunks"] for each in record["workers"])
    assert validation["chunks_total"] == validation["chunks_checked"] == chunks
    assert record["dropped"] == []


def test_one_crowded_card_shrinks_alone(centring):
    """The crowded card has 16 KiB beside its context, and a chunk takes 32."""
    options = ["--chunk-size", "32KiB", "--threads", "10"]
    taken = ",".join(str(63 - 1 / 64 if device == 1 else 0) for device in range(8))
    result = centring.run(*options, devices=8, memory=64, context=1, taken=taken)
    centring.assert_right(result)
    assert_all_checked(result.record)
    assert short_devices(result.record) == ["1"]
    peaks = [device["memory_peak"] for device in result.report["devices"]]
    assert 0 < peaks.pop(1) < 16 << 10 and min(peaks) > 30 << 10


@pytest.mark.parametrize("devices", ["0", "0,0,0"])
def test_a_run_leaves_some_of_the_free_memory(centring, devices):
    centring.fill(100_000)
    result = centring.run("--devices", devices, "--chunk-size", "256KiB", memory=64, taken=63.5)
    centring.assert_right(result)
    assert_all_checked(result.record)
    assert 128 << 10 < result.report["devices"][0]["memory_peak"] <= (512 << 10) * 7 / 8


@pytest.mark.parametrize(
    ("later", "left"), [(1, 1 / 50), (3, 0)], ids=["before the first slot", "before the third"]
)
def test_memory_that_another_process_takes_after_planning(centring, later, left):
    machine = {"memory": 64, "taken_later": 64 - left, "later": later}
    result = centring.run("--devices", "0", "--chunk-size", "32KiB", **machine)
    centring.assert_right(result)
    assert_all_checked(result.record)
    assert short_devices(result.record) == ["0"]


def test_our_own_copies_make_way_for_a_later_pass(centring, run_job):
    """The first pass leaves x on the GPU. The second needs a whole table, with no memory free."""
    centring.fill(100_000)
    np.save(centring.input.with_name("table.npy"), np.arange(50_000.0))
    job = {
        "datasets": {"x": "x.npy", "table": "table.npy"},
        "operations": {"most": "max(take(table, int64(x < max(x)) * 49999))"},
        "outputs": {"most": "print"},
    }
    machine = {"memory": 64, "taken_later": 64, "later": 3}
    result = run_job(job, "--devices", "0", "--chunk-size", "64KiB", "--streams", "1", **machine)
    assert result.returncode == 0, result.stderr
    assert (result.record["results"], result.record["notices"]) == ({"most": 49999}, [])


def test_slots_leave_room_for_local_memory(sim, run_job):
    """Local memory takes 1 MiB beyond the context's, and leaves less than one planned slot."""
    machine = {"memory": 64, "taken": 63 - 1 / 32, "local_bytes": 2048, "devices": 1}
    result = run_job(kernel_job(sim), "--chunk-size", "40KiB", **machine)
    assert result.returncode == 0, result.stderr
    assert (result.record["results"], short_devices(result.record)) == (KERNEL_TOTAL, ["0"])


# With room to spare, a GPU holds all 3.7 MiB of x.
TRANSPOSING = """
params: {k: 0}
datasets: {x: x.npy}
operations: {total: "sum(transpose(x) * x) + k"}
outputs: {total: print}
"""


@pytest.mark.parametrize(("devices", "sweep"), [("0", [0]), ("0,1", [0, 1, 2])])
def test_a_card_without_room_for_whole_arrays_gets_a_smaller_plan(sim, command, devices, sweep):
    x = np.arange(700 * 700).reshape(700, 700) % 1001
    np.save(sim.folder / "x.npy", x)
    sim.write(TRANSPOSING + f"sweep: {{k: {sweep}}}")
    options, machine = ("--json", "--devices", devices), {"memory": 64, "taken": 61}
    result = command("run", "job.yaml", *options, "--threads", "8", **machine)
    records = [json.loads(line) for line in result.lines]
    assert [each["results"] for each in records] == [{"total": (x.T * x).sum() + k} for k in sweep]
    assert all(each["dropped"] == [] for each in records)
    assert any("planning again for" in notice for notice in records[0]["notices"])
    replayed = command("replay", sim.folder / "logs" / records[0]["id"], *options, **machine)
    assert replayed.returncode == 0 and "planning again for" in replayed.stderr


def test_a_card_without_room_for_a_context_does_not_fail_the_run(centring):
    result = centring.run("--chunk-size", "32KiB", memory=64, context=1, taken="63.5,0")
    centring.assert_right(result)
    assert "cudaSetDevice failed: out of memory" in result.stderr


# Takes all but 1 GiB of device 0, and holds it until its input closes, for five minutes at most.
HOLDER = """
import ctypes, signal, sys
signal.alarm(300)
cuda = ctypes.CDLL("libcuda.so.1")
def call(name, *arguments):
    code = getattr(cuda, name)(*arguments)
    assert code == 0, f"{name} gave {code}"
device, context, address = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64()
free, total = ctypes.c_size_t(), ctypes.c_size_t()
call("cuInit", 0)
call("cuDeviceGet", ctypes.byref(device), 0)
call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
call("cuCtxSetCurrent", context)
call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(free.value - 2**30))
print("holding", flush=True)
sys.stdin.read()
"""


@pytest.mark.gpu
@pytest.mark.alone
@pytest.mark.unwrapped
def test_a_job_runs_in_the_last_gibibyte_of_a_real_gpu(gpu):
    """Six chunks of 256 MiB would be in flight, and the context takes about half of the room."""
    rows, columns = 1 << 17, 1 << 10
    job = {
        "datasets": {"x": {"generate": "arange", "shape": [rows * columns]}},
        "operations": {"total": f"sum(cumsum(reshape(x % 3, (-1, {columns})), axis=1))"},
        "outputs": {"total": "print"},
    }
    options = ["--devices", "0", "--chunk-size", "256MiB"]
    alone = gpu.succeed(job, *options)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        try:
            assert holder.stdout.readline() == "holding\n"
            crowded = gpu.succeed(job, *options)
        finally:
            holder.kill()
    assert_all_checked(crowded)
    assert (short_devices(alone), short_devices(crowded)) == ([], ["0"])
    assert digests(crowded) == digests(alone)
    # Rows repeat after three.
    sums = (np.arange(3 * columns) % 3).reshape(3, columns).cumsum(axis=1).sum(axis=1)
    assert crowded["results"] == {"total": int(sums[np.arange(rows) % 3].sum())}
