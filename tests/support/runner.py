"""Runs the program as a user does, on one back end."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = Path(os.environ.get("GPUBATCH_SHARED_DATA", ROOT.parent / "shared" / "data"))


@dataclass
class Runner:
    """`backend` is "cpu", "sim" (three simulated GPUs) or "gpu" (all real ones)."""

    backend: str
    program: Path
    folder: Path
    environment: dict = field(default_factory=dict)
    gpus: str = "gpu"
    launcher: tuple = ()
    command_count: int = 0

    def command(self, *arguments, timeout=300, environment=None, **popen_options):
        self.command_count += 1
        return subprocess.run(
            [*self.launcher, self.program, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **self.environment, **(environment or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **popen_options,
        )

    @contextmanager
    def started(self, job, *options, **popen_options):
        """As `run`, but gives the process while it runs, and never leaves it behind."""
        with subprocess.Popen(
            [self.program, *map(str, self.run_arguments(job)), *map(str, options)],
            cwd=self.folder,
            env={**os.environ, **self.environment},
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen_options},
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def write(self, job, name="job.yaml"):
        """A job is its text, or a dict (JSON is YAML)."""
        path = self.folder / name
        path.write_text(job if isinstance(job, str) else json.dumps(job, indent=1))
        return path

    def run_arguments(self, job):
        path = job if isinstance(job, Path) else self.write(job).name
        devices = "cpu" if self.backend == "cpu" else self.gpus
        return ["run", path, "--json", "--devices", devices, "--validate", "full"]

    def run(self, job, *options, **keywords):
        """Runs a job or a job file, fully validated. The result also has the `record`."""
        result = self.command(*self.run_arguments(job), *options, **keywords)
        result.record = json.loads(result.stdout) if result.stdout else None
        return result

    def succeed(self, job, *options, **keywords):
        """As `run`, for a job that must end well. Returns the record."""
        result = self.run(job, *options, **keywords)
        assert result.returncode == 0, result.stderr
        return result.record

    def job_for(self, operations, datasets):
        """A job that saves every operation. A dataset is an array, which is saved, or a dict."""
        declared = {}
        for name, dataset in datasets.items():
            declared[name] = dataset if isinstance(dataset, dict) else f"{name}.npy"
            if not isinstance(dataset, dict):
                np.save(self.folder / declared[name], dataset)
        outputs = {name: f"out/{name}.npy" for name in operations}
        return {"datasets": declared, "operations": operations, "outputs": outputs}

    def evaluate(self, operations, datasets, *options, chunk_sizes=(None,)):
        """The arrays that the operations give, which must be the same at every chunk size."""
        job = self.job_for(operations, datasets)
        records = [
            self.succeed(job, *options, *(["--chunk-size", size] if size else []))
            for size in chunk_sizes
        ]
        for record in records[1:]:
            assert digests(record) == digests(records[0])
        return {name: np.load(self.folder / path) for name, path in job["outputs"].items()}

    def refuse(self, operations, datasets, *options):
        """The message of a job that must be invalid."""
        result = self.run(self.job_for(operations, datasets), *options)
        assert result.returncode == 2, result.stderr
        return result.stderr


def wait_while_running(process, look):
    """Returns what `look` finds. Fails if the process ends first."""
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found


def digests(record):
    return {name: output["digest"] for name, output in record["outputs"].items()}


def assert_same_bits(actual, expected, what=""):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), what
    if actual.tobytes() != expected.tobytes():
        left, right = (np.ravel(a).view(f"V{a.itemsize}") for a in (actual, expected))
        at = np.flatnonzero(left != right)[0]
        raise AssertionError(
            f"{what} element {at}: {actual.flat[at]!r} ({left[at].tobytes().hex()}), "
            f"expected {expected.flat[at]!r} ({right[at].tobytes().hex()})"
        )
