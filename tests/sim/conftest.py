"""Fixtures for the simulator's own tests."""

import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def probe(tmp_path):
    """Runs gpubatch-probe. Keywords set variables: `devices=4` is GPUSIM_DEVICES=4."""
    if not os.environ.get("GPUBATCH_SIM"):
        pytest.skip("the simulator is not built: it needs CUDA's headers")
    program = Path(os.environ["GPUBATCH_SIM"]).with_name("gpubatch-probe")
    report = tmp_path / "report.json"

    def run(*arguments, timeout=120, **settings):
        report.unlink(missing_ok=True)
        variables = {f"GPUSIM_{name.upper()}": str(value) for name, value in settings.items()}
        inherited = {name: text for name, text in os.environ.items() if name != "GPUBATCH_NVRTC"}
        result = subprocess.run(
            [program, *map(str, arguments)],
            env={**inherited, **variables, "GPUSIM_REPORT": str(report)},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        result.lines = result.stdout.splitlines()
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    return run
