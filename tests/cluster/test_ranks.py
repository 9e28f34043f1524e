"""One command on several MPI ranks gives the bits of one process, or nothing."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from support.runner import ROOT, assert_same_bits, digests
from support.servers import PacedJob, wait_for

pytestmark = pytest.mark.system

MIXED = """
datasets: {x: x.npy}
operations:
  z: x - mean(x)
  large: z[z > 1]
  spread: std(reshape(z, (-1, 4)), axis=0)
  at: argmax(z)
  looked_up: take(x * 2, arange(len(x))[::-1])
outputs: {z: out/z.npy, large: out/large.csv, looked_up: out/l.npy, spread: print, at: print}
"""
SMALL = ("--chunk-size", "16KiB")


def write_mixed(runner, seed=1):
    x = np.random.default_rng(seed).normal(size=40_000)
    np.save(runner.folder / "x.npy", x)
    runner.write(MIXED)
    return x


def outputs(folder):
    return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}


def test_arrays_in_scratch_cross_the_ranks(ranks):
    x = np.random.default_rng(1).integers(0, 1000, (301, 431))
    steps = {"a": "(x + 1).T", "b": "(a * 2 - max(a)).T", "y": "(b + 3).T"}
    ranks.runner.write(ranks.runner.job_for(steps, {"x": x}) | {"outputs": {"y": "y.npy"}})
    budgets = ("--host-memory=1MiB", "--device-memory=1MiB", "--scratch=scratch")
    (record,) = ranks.succeed(3, "job.yaml", *budgets)
    assert_same_bits(np.load(ranks.folder / "y.npy"), ((x + 1) * 2 - (x + 1).max() + 3).T)
    assert {each["rank"] for each in record["workers"] if each["chunks"]} == {0, 1, 2}
    assert os.listdir(ranks.folder / "scratch") == []


def test_every_kind_of_result_crosses_the_ranks(ranks):
    x = write_mixed(ranks.runner)
    alone = ranks.runner.succeed(MIXED, "--devices", "cpu", "--logs", "alone")
    files = outputs(ranks.folder)
    shutil.rmtree(ranks.folder / "out")
    # Ranks need not cut their rows alike.
    result = ranks.launch(
        ranks.group(2, "job.yaml", *SMALL), ranks.group(1, "job.yaml", "--chunk-size", "5KiB")
    )
    assert result.returncode == 0, result.told
    (record,) = result.records
    assert (digests(record), record["results"]) == (digests(alone), alone["results"])
    assert outputs(ranks.folder) == files
    assert_same_bits(np.load(ranks.folder / "out/l.npy"), 2 * x[::-1])
    workers, validation = record["workers"], record["validation"]
    assert (record["ranks"], {each["rank"] for each in workers if each["chunks"]}) == (3, {0, 1, 2})
    assert sum(each["chunks"] for each in workers) == validation["chunks_total"]
    if ranks.runner.backend != "cpu":
        assert validation["chunks_checked"] == validation["chunks_total"]
    assert len(list(ranks.folder.glob("logs/*/run.json"))) == 1


def test_every_example_gives_one_digest(ranks):
    ignored = shutil.ignore_patterns("out", "logs")
    jobs = shutil.copytree(ROOT / "jobs", ranks.folder / "jobs", ignore=ignored)
    alone = ranks.runner.command("run", "jobs", "--json", "--devices", "cpu")
    expected = [(each["job"], digests(each)) for each in map(json.loads, alone.stdout.splitlines())]
    assert len({name for name, _ in expected}) == len(list(jobs.glob("*.yaml")))
    for count in [2] if ranks.runner.backend == "gpu" else [1, 2, 3, 5]:
        records = ranks.succeed(count, "jobs", "--validate", "auto")
        assert [(each["job"], digests(each)) for each in records] == expected
        working = {
            worker.get("rank", 0)
            for each in records
            for worker in each["workers"]
            if worker["chunks"]
        }
        assert working == set(range(count))


@pytest.mark.parametrize(
    ("count", "expected"),
    [(2, [(0, "0"), (0, "2"), (1, "1")]), (4, [(0, "0"), (1, "1"), (2, "2"), (3, "0")])],
)
def test_ranks_on_a_node_share_out_its_gpus(sim_ranks, count, expected):
    write_mixed(sim_ranks.runner)
    (record,) = sim_ranks.succeed(count, "job.yaml")
    assert [(worker["rank"], worker["device"]) for worker in record["workers"]] == expected


def test_a_slow_rank_gives_up_its_share(cpu_ranks):
    work = PacedJob(cpu_ranks.folder)
    # Only this rank finds the brake, which is named from the working folder.
    twin = cpu_ranks.folder / "paced.c"
    twin.write_text(twin.read_text().replace(f"{cpu_ranks.folder}/brake", "slow/brake"))
    (cpu_ranks.folder / "other" / "slow").mkdir(parents=True)
    (cpu_ranks.folder / "other" / "slow" / "brake").touch()
    arguments = (cpu_ranks.folder / "job.yaml", *work.options, "--threads", "1")
    slow = cpu_ranks.group(1, *arguments, before=("-wdir", cpu_ranks.folder / "other"))
    result = cpu_ranks.launch(cpu_ranks.group(1, *arguments), slow)
    assert result.returncode == 0, result.told
    fast, slow = (worker["chunks"] for worker in result.records[0]["workers"])
    assert 0 < 10 * slow < fast
    assert_same_bits(np.load(work.output), work.expected)


def rank_process(launcher, rank):
    children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    wanted = f"\0OMPI_COMM_WORLD_RANK={rank}\0".encode()
    return next(int(pid) for pid in children if wanted in Path(f"/proc/{pid}/environ").read_bytes())


@pytest.mark.parametrize(
    ("victim", "number", "count"),
    [
        (2, signal.SIGKILL, 3),
        (1, signal.SIGKILL, 5),
        (0, signal.SIGKILL, 2),
        (1, signal.SIGTERM, 1),
    ],
)
def test_a_killed_rank_ends_all_and_the_command_resumes(cpu_ranks, victim, number, count):
    work = PacedJob(cpu_ranks.folder)
    arguments = ("job.yaml", *work.options, "--threads", "1", "--checkpoint", "0.1")
    with cpu_ranks.started(cpu_ranks.group(3, *arguments)) as launcher:
        wait_for(lambda: list(cpu_ranks.folder.glob("logs/.resume/*.progress")))
        os.kill(rank_process(launcher, victim), number)
        launcher.communicate(timeout=60)
    assert launcher.returncode == (75 if number == signal.SIGTERM else 128 + number)
    assert not work.output.exists()
    work.release()
    (record,) = cpu_ranks.succeed(count, *arguments)
    assert record["resumed_chunks"] >= 3
    assert_same_bits(np.load(work.output), work.expected)
    assert digests(record) == digests(cpu_ranks.runner.succeed(cpu_ranks.folder / "job.yaml"))


def test_a_signal_to_one_rank_stops_the_whole_command(cpu_ranks):
    work = PacedJob(cpu_ranks.folder)
    arguments = ("job.yaml", "job.yaml", *work.options, "--threads", "1")
    with cpu_ranks.started(cpu_ranks.group(2, *arguments)) as launcher:
        work.await_progress()
        os.kill(rank_process(launcher, 1), signal.SIGTERM)
        printed, _ = launcher.communicate(timeout=60)
    assert (launcher.returncode, len(printed.splitlines())) == (75, 1)


def test_no_checkpoint_keeps_what_a_rank_read_from_a_changed_copy(cpu_ranks):
    work = PacedJob(cpu_ranks.folder)
    copy = cpu_ranks.folder / "copy"
    shutil.copytree(cpu_ranks.folder, copy)
    arguments = ("job.yaml", *work.options, "--threads", "1", "--checkpoint", "0")
    groups = cpu_ranks.group(1, *arguments), cpu_ranks.group(1, *arguments, before=("-wdir", copy))
    with cpu_ranks.started(*groups) as launcher:
        work.await_progress()
        np.load(copy / "x.npy", mmap_mode="r+")[:] += 1
        work.release()
        _, told = launcher.communicate(timeout=120)
    assert launcher.returncode == 4 and re.search("rank 1 on .*x.npy", told), told
    assert cpu_ranks.runner.succeed(cpu_ranks.folder / "job.yaml")["resumed_chunks"] > 0
    assert_same_bits(np.load(work.output), work.expected)


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ("GPUSIM_WRONG=1:3", 3, r"rank 1 on \S+: .*device 1"),
        ("GPUSIM_LOSE=1:4", 4, r"rank 1 on \S+: device 1: .*cudaErrorLaunchFailure"),
        ("GPUSIM_HANG=1:4", 4, r"rank 1 on \S+: device 1: hung"),
        ("GPUSIM_DEVICES=0", 4, r"rank 1 on \S+: no GPU can be used"),
    ],
)
def test_a_failed_rank_ends_all_without_publishing(sim_ranks, fault, status, cause):
    write_mixed(sim_ranks.runner)
    arguments = ("job.yaml", *SMALL, "--gpu-timeout", "3")
    failing = sim_ranks.group(1, *arguments, before=("-x", fault))
    result = sim_ranks.launch(sim_ranks.group(1, *arguments), failing)
    assert result.returncode == status, result.told
    assert re.search(cause, result.told)
    assert not list(sim_ranks.folder.glob("out/[!.]*"))


AGAIN = "give the same command again"


def launch_until_done(ranks, count, *arguments, **machine):
    """Launches as often as the program asks. The simulated GPUs keep their damage."""
    variables = {f"GPUSIM_{name.upper()}": str(value) for name, value in machine.items()}
    ranks.runner.environment |= variables | {"GPUSIM_STATE": str(ranks.folder / "driver")}
    launches = [ranks.launch(ranks.group(count, *arguments, *SMALL, "--gpu-timeout", "3"))]
    while AGAIN in launches[-1].told:
        assert launches[-1].returncode == 4 and len(launches) < 8, launches[-1].told
        launches.append(ranks.launch(ranks.group(count, *arguments, *SMALL, "--gpu-timeout", "3")))
    return launches


@pytest.mark.parametrize(
    ("machine", "culprit", "working"),
    [
        ({"devices": 4, "lose": "3:4", "damage": "fatal"}, "3", {(0, "0"), (0, "2"), (1, "1")}),
        ({"devices": 2, "lose": "0:4"}, "0", {(1, "1")}),
        ({"devices": 2, "hang": "1:4"}, "1", {(0, "0")}),
    ],
    ids=["one of a rank's two", "the leader's only one", "a follower's hangs"],
)
def test_the_next_launch_drops_the_gpu_and_finishes(sim_ranks, machine, culprit, working):
    write_mixed(sim_ranks.runner)
    alone = sim_ranks.runner.succeed(MIXED, "--devices", "cpu", "--logs", "alone")
    _, last = launch_until_done(sim_ranks, 2, "job.yaml", "--fresh", **machine)
    assert last.returncode == 0, last.told
    (record,) = last.records
    assert digests(record) == digests(alone)
    assert [gpu["device"] for gpu in record["dropped"]] == [culprit]
    assert {
        (each["rank"], each["device"]) for each in record["workers"] if each["chunks"]
    } == working
    assert len(list(sim_ranks.folder.glob("logs/*/run.json"))) == 1
    assert not list(sim_ranks.folder.glob("logs/.resume/*"))


@pytest.mark.slow
def test_a_job_that_fails_on_every_rank_drops_nothing_and_the_next_runs(sim_ranks):
    write_mixed(sim_ranks.runner)
    sim_ranks.runner.write("operations: {a: sum(arange(4))}\noutputs: {a: print}", "next.yaml")
    machine = {"devices": 2, "lose": "0:6,1:6", "damage": "load"}
    launches = launch_until_done(sim_ranks, 2, "next.yaml", "job.yaml", "next.yaml", **machine)
    records = [record for launch in launches for record in launch.records]
    assert [(each["status"], each["dropped"]) for each in records] == [
        ("ok", []),
        ("failed", []),
        ("ok", []),
    ]
    assert [worker["device"] for worker in records[2]["workers"]] == ["0", "1"]
    assert launches[-1].returncode == 4


def test_a_later_launch_trusts_nothing_that_has_changed(sim_ranks):
    write_mixed(sim_ranks.runner)
    first = sim_ranks.runner.write("operations: {a: sum(arange(4))}\noutputs: {a: print}", "a.yaml")
    sim_ranks.runner.environment |= {"GPUSIM_LOSE": "1:6"}
    group = sim_ranks.group(2, "a.yaml", "job.yaml", *SMALL)
    assert [each["results"] for each in sim_ranks.launch(group).records] == [{"a": 6}]
    first.write_text(first.read_text().replace("4", "5"))
    assert sim_ranks.launch(group).records[0]["results"] == {"a": 10}
    # The remembered GPUs are no longer the user's to take.
    sim_ranks.runner.environment["CUDA_VISIBLE_DEVICES"] = "2"
    workers = sim_ranks.launch(group).records[-1]["workers"]
    assert {worker["uuid"][:6] for worker in workers} == {"GPU-52"}


def edit_job(folder):
    (folder / "job.yaml").write_text(MIXED.replace("> 1", "> 2"))


def edit_input(folder):
    path = folder / "x.npy"
    before = path.stat()
    np.save(path, np.load(path) + 1)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (edit_job, (), "differ in the text of the job"),
        (edit_input, (), "differ in the size, time or content of the dataset 'x'"),
        (lambda folder: (folder / "x.npy").unlink(), (), "x.npy"),
        (lambda folder: None, ("more.yaml",), "differ in the jobs that they were given"),
    ],
)
def test_ranks_that_see_different_things_refuse(cpu_ranks, change, arguments, cause):
    write_mixed(cpu_ranks.runner)
    copy = cpu_ranks.folder / "copy"
    shutil.copytree(cpu_ranks.folder, copy)
    change(copy)
    other = cpu_ranks.group(1, "job.yaml", *arguments, before=("-wdir", copy))
    result = cpu_ranks.launch(cpu_ranks.group(2, "job.yaml"), other)
    assert result.returncode == 2, result.told
    assert re.search(rf"rank 2 on .*{cause}", result.told)
    assert not (cpu_ranks.folder / "out").exists()


def test_ranks_of_different_versions_refuse(cpu_ranks):
    write_mixed(cpu_ranks.runner)
    version = cpu_ranks.runner.command("--version").stdout.split()[1]
    first = cpu_ranks.group(1, "job.yaml")
    other = shutil.copy(cpu_ranks.program, cpu_ranks.folder)
    cpu_ranks.program = Path(other)
    program = cpu_ranks.program.read_bytes()
    cpu_ranks.program.write_bytes(program.replace(version.encode(), b"9" + version[1:].encode()))
    result = cpu_ranks.launch(first, cpu_ranks.group(1, "job.yaml"))
    assert result.returncode == 2, result.told
    assert f"version of gpubatch: 9{version[1:]} against {version}" in result.told


def test_a_failed_job_does_not_stop_the_next(cpu_ranks):
    write_mixed(cpu_ranks.runner)
    cpu_ranks.runner.write(MIXED + "expect: [at < 0]", "unmet.yaml")
    cpu_ranks.runner.write("operations: {a: nothing}", "broken.yaml")
    result = cpu_ranks.launch(cpu_ranks.group(3, "unmet.yaml", "broken.yaml", "job.yaml", *SMALL))
    assert [each["status"] for each in result.records] == ["expectation-failed", "invalid", "ok"]
    assert result.returncode == 2
