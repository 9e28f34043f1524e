"""The manual says what the program does."""

import re
import subprocess
import sys

import numpy as np
import pytest
import xxhash
from support.runner import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def code_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_reference_is_the_programs_table(program):
    script = ROOT / "tools" / "write_reference.py"
    written = subprocess.run([sys.executable, script, program], capture_output=True, text=True)
    assert written.stdout == (ROOT / "docs" / "reference.md").read_text(), f"run {script}"


def test_readme_shows_the_quick_start():
    assert code_block("README.md", "yaml") == (ROOT / "jobs" / "quickstart.yaml").read_text()


def test_every_option_is_documented(cpu):
    options = set(re.findall(r"^  (--[a-z-]+)", cpu.command("run", "--help").stdout, re.MULTILINE))
    documented = set(re.findall(r"`(--[a-z-]+)", (ROOT / "docs" / "running.md").read_text()))
    assert options - documented == {"--help"}


def test_digest_formula(cpu):
    names = {"xxhash": xxhash}
    exec(code_block("docs/records.md", "python"), names)
    x = np.arange(50_001, dtype=np.float32).reshape(3, -1)
    record = cpu.succeed(cpu.job_for({"y": "x"}, {"x": x}), "--chunk-size", "10000")
    assert record["outputs"]["y"]["digest"] == names["digest"](x)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^)#:]+)[^):]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
