"""The commands, several jobs in one run, and exit statuses."""

import json
import re

import numpy as np
import pytest

JOBS = {
    "ok": "operations: {y: 1}\noutputs: {y: print}",
    "expectation-failed": "operations: {y: 1}\noutputs: {y: y.npy}\nexpect: [y > 1]",
    "invalid": "operations: {y: 1 +}\noutputs: {y: print}",
    "failed": "operations: {y: 1}\noutputs: {y: full/y.npy}",
}


def test_help_lists_the_commands_and_their_options(cpu):
    usage = cpu.command("--help")
    commands = re.findall(r"(?m)^  (\w+) ", usage.stdout)
    assert usage.returncode == 0
    assert {"run", "check", "devices", "ops"} <= set(commands)
    for command in commands:
        result = cpu.command(command, "--help")
        assert result.returncode == 0
        assert result.stdout.startswith(f"usage: gpubatch {command}")
    options = (
        "config devices chunk-size threads streams host-memory device-memory logs validate set"
    )
    assert set(re.findall(r"--([\w-]+)", cpu.command("run", "-h").stdout)) > set(options.split())


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "usage"),
        ("rnu job.yaml", "'run'"),
        ("run", "no job file"),
        ("run absent.yaml", "absent.yaml"),
        ("run job.yaml --chunk-sise 1MiB", "--chunk-size"),
        ("run job.yaml --chunk-size", "--chunk-size"),
        ("run job.yaml --chunk-size big", "big"),
        ("run job.yaml --threads 0", "--threads"),
        ("run job.yaml --validate 101%", "101%"),
        ("run job.yaml --devices cpu,", "--devices"),
        ("run job.yaml --set cutt=1", "'cut'"),
        ("run job.yaml --set cut", "--set"),
        ("run job.yaml --config absent.yaml", "absent.yaml"),
        ("run job.yaml --config machine.yaml", r"machine.yaml:2:1: .*'chunk_size'"),
        ("ops summ", "'sum'"),
        ("devices extra", "extra"),
    ],
)
def test_bad_usage(cpu, arguments, cause):
    cpu.write("params: {cut: 1}\n" + JOBS["ok"])
    cpu.write("threads: 2\nchunksize: 1MiB", "machine.yaml")
    result = cpu.command(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert re.search(cause, result.stderr)


def test_ops_describes_all_operations_or_the_named_ones(cpu):
    text = cpu.command("ops").stdout
    operations = json.loads(cpu.command("ops", "--json").stdout)["operations"]
    assert len(operations) > 100
    assert all(operation[key] in text for operation in operations for key in ("signature", "help"))
    single = cpu.command("ops", "std").stdout
    assert "ddof=0" in single
    assert "argmax" not in single


def test_devices_describes_the_host(cpu, machine):
    result = cpu.command("devices")
    assert result.returncode == 0
    assert machine["cpu"]["name"] in result.stdout
    assert machine["cpu"]["cores"] > 0 < machine["memory"]
    named = [gpu["name"] for gpu in machine["gpus"]] or [machine["problem"]]
    assert all(text and text in result.stdout for text in named)


def test_check_reports_the_plan_and_writes_nothing(cpu):
    job = cpu.job_for({"z": "x - mean(x, axis=0)"}, {"x": np.zeros((1000, 3), "float32")})
    arguments = ["check", cpu.write(job), "--devices", "cpu"]
    plan = json.loads(cpu.command(*arguments, "--json").stdout)
    assert plan["steps"]["z"] == {"dtype": "float32", "shape": [1000, 3], "place": "streamed"}
    assert (len(plan["passes"]), plan["bytes"]["read"], plan["bytes"]["written"]) == (2, 24e3, 12e3)
    text = cpu.command(*arguments).stdout
    assert all(part in text for part in ("(1000, 3)", "pass 2", "memory", "bytes to move"))
    assert sorted(path.name for path in cpu.folder.iterdir()) == ["job.yaml", "x.npy"]


def test_check_warns_of_shared_seeds_and_unsigned_subtraction(cpu):
    bits = {"generate": "bits", "shape": [4], "seed": 1}
    job = cpu.write(cpu.job_for({"y": "a - b"}, {"a": bits, "b": bits}))
    result = cpu.command("check", job, "--devices", "cpu")
    assert result.returncode == 0
    assert re.search(r"job.yaml:\d+:\d+: warning: .*share the seed 1", result.stderr)
    assert re.search(r"job.yaml:\d+:\d+: warning: uint32 subtraction", result.stderr)


@pytest.mark.parametrize(
    "statuses, exit_status",
    [
        (["ok", "ok"], 0),
        (["expectation-failed", "ok"], 1),
        (["expectation-failed", "invalid", "ok"], 2),
        (["invalid", "failed", "expectation-failed", "ok"], 4),
    ],
)
def test_a_failure_stops_no_other_job(cpu, statuses, exit_status):
    (cpu.folder / "full").symlink_to("unmounted/disk")
    paths = [cpu.write(JOBS[status], f"{at}.yaml") for at, status in enumerate(statuses)]
    result = cpu.command("run", *paths, "--json", "--devices", "cpu")
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == statuses
    assert result.returncode == exit_status
    assert len(list(cpu.folder.glob("logs/*/run.json"))) == len(statuses)


def test_a_folder_runs_in_natural_order_and_jobs_feed_each_other(runner):
    (runner.folder / "night").mkdir()
    first = "datasets: {x: {generate: arange, shape: [5]}}\noutputs: {x: x.npy}"
    second = "datasets: {x: x.npy}\noperations: {y: sum(x)}\noutputs: {y: print}"
    for name, text in {"10.yml": second, "2.yaml": first, "notes.txt": "no job"}.items():
        runner.write(text, f"night/{name}")
    result = runner.command(*runner.run_arguments(runner.folder / "night"))
    assert result.returncode == 0, result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["job"], each["results"]) for each in records] == [("2", {}), ("10", {"y": 10})]


def test_an_expectation_must_hold_everywhere(runner):
    job = runner.job_for({"y": "x + 1"}, {"x": np.arange(5000)})
    result = runner.run(job | {"expect": ["y > 0", "y != 4321"]}, "--chunk-size", "4KiB")
    assert (result.returncode, result.record["status"]) == (1, "expectation-failed")
    assert re.match(r"job.yaml:\d+:\d+: .*y != 4321", result.stderr)
    assert not (runner.folder / "out/y.npy").exists()
    runner.succeed(job | {"expect": ["y > 0", "y != 5001"]})
    assert (runner.folder / "out/y.npy").exists()
