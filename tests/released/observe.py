"""Observes a build of gpubatch. `record.py` stores what a release gives, and the tests compare."""

import json
import re
import shutil
import signal

import numpy as np
import yaml
from support.runner import ROOT, wait_while_running

FIXTURES = ROOT / "tests" / "fixtures" / "0.2.0"
FAMILIES = sorted(path.stem for path in (FIXTURES / "digests").glob("*.txt"))
DIGEST_DIGITS = 16
CASE = re.compile(rf"^(?:([0-9a-f]{{{DIGEST_DIGITS}}})  )?([^#\n].*)$", re.MULTILINE)


def stored(name):
    return yaml.safe_load((FIXTURES / name).read_text())


# Digests


def stored_digests(family):
    """Maps each expression of the family to the start of its digest."""
    text = (FIXTURES / "digests" / f"{family}.txt").read_text()
    return {expression: digest for digest, expression in CASE.findall(text)}


def job_of(runner, expressions):
    """A job that saves each expression, with the datasets and kernels that those name."""
    names = set(re.findall(r"\w+", " ".join(expressions)))
    inputs = {
        section: {name: entry for name, entry in entries.items() if name in names}
        for section, entries in stored("inputs.yaml").items()
    }
    operations = {f"case{i}": expression for i, expression in enumerate(expressions)}
    job = runner.job_for(operations, inputs["datasets"])
    if inputs["kernels"]:
        shutil.copytree(FIXTURES / "kernels", runner.folder, dirs_exist_ok=True)
        job["kernels"] = inputs["kernels"]
    return job


def digests_of(runner, expressions, *options, from_files=False):
    job = job_of(runner, expressions)
    if from_files:
        files = {name: f"in/{name}.npy" for name in job["datasets"]}
        runner.succeed({"datasets": job["datasets"], "outputs": files})
        job["datasets"] = files
    outputs = runner.succeed(job, *options)["outputs"]
    return {
        expression: outputs[name]["digest"][:DIGEST_DIGITS]
        for name, expression in job["operations"].items()
    }


# Plans

PINNED = "--threads 4 --streams 3 --host-memory 1GiB --device-memory 256MiB"
TIGHT = "--threads 2 --streams 2 --host-memory 48MiB --device-memory 24MiB --chunk-size 256KiB"
# So little memory lowers the number of chunks in flight, and some jobs are refused.
STARVED = "--threads 4 --streams 6 --host-memory 6MiB --device-memory 2MiB"
# Each machine's options for `check`. Those with one GPU also suit a real one.
MACHINES = {
    "cpu": f"--devices cpu {PINNED}",
    "cpu-tight": f"--devices cpu {TIGHT}",
    "cpu-starved": f"--devices cpu {STARVED}",
    "one-gpu": f"--devices 0 {PINNED}",
    "one-gpu-tight": f"--devices 0 {TIGHT}",
    "one-gpu-starved": f"--devices 0 {STARVED}",
    "three-gpus": f"--devices 0,1,2 {PINNED} --validate full",
    "gpu-and-cpu": f"--devices 0,cpu {PINNED}",
}


def plans_of(runner, machine, jobs):
    """Maps each example, or `large-file`, to its passes, its bytes and the steps held whole."""
    shutil.copytree(ROOT / "jobs", runner.folder, dirs_exist_ok=True)
    shutil.copy(FIXTURES / "jobs" / "large-file.yaml", runner.folder)
    with open(runner.folder / "large.bin", "wb") as sparse:
        sparse.truncate(256 << 20)
    plans = {}
    for job in jobs:
        arguments = ["check", f"{job}.yaml", *MACHINES[machine].split()]
        result = runner.command(*arguments, "--json")
        if result.returncode == 2 and "does not fit" in result.stderr:
            plans[job] = "does not fit"
            continue
        assert result.returncode == 0, result.stderr
        plan = json.loads(result.stdout)
        text = runner.command(*arguments).stdout
        plans[job] = {
            "passes": [{**each, "steps": " ".join(each["steps"])} for each in plan["passes"]],
            "bytes": plan["bytes"],
            "held_whole": re.findall(r"^  (\w+) .*, held whole$", text, re.MULTILINE),
        }
    return plans


# Flags and operations


def flags_of(runner):
    """Maps each command to its flags, with the placeholder of each that takes a value."""
    commands = re.findall(r"^  ([a-z]+) ", runner.command("--help").stdout, re.MULTILINE)
    flag = re.compile(r"^  (--[a-z-]+(?: [A-Z=]+\b)?)", re.MULTILINE)
    return {command: flag.findall(runner.command(command, "--help").stdout) for command in commands}


def operations_of(runner):
    """Lists the signatures of the operations."""
    listing = json.loads(runner.command("ops", "--json").stdout)
    return [each["signature"] for each in listing["operations"]]


# JSON fields and exit statuses

JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
    list: "list",
    dict: "object",
}


def typed_paths(value, path=""):
    """Yields the path and JSON type of a value and of everything inside it."""
    yield path, JSON_TYPES[type(value)]
    if isinstance(value, dict):
        for key, item in value.items():
            yield from typed_paths(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from typed_paths(item, f"{path}[]")


class Session:
    """Runs commands in one folder, and keeps each one's exit status and its JSON paths by type."""

    def __init__(self, runner):
        self.runner = runner
        self.seen = {}
        self.devices = ("--devices", "cpu" if runner.backend == "cpu" else "0,1")
        shutil.copytree(FIXTURES / "jobs", runner.folder, dirs_exist_ok=True)
        shutil.copytree(FIXTURES / "kernels", runner.folder, dirs_exist_ok=True)

    def keep(self, label, status, output):
        documents = [json.loads(line) for line in output.splitlines()]
        fields = {}
        for path, kind in sorted({pair for each in documents for pair in typed_paths(each)}):
            fields[kind] = f"{fields.get(kind, '')} {path}".strip()
        self.seen[label] = {
            "exit": status,
            "statuses": [document["status"] for document in documents if "status" in document],
            "fields": fields,
        }
        return documents

    def command(self, label, *arguments, **environment):
        result = self.runner.command(*arguments, "--json", environment=environment)
        return self.keep(label, result.returncode, result.stdout)

    def on_devices(self, label, *arguments, **environment):
        return self.command(label, *arguments, *self.devices, **environment)

    def save_input(self, first):
        np.save(self.runner.folder / "x.npy", np.arange(first, first + 4096, dtype=np.float32))


def observe_runs(session):
    """The commands that every kind of device answers."""
    session.save_input(0)
    session.on_devices("check", "check", "everything.yaml")
    options = ("--price-per-hour", "2.5", "--validate", "full")
    [record] = session.on_devices("run", "run", "everything.yaml", *options)
    assert record["status"] == "ok", record["error"]
    folder = session.runner.folder / "logs" / record["id"]
    session.keep("run.json", 0, json.dumps(json.loads((folder / "run.json").read_text())))
    session.on_devices("replay", "replay", folder)
    session.save_input(1)
    session.on_devices("replay of a changed input", "replay", folder)
    session.on_devices("run of a changed input", "run", "everything.yaml", *options)


def observe_cpu(session):
    folder = session.runner.folder
    session.on_devices("check of a sweep", "check", "sweep.yaml")
    session.on_devices("run of a sweep with a false expectation", "run", "sweep.yaml")
    session.on_devices("check of an invalid job", "check", "invalid.yaml")
    session.on_devices("run of an invalid job", "run", "invalid.yaml")
    session.on_devices("check of a job that waits", "check", "writer.yaml", "reader.yaml")
    session.on_devices("run of a job that is skipped", "run", "writer.yaml", "reader.yaml")
    (folder / "parts").mkdir()
    for i in range(1001):
        (folder / "parts" / f"{i}.bin").write_bytes(b"\1")
    session.on_devices("run of many files", "run", "many-files.yaml")
    session.on_devices("replay of no record", "replay", "sweep.yaml")
    np.savez(folder / "two.npz", numbers=np.zeros((2, 3)), words=np.array(["a"]))
    session.command("inspect", "inspect", "x.npy", "two.npz")
    session.command("inspect of no file", "inspect", "absent.npy")
    session.command("ops", "ops")
    session.command("ops of no such name", "ops", "absent")
    session.command("no such command", "absent")
    session.command("no such flag", "run", "sweep.yaml", "--absent")
    session.command("report of no folder", "report", "--logs", "absent")

    logs = folder / "interrupted"
    with session.runner.started(folder / "endless.yaml", "--logs", logs) as process:
        wait_while_running(process, lambda: list(logs.glob("*/run.json")))
        process.send_signal(signal.SIGTERM)
        output, _ = process.communicate(timeout=60)
    session.keep("run that is interrupted", process.returncode, output)
    # Whether any work had begun depends on when the signal came.
    del session.seen["run that is interrupted"]["fields"]


def observe_simulator(session):
    session.command("devices", "devices")
    session.command("devices --check", "devices", "--check")
    session.command("devices --check of a wrong GPU", "devices", "--check", GPUSIM_WRONG="0:0")
    session.command("devices without a driver", "devices", GPUSIM_DRIVER="0")
    job = ("run", "plain.yaml", "--validate", "full", "--chunk-size", "1KiB")
    session.command("run without a driver", *job, "--devices", "gpu", GPUSIM_DRIVER="0")
    session.command("run on a wrong GPU", *job, "--devices", "0", GPUSIM_WRONG="0:0")
    session.on_devices("run that drops a GPU", *job, GPUSIM_LOSE="1:1", GPUSIM_PACED="1")


def interface_of(runner):
    """Maps the label of each command to its exit status, JSON statuses and JSON fields."""
    session = Session(runner)
    observe_runs(session)
    if runner.backend == "cpu":
        observe_cpu(session)
    else:
        observe_simulator(session)
    session.command("report --strict", "report", "--since", "24", "--strict")
    session.command("report", "report", "--since", "24")
    del session.seen["report --strict"]["fields"]
    return session.seen
