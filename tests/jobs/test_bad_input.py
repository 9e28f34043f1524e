"""A bad job ends with status 2, names its place and cause, and touches no output."""

import re

import numpy as np
import pytest

JOB = """\
params:
  n: 4
datasets:
  table: table.npy
  noise: {generate: normal, shape: [n], seed: 1}
operations:
  scaled: table * noise
outputs:
  scaled: old.npy
"""
DATASET = "{generate: normal, shape: [n], seed: 1}"
STEP = "table * noise"

# A part of the job, what replaces it, and the message from the line number on.
MISTAKES = [
    ("outputs:", "output:", r"8:1: .*'outputs'"),
    ("  n: 4", "  n: 4\n  n: 5", r"3:3: .*'n'"),
    ("params:", "version: 2\nparams:", r"1:10: .*version"),
    ("params:", "validate: ful\nparams:", r"1:11: .*full"),
    ("  n: 4", "  n: [4]", r"2:6: "),
    ("  n: 4", "  n: 4\n  table: 1", r"5:3: .*'table'"),
    ("  n: 4", "\tn: 4", r"2:1: "),
    ("normal", "norml", r"5:21: .*'normal'"),
    ("seed", "sead", r"5:41: .*'seed'"),
    (", seed: 1", "", r"5:3: .*'seed'"),
    ("seed: 1", "seed: -1", r"5:47: .*seed"),
    ("seed: 1", "seed: 1, dtype: flaot32", r"5:57: .*'float32'"),
    ("[n]", "[-n]", r"5:37: .*negative"),
    ("[n]", "[2.5]", r"5:37: .*integer"),
    ("[n]", "[n + 1]", r"7:17: .*\(3, 4\) and \(5,\)"),
    ("[n]", "[1, 1, 1, 1, 1, 1, 1, 1, n]", r"5:\d+: .*8"),
    ("[n]", "[2 ** 24, 2 ** 24, 2]", r"5:\d+: .*2\^48"),
    (DATASET, "{values: [[1, 2], [3]]}", r"5:\d+: "),
    (DATASET, "{values: [256], dtype: uint8}", r"5:20: .*uint8"),
    ("table.npy", "tabel.npy", r"4:10: .*tabel.npy"),
    ("table.npy", "truncated.npy", r"4:10: .*truncated.npy"),
    ("table.npy", "empty.npy", r"4:10: .*empty.npy"),
    ("table.npy", "$HOME/table.npy", r"4:10: .*HOME"),
    ("table.npy", ".", r"4:10: "),
    (STEP, "tabel * noise", r"7:11: .*'table'"),
    (STEP, "table * sqr(noise)", r"7:19: .*'sqrt'"),
    (STEP, "sum(table, axsi=0)", r"7:22: .*'axis'"),
    (STEP, "sum(table, axis=2)", r"7:\d+: .*axis"),
    (STEP, "table[3]", r"7:16: index 3"),
    (STEP, "table[::0]", r"7:\d+: .*step"),
    (STEP, "table & noise", r"7:17: .*float64"),
    (STEP, "uint8(table) + 300", r"7:\d+: .*300.*uint8"),
    (STEP, "(table * noise", r"7:\d+: .*\("),
    (STEP, "scaled + 1", r"7:\d+: .*scaled"),
    (STEP, "table[1: 2]", r"7:\d+: .*[Qq]uote"),
    (STEP, "(" * 101 + "table" + ")" * 101, r"7:\d+: .*100"),
    (STEP, "[" * 33 + "]" * 33, r"7:\d+: .*32"),
    ("scaled: old", "scalde: old", r"9:3: .*'scaled'"),
    ("old.npy", "old.npy\n  noise: ./old.npy", r"10:10: .*old.npy"),
    ("old.npy", "table.npy", r"9:11: .*input"),
    ("old.npy", "old.npy\nexpect: [scald > 0]", r"10:10: .*'scaled'"),
]


@pytest.fixture
def files(cpu):
    np.save(cpu.folder / "table.npy", np.ones((3, 4)))
    table = (cpu.folder / "table.npy").read_bytes()
    files = {"table.npy": table, "truncated.npy": table[:-1], "empty.npy": b"", "old.npy": b"old"}
    for name, content in files.items():
        (cpu.folder / name).write_bytes(content)
    return files


def assert_refused(cpu, files, job, message):
    result = cpu.run(job)
    assert (result.returncode, result.record["status"]) == (2, "invalid"), result.stderr
    assert re.match(f"job.yaml:{message}", result.stderr), result.stderr
    left = {path.name: path.read_bytes() for path in cpu.folder.glob("*.*") if path.stem != "job"}
    assert left == files
    return result.stderr


def test_the_job_without_a_mistake_runs(cpu, files):
    assert cpu.succeed(JOB)["outputs"]["scaled"]["shape"] == [3, 4]


@pytest.mark.parametrize("part, wrong, message", MISTAKES, ids=[row[1][:30] for row in MISTAKES])
def test_mistake(cpu, files, part, wrong, message):
    told = assert_refused(cpu, files, JOB.replace(part, wrong), message)
    checked = cpu.command("check", "job.yaml", "--devices", "cpu")
    assert (checked.returncode, checked.stderr) == (2, told)


def test_a_job_file_past_its_size_limit(cpu, files):
    result = cpu.run(JOB + "#" * 2**20)
    assert result.returncode == 2
    assert re.search("job.yaml.*1(.00)? MiB", result.stderr)


def test_aliases_count_towards_the_size_limit(cpu, files):
    levels = [f"  v{at}: {{values: &a{at} [{f'*a{at - 1}, ' * 9}]}}\n" for at in range(1, 12)]
    job = JOB.replace("datasets:\n", "".join(["datasets:\n  v0: {values: &a0 [1]}\n", *levels]))
    assert_refused(cpu, files, job, r"\d+:\d+: .*1 MiB")


def test_print_takes_10000_elements(cpu, files):
    job = "operations: {y: arange(%d)}\noutputs: {y: print}"
    assert cpu.succeed(job % 10_000)["results"] == {"y": list(range(10_000))}
    assert_refused(cpu, files, job % 10_001, r"2:\d+: .*10,?000")


def chain(steps, link):
    # Last step first, which is the deepest order to resolve.
    lines = [f"  s{at}: {link.replace('S', f's{at - 1}')}\n" for at in range(steps, 0, -1)]
    start = "datasets: {s0: {generate: arange, shape: [5]}}\noperations:\n"
    return "".join([start, *lines, f"outputs: {{s{steps}: print}}"])


@pytest.mark.parametrize("link", ["S + 1", pytest.param("S[::-1] + 1", marks=pytest.mark.slow)])
def test_a_chain_of_10000_steps_runs(cpu, link):
    assert cpu.succeed(chain(10_000, link))["results"] == {"s10000": list(range(10_000, 10_005))}


def test_a_chain_of_1000_passes_runs(cpu):
    record = cpu.succeed(chain(1000, "max(S) + 1"))
    assert record["results"] == {"s1000": 1004}
    assert record["passes"] >= 1000


@pytest.mark.slow
def test_a_chain_of_10000_steps_runs_on_a_gpu(cuda):
    assert cuda.succeed(chain(10_000, "S + 1"))["results"]["s10000"][-1] == 10_004


def test_a_longer_chain_is_refused(cpu, files):
    assert_refused(cpu, files, chain(10_001, "S + 1"), r"\d+:\d+: .*10,?000")
