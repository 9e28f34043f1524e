"""Fixtures that run programs on the simulator. Keywords set its variables: `devices=4` is
GPUSIM_DEVICES=4."""

import functools
import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def simulator():
    if not os.environ.get("GPUBATCH_SIM"):
        pytest.skip("the simulator is not built: it needs CUDA's headers")
    return Path(os.environ["GPUBATCH_SIM"])


@pytest.fixture(scope="session")
def simulated_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("simulated-kernels")


@pytest.fixture
def simulate(tmp_path, simulated_cache):
    """Runs a program in the test's folder. The result also has `lines` and the `report`."""
    report = tmp_path / "report.json"
    inherited = {
        name: text
        for name, text in os.environ.items()
        if name != "GPUBATCH_NVRTC" and not name.startswith("GPUSIM_")
    }

    def run(program, *arguments, timeout=120, cache=simulated_cache, **settings):
        report.unlink(missing_ok=True)
        settings["report"] = report
        variables = {f"GPUSIM_{name.upper()}": str(value) for name, value in settings.items()}
        result = subprocess.run(
            [program, *map(str, arguments)],
            cwd=tmp_path,
            env={**inherited, **variables, "GPUBATCH_CACHE": str(cache)},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        result.lines = result.stdout.splitlines()
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    return run


@pytest.fixture
def probe(simulate, simulator):
    return functools.partial(simulate, simulator.with_name("gpubatch-probe"))


@pytest.fixture
def command(simulate, simulator):
    return functools.partial(simulate, simulator)


@pytest.fixture
def run_job(command, tmp_path):
    """Runs a job's text. The result also has the `record`, or None if none was printed."""

    def run(text, *arguments, **settings):
        (tmp_path / "job.yaml").write_text(text)
        result = command("run", "job.yaml", "--json", *arguments, **settings)
        result.record = json.loads(result.stdout) if result.stdout else None
        return result

    return run


class Centring:
    """A job of two passes that uses every kind of call: it reads a file, reduces it, keeps the
    result on the devices, and replaces an old output."""

    TEXT = """\
datasets: {x: x.npy}
operations:
  total: sum(x)
  y: x * 2 - total
outputs: {y: out/y.npy, total: print}
"""
    OLD = b"the previous output"

    def __init__(self, folder, run_job):
        self.input, self.output = folder / "x.npy", folder / "out" / "y.npy"
        self.output.parent.mkdir()
        self.run_job = run_job

    def fill(self, count):
        x = np.random.default_rng(count).normal(size=count)
        np.save(self.input, x)
        self.total = math.fsum(x)
        self.expected = x * 2 - self.total

    def run(self, *arguments, **settings):
        self.output.write_bytes(self.OLD)
        return self.run_job(self.TEXT, *arguments, **settings)

    def assert_right(self, result):
        assert result.returncode == 0, result.stderr
        assert np.load(self.output).tobytes() == self.expected.tobytes(), "wrong output"
        assert list(self.output.parent.iterdir()) == [self.output]

    def assert_failed(self, result, status):
        assert result.returncode == status, result.stderr
        assert self.output.read_bytes() == self.OLD
        assert list(self.output.parent.iterdir()) == [self.output]


@pytest.fixture
def centring(tmp_path, run_job):
    job = Centring(tmp_path, run_job)
    job.fill(20_011)
    return job
