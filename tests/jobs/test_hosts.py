"""Hosts unlike this one: limits from control groups, and network file systems."""

import errno
import json
import os

import numpy as np
import pytest

MIB = 2**20
INSTALLED = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
V1_UNLIMITED = 2**63 - 4096
JOB = {
    "datasets": {"x": {"values": [1, 2, 3]}},
    "operations": {"y": "2 * x"},
    "outputs": {"y": "out/new/y.npy"},
}


def mount(point, controllers=None, root="/"):
    """A line of /proc/self/mountinfo, as proc(5) has it. Without controllers it is of cgroup v2."""
    kind = f"cgroup cgroup rw,{controllers}" if controllers else "cgroup2 cgroup2 rw,nsdelegate"
    return f"36 27 0:32 {root} {point} rw,nosuid shared:9 - {kind}"


def set_groups(host, groups, mounts, files):
    root = host.folder / "host"
    host.environment["HOST_ROOT"] = str(root)
    mounts = ["27 1 8:1 / / rw - ext4 /dev/sda1 rw", *mounts]
    files = {
        "/proc/self/cgroup": "\n".join(groups),
        "/proc/self/mountinfo": "\n".join(mounts),
    } | files
    for name, content in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")


def cores_and_memory(host):
    machine = json.loads(host.command("devices", "--json").stdout)
    return machine["cpu"]["cores"], machine["memory"]


def v1_memory(folder, own, inherited=V1_UNLIMITED):
    stat = f"cache 0\nhierarchical_memory_limit {min(own, inherited)}\nhierarchical_memsw_limit 1"
    return {f"{folder}/memory.limit_in_bytes": own, f"{folder}/memory.stat": stat}


def v1_cpu(folder, quota, period=100_000):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": period}


V2 = "/sys/fs/cgroup"
MEMORY, CPU = "/sys/fs/cgroup/memory", "/sys/fs/cgroup/cpu,cpuacct"
V1_MOUNTS = [mount(f"{V2}/cpuset", "cpuset"), mount(CPU, "cpu,cpuacct"), mount(MEMORY, "memory")]
V1_GROUPS = ["5:cpuset:/other", "4:cpu,cpuacct:/job/step", "3:memory:/job/step", "0::/"]
LONG = "/kubepods.slice" + "/pod-0123456789abcdef0123456789abcdef.slice" * 6

# Each has the process's groups, the mounts, the files, and the cores and bytes that follow.
HOSTS = {
    "v1": (
        V1_GROUPS,
        V1_MOUNTS,
        v1_memory(f"{MEMORY}/job/step", 300 * MIB) | v1_cpu(f"{CPU}/job/step", 125_000, 50_000),
        (3, 300 * MIB),
    ),
    "v1, limits on a parent": (
        V1_GROUPS,
        V1_MOUNTS,
        v1_memory(f"{MEMORY}/job", 200 * MIB)
        | v1_memory(f"{MEMORY}/job/step", V1_UNLIMITED, 200 * MIB)
        | v1_cpu(f"{CPU}/job", 400_000)
        | v1_cpu(f"{CPU}/job/step", -1),
        (4, 200 * MIB),
    ),
    "v1, no limits but on another group": (
        V1_GROUPS,
        V1_MOUNTS,
        v1_memory(f"{MEMORY}/job/step", V1_UNLIMITED)
        | v1_memory(f"{MEMORY}/other", 100 * MIB)
        | v1_cpu(f"{CPU}/job/step", -1)
        | v1_cpu(f"{CPU}/other", 100_000),
        (64, INSTALLED),
    ),
    "v1, a container that mounts only its own group": (
        ["4:cpu:/box\\x2d1/inner", "3:memory:/box\\x2d1"],
        [
            mount("/cgroup/a\\040b", "cpu", "/box\\134x2d1"),
            mount(MEMORY, "memory", "/box\\134x2d1"),
        ],
        v1_memory(MEMORY, V1_UNLIMITED, 150 * MIB) | v1_cpu("/cgroup/a b/inner", 50_000),
        (1, 150 * MIB),
    ),
    "v1, a mount of another group": (
        ["4:cpu:/box2"],
        [mount(CPU, "cpu", "/box")],
        v1_cpu(CPU, 100_000),
        (64, INSTALLED),
    ),
    "v2, memory.high": (
        ["0::/job"],
        [mount(V2)],
        {f"{V2}/job/memory.high": 100 * MIB, f"{V2}/job/memory.max": 200 * MIB},
        (64, 100 * MIB),
    ),
    "v2, limits on a parent": (
        ["0::/job/step"],
        [mount(V2)],
        {f"{V2}/job/memory.high": 100 * MIB, f"{V2}/job/cpu.max": "200000 100000"}
        | {f"{V2}/job/step/memory.high": "max", f"{V2}/job/step/cpu.max": "max 100000"},
        (2, 100 * MIB),
    ),
    "v2, memory.max in a container": (
        ["0::/"],
        [mount(V2)],
        {f"{V2}/memory.high": 300 * MIB, f"{V2}/memory.max": 200 * MIB},
        (64, 200 * MIB),
    ),
    "v2, a long path": (
        [f"0::{LONG}"],
        [mount(V2)],
        {f"{V2}{LONG}/memory.max": 200 * MIB},
        (64, 200 * MIB),
    ),
    "memory in v2 beside the CPU in v1": (
        ["4:cpu,cpuacct:/job", "0::/job"],
        [mount(CPU, "cpu,cpuacct"), mount(f"{V2}/unified")],
        {f"{V2}/unified/job/memory.max": 200 * MIB} | v1_cpu(f"{CPU}/job", 500_000),
        (5, 200 * MIB),
    ),
    "no control groups": ([], [], {}, (64, INSTALLED)),
}


@pytest.mark.parametrize("name", HOSTS)
def test_the_limits_of_control_groups(host, name):
    *description, expected = HOSTS[name]
    set_groups(host, *description)
    assert cores_and_memory(host) == expected


def test_a_run_is_planned_within_the_limits(host):
    set_groups(host, *HOSTS["v1"][:3])
    assert host.succeed(JOB)["workers"][0]["threads"] <= 3
    x = {"generate": "normal", "shape": [2**27], "seed": 1}
    job = {
        "datasets": {"x": x},
        "operations": {"y": "sum(sort(x)[::2])"},
        "outputs": {"y": "print"},
    }
    result = host.command("check", host.write(job), "--devices", "cpu")
    assert result.returncode == 2 and "300 MiB" in result.stderr


@pytest.mark.parametrize("cause", ["EACCES", "EPERM", "EROFS"])
def test_mkdir_may_refuse_a_folder_that_exists(host, cause):
    host.environment["HOST_MKDIR_ERRNO"] = str(getattr(errno, cause))
    for _ in range(2):
        host.succeed(JOB, "--logs", host.folder / "records")
    assert np.load(host.folder / "out" / "new" / "y.npy").tolist() == [2, 4, 6]
    page = host.folder / "pages" / "night.html"
    assert host.command("report", "--logs", "records", "--html", page).returncode == 0
    assert "All 2 runs ended well" in page.read_text()


@pytest.mark.parametrize("logs", ["forbidden", "file"])
def test_a_folder_that_cannot_be_made_keeps_its_cause(host, logs):
    (host.folder / "file").touch()
    host.environment["HOST_MKDIR_ERRNO"] = str(errno.EROFS)
    result = host.run(JOB, "--logs", logs)
    assert result.returncode == 4
    assert f"cannot create the folder {logs}: Read-only file system" in result.stderr
