"""Job and config files as Windows saves them, or as they are pasted from a page."""

import pytest

JOB = """\
params:
  place: Köln
  cut: 2.5
operations:
  y: cut * 2
outputs:
  y: print
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_saved_on_windows(cpu, encoding):
    for name, text in {"job.yaml": JOB, "machine.yaml": "# für Köln\nlogs: Köln\n"}.items():
        (cpu.folder / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    record = cpu.succeed(cpu.folder / "job.yaml", "--config", "machine.yaml")
    assert (record["params"]["place"], record["results"]["y"]) == ("Köln", 5)
    assert (cpu.folder / "Köln").is_dir()


PASTED = [
    (JOB.replace("  cut", "\tcut"), 3, "not tabs"),
    (JOB.replace("  y: cut", "\xa0\xa0y: cut"), 5, "no-break space"),
    (JOB.replace("place: ", "place:\xa0"), 2, "no-break space"),
    (JOB.replace("cut: ", "cut:\xa0"), 4, "no-break space"),
    (JOB.replace("y: print", "y:\xa0print"), 7, "no-break space"),
    (JOB.replace("2.5", "2.5\xa0"), 3, "no-break space"),
    (JOB.replace("Köln", "“Köln”"), 2, "curly quotes"),
    (f"```yaml\n{JOB}```\n", 1, "Markdown fence"),
    (f"{JOB}```\n", 8, "Markdown fence"),
]


@pytest.mark.parametrize(("text", "line", "cause"), PASTED, ids=range(len(PASTED)))
def test_pasted_marks_are_named(cpu, text, line, cause):
    result = cpu.run(text)
    assert result.returncode == 2
    assert f"job.yaml:{line}:" in result.stderr
    assert cause in result.stderr
