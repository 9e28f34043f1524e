"""The closing line of `make test` and of `.ci/run` must not hide a failure."""

import os
import subprocess
import sys

import pytest
from standins import ROOT

PASS = "echo '[ RUN      ] a'; echo '[       OK ] a'"
SKIP = "echo '[ RUN      ] b'; echo '[  SKIPPED ] b'; echo '[  SKIPPED ] 1 test(s), listed below:'"
GOOD = "def test_good(): pass"


def run_tests(folder, unit, python, *options, **variables):
    program = folder / "unit"
    program.write_text(f"#!/bin/sh\n{unit}\n")
    program.chmod(0o755)
    (folder / "test_python.py").write_text(python)
    plain = {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "",
        "GPUBATCH_REQUIRE_ALL": "",
    }
    return subprocess.run(
        [sys.executable, ROOT / "scripts/run_tests.py", program, "--", *options, "."],
        cwd=folder,
        env={**os.environ, **plain, **variables},
        capture_output=True,
        text=True,
        check=False,
    )


def assert_closing(result, closing):
    assert result.stdout.splitlines()[-1] == closing, result.stdout + result.stderr
    assert result.returncode == (0 if " 0 failed" in closing else 1)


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
    assert_closing(run_tests(tmp_path, unit, python, "--noconftest"), closing)


@pytest.mark.parametrize(
    ("unit", "fixture", "reason"),
    [
        (PASS, "simulator", "the simulator is not built"),
        (PASS, "shared_data", "the public test data is absent"),
        (f"{PASS}; echo no data; {SKIP}", "", "no data"),
    ],
    ids=["simulator", "data", "unit"],
)
def test_what_is_missing_skips_for_a_user_and_fails_in_ci(tmp_path, unit, fixture, reason):
    python = f"def test_it({fixture}): pass"
    missing = {"GPUBATCH_SIM": "", "GPUBATCH_SHARED_DATA": str(tmp_path / "absent")}
    passed = 1 if fixture else 2
    for required, closing in ("", "0 failed, 1 skipped"), ("1", "1 failed"):
        variables = missing | {"GPUBATCH_REQUIRE_ALL": required, "PYTHONPATH": str(ROOT / "tests")}
        result = run_tests(tmp_path, unit, python, "-p", "conftest", "-rs", **variables)
        assert_closing(result, f"{passed} passed, {closing}")
        assert reason in result.stdout


def test_ci_lets_a_test_skip_for_want_of_a_gpu(tmp_path):
    python = "import pytest\ndef test_it(): pytest.skip('needs a GPU: no NVIDIA driver')"
    result = run_tests(tmp_path, PASS, python, "--noconftest", GPUBATCH_REQUIRE_ALL="1")
    assert_closing(result, "1 passed, 0 failed, 1 skipped")


def test_ci_requires_all_tests_in_every_stage_and_adds_them_up(tmp_path):
    make = tmp_path / "make"
    make.write_text(
        """#!/bin/sh
        case "$GPUBATCH_REQUIRE_ALL $*" in
        "1 "*" lint") exit 2 ;;
        "1 "*" test" | "1 "*" test-system") echo "5 passed, 0 failed, 1 skipped" ;;
        "1 "*" test-portable") echo "1 passed, 0 failed" ;;
        "1 "*" sanitize") echo "3 passed, 0 failed"; echo "4 passed, 2 failed"; exit 2 ;;
        esac"""
    )
    make.chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", ROOT / ".ci/run"], env=variables, capture_output=True, text=True
    )
    assert_closing(result, "18 passed, 3 failed, 2 skipped")
