"""The closing line of `make test` must not hide a failure."""

import os
import subprocess
import sys

import pytest
from standins import ROOT

PASS = "echo '[ RUN      ] a'; echo '[       OK ] a'"
SKIP = "echo '[ RUN      ] b'; echo '[  SKIPPED ] b'; echo '[  SKIPPED ] 1 test(s), listed below:'"
GOOD = "def test_good(): pass"


@pytest.mark.parametrize(
    ("unit", "python", "closing"),
    [
        (f"{PASS}; {SKIP}", GOOD, "2 passed, 0 failed, 1 skipped"),
        (f"{PASS}; echo '[ RUN      ] b'; kill -KILL $$", GOOD, "2 passed, 1 failed"),
        (f"{PASS}; exit 99", "def test_bad(): assert False", "1 passed, 2 failed"),
        ("true", "", "0 passed, 2 failed"),
        (PASS, "import os; os._exit(0)", "1 passed, 1 failed"),
    ],
    ids=["skip", "crash", "leak at exit", "no tests", "pytest vanishes"],
)
def test_closing_line(tmp_path, unit, python, closing):
    program = tmp_path / "unit"
    program.write_text(f"#!/bin/sh\n{unit}\n")
    program.chmod(0o755)
    (tmp_path / "test_python.py").write_text(python)
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/run_tests.py", program, "--", "--noconftest", "."],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stdout.splitlines()[-1] == closing
    assert result.returncode == (0 if " 0 failed" in closing else 1)
