"""Each rule of tools/check_structure.py fails on a small project that breaks it."""

import subprocess
import sys

import pytest
from support.runner import ROOT

TABLE = """# Architecture

| folder | job |
|---|---|
| `src/run` | runs |
| `src/device` | devices |
| `src/plan` | plans |
| `kernels` | arithmetic |

| class | covers |
|---|---|
| `src/other` | is in another table |
"""
SOUND = {
    "docs/architecture.md": TABLE,
    "src/run/run.h": '// Runs.\n#include "device/device.h"\n#include "kernels/add.h"\n',
    "src/run/first.c": "void second(void);\nvoid first(void) { second(); }\n",
    "src/run/ranks/second.c": "void third(void);\nvoid second(void) { third(); second(); }\n",
    "src/run/third.c": "void third(void) {}\n",
    "src/device/device.h": "// Devices.\n#include <stdio.h>\n",
    "src/device/device.c": '#include "device/cuda/driver.h"\n',
    "src/device/cuda/driver.h": "/* The driver. */\n",
    "kernels/add.h": "// Adds.\n",
    **{f"src/plan/{i}.h": "// Plans.\n" for i in range(30)},
    "src/plan/deeper/more.h": "// Counts for its own folder.\n",
}


def run_tool(folder):
    command = [sys.executable, ROOT / "tools" / "check_structure.py", "obj"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def violations(folder, changes):
    for name, text in (SOUND | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        if name.endswith(".c") and name.startswith(("src/run", "src/plan")):
            target = (folder / "obj" / name).with_suffix(".o")
            target.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cc", "-c", folder / name, "-o", target], check=True)
    result = run_tool(folder)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return result.stdout.splitlines()


def test_a_sound_project_passes(tmp_path):
    assert violations(tmp_path, {}) == []


BROKEN = {
    "src/plan/0.h: includes src/run/run.h, but src/run is above src/plan": {
        "src/plan/0.h": '// Plans.\n#include "run/run.h"\n'
    },
    "src/plan/1.h: includes src/run/run.h, but src/run is above src/plan": {
        "src/plan/1.h": '// Plans.\n#  include "../run/run.h"\n'
    },
    "kernels/add.cuh: includes src/plan/0.h, but src/plan is above kernels": {
        "kernels/add.cuh": "// Adds.\n#include <src/plan/0.h>\n"
    },
    "src/run/run.h: includes src/device/device.h, but src/device is above src/run": {
        "docs/architecture.md": TABLE.replace("| `src/run`", "| `src/device` | |\n| `src/run`")
    },
    "src/other/new.c: is in no folder of the table in docs/architecture.md": {
        "src/other/new.c": ""
    },
    "src/run/run.h: includes src/device/cuda/driver.h, which is private to src/device": {
        "src/run/run.h": '// Runs.\n#include "device/cuda/driver.h"\n'
    },
    "src/plan: has 31 files of its own; the limit is 30": {"src/plan/30.h": "// Plans.\n"},
    "src/plan/0.h: does not open with a comment on what it is for": {
        "src/plan/0.h": "#pragma once\n// Plans.\n"
    },
    "src/run: has a call cycle through first.c, ranks/second.c, third.c": {
        "src/run/third.c": "void first(void);\nvoid third(void) { first(); }\n"
    },
    "src/plan: has a call cycle through deeper/a.c, deeper/b.c": {
        "src/plan/deeper/a.c": "void b(void);\nvoid a(void) { b(); }\n",
        "src/plan/deeper/b.c": "void a(void);\nvoid b(void) { a(); }\n",
        "src/plan/deeper/caller.c": "void a(void);\nvoid caller(void) { a(); }\n",
    },
}


@pytest.mark.parametrize("message", BROKEN)
def test_each_rule_can_fail(tmp_path, message):
    assert violations(tmp_path, BROKEN[message]) == [message]


def test_a_missing_object_or_table_is_an_error(tmp_path):
    violations(tmp_path, {})
    (tmp_path / "obj/src/run/third.o").unlink()
    result = run_tool(tmp_path)
    assert result.returncode == 1 and "third.o: cannot list its symbols" in result.stderr
    (tmp_path / "docs/architecture.md").write_text("# Architecture\n")
    result = run_tool(tmp_path)
    assert result.returncode == 1 and "no table has the first column" in result.stderr
