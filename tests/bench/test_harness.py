"""The benchmarks' harness, at a tiny scale and with the GPUs hidden."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from bench import budgets
from bench.data import save_normal
from bench.model import Contestant, Site, faster
from bench.results import judge, summarise
from bench.sampling import Row, take_samples
from bench.workloads import TARGETS
from support.runner import ROOT

pytestmark = pytest.mark.slow
SCALE = 1e-5
# Runs the program, and reports totals that are a millionth too large.
LIAR = """\
#!{python}
import json, subprocess, sys
record = json.loads(subprocess.check_output([{program!r}, *sys.argv[1:]]))
if "results" in record:
    record["results"]["total"] *= 1 + 1e-6
print(json.dumps(record))
"""


def bench(program, folder, *arguments):
    """The process, and the measurements that it saved."""
    options = ["--scale", str(SCALE), "--folder", folder, "--json", folder / "bench.json"]
    variables = {"GPUBATCH": str(program), "CUDA_VISIBLE_DEVICES": "", "GPUBATCH_MPI": "/absent"}
    result = subprocess.run(
        [sys.executable, "-m", "bench.run", *options, *arguments],
        env={**os.environ, **variables, "PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    return result, json.loads((folder / "bench.json").read_text())


def publish(*arguments):
    command = [sys.executable, ROOT / "tools" / "write_performance.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_target_row_runs(program, tmp_path):
    result, saved = bench(program, tmp_path, "--repeats", "1", "--peers", "numpy,cupy")
    assert result.returncode == 0, result.stdout + result.stderr
    assert saved["complete"]
    assert list(saved["rows"]) == list(TARGETS)
    for row in saved["rows"].values():
        assert any(entry["status"] == "ok" for entry in row["contestants"].values())
        assert row["title"] in result.stdout
    assert saved["rows"]["ranks"]["contestants"]["gpubatch, 8 ranks"]["status"] == "absent"
    assert saved["rows"]["welch"]["contestants"]["CuPy loop"]["status"] == "absent"
    assert saved["rows"]["welch"]["targets"][0]["met"] is None
    row = saved["rows"]["cpu-path"]
    [ours], [theirs] = (row["contestants"][n]["samples"] for n in ("gpubatch, 1 thread", "NumPy"))
    assert row["targets"][0]["figure"] == theirs["seconds"] / ours["seconds"]
    assert os.listdir(tmp_path) == ["bench.json"]

    table = publish(tmp_path / "bench.json", "--chart", tmp_path / "chart.svg").stdout
    assert all(row["title"] in table for row in saved["rows"].values())
    assert row["targets"][0]["shown"] in table
    assert "NumPy in blocks" in "".join(
        ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    )


def table_rows(text):
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]


def test_formats_and_pipelines_get_their_own_tables(program, tmp_path):
    arguments = ["small-files=100", "events", "--repeats", "1", "--peers", "numpy"]
    result, saved = bench(program, tmp_path, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    rows = table_rows(publish(tmp_path / "bench.json").stdout)
    ours, _, peer = saved["rows"]["small-files"]["contestants"].values()
    times, peaks = (row[1:] for row in rows if row[0] == "10 .npy files of 4 KiB")
    assert float(times[0]) == pytest.approx(ours["samples"][0]["seconds"], rel=0.01)
    assert times[1:] == ["absent", f"numpy {peer['samples'][0]['seconds']:#.3g}"]
    assert peaks == [f"{ours['first']['host_mib']:.0f}, {ours['host_mib']:.0f}", "absent"]
    [sample] = saved["rows"]["events"]["contestants"]["gpubatch"]["samples"]
    assert rows[-1][2:4] == [f"{sample['host_mib']:.0f}", sample["record"]["bound_by"]]


def test_the_table_of_budgets(tmp_path, monkeypatch):
    """The GPU's figures are made up here: this follows them from the measurement to the table."""
    machine = {"gpus": [{"uuid": "u", "name": "Card"}], "cpu": {"name": "Chip", "cores": 2}}
    peaks = iter([(100, 500), (110, 520), (130, 540), (150, 560), (170, 800)])
    monkeypatch.setattr(budgets, "capture", lambda _: machine | {"versions": {"gpubatch": "9"}})
    monkeypatch.setattr(budgets, "save_normal", lambda *_: None)
    monkeypatch.setattr(budgets, "peaks_in_mib", lambda *_, **__: np.array(next(peaks), float))
    monkeypatch.setattr(
        budgets, "median_seconds", lambda words: 2 if words[2].stem == "large" else 1
    )
    monkeypatch.setattr(sys, "argv", ["budgets", "--json", str(tmp_path / "budgets.json")])
    with pytest.raises(SystemExit, match="A budget or the growth limit was passed"):
        budgets.main()
    text = publish(tmp_path / "budgets.json").stdout
    assert "100 MiB on the host and 500 MiB on the GPU" in text
    assert ["exact median", "30", "40", "1.000", "2.000"] in table_rows(text)


def test_a_wrong_answer_gets_no_time(program, tmp_path):
    liar = tmp_path / "liar"
    liar.write_text(LIAR.format(python=sys.executable, program=str(program)))
    liar.chmod(0o755)
    result, saved = bench(liar, tmp_path, "sum-of-squares", "--no-peers")
    assert result.returncode == 1
    assert "Failed or wrong: sum-of-squares: gpubatch" in result.stderr
    row = saved["rows"]["sum-of-squares"]
    assert row["contestants"]["gpubatch"]["status"] == "wrong"
    assert row["contestants"]["gpubatch"]["samples"] == []
    assert {target["met"] for target in row["targets"]} == {None}
    assert "wrong" in publish(tmp_path / "bench.json").stdout


def spoiled(answer):
    if isinstance(answer, dict):
        return {name: spoiled(value) for name, value in answer.items()}
    values = np.array(answer)
    return values * 1.01 if values.dtype.kind == "f" else values - 1


@pytest.mark.parametrize("name", [name for name in TARGETS if name != "ranks"])
def test_each_row_notices_a_wrong_answer(name, tmp_path):
    workload = TARGETS[name](Site(tmp_path, tmp_path / "shared", has_gpu=False), tmp_path, SCALE)
    save_normal(tmp_path / "shared", 2**22)
    workload.prepare()
    right = workload.answer
    workload.answer = lambda record: spoiled(right(record))
    with pytest.raises(AssertionError):
        workload.gpubatch().run()


class Scripted:
    """A workload whose one contestant takes the given times, and is wrong when they run out."""

    least_repeats = 3

    def __init__(self, role, times):
        self.role, self.times = role, list(times)

    def run(self):
        assert self.times
        return {"seconds": self.times.pop(0)}

    def all_contestants(self):
        return [Contestant("it", self.role, self.run)]

    def discard_outputs(self):
        pass


@pytest.mark.parametrize(
    ("role", "times", "kept"),
    [
        ("gpubatch", [9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("gpubatch", [9, 5, 6, 7, 8], [5, 6, 7]),
        ("peer", [9, 5, 6], [5]),
        ("peer", [9, 0.1, 0.2], []),
    ],
)
def test_which_samples_count(role, times, kept):
    workload, entries = Scripted(role, times), []
    row = Row("row", workload, workload, repeats=5, allowance=3, peers=[None])
    take_samples(row, None, lambda _, entry: entries.append(entry))
    assert [sample["seconds"] for sample in entries[-1]["samples"]] == kept


@pytest.mark.parametrize(("wanted", "met"), [(3, True), (3.1, False)])
def test_targets_are_judged_by_medians(wanted, met):
    times = {"gpubatch": [1, 2, 30], "peer": [6]}
    entries = {
        name: summarise({"samples": [{"seconds": each} for each in times[name]]}) for name in times
    }
    verdict = judge(faster(wanted, "peer"), entries)
    assert (verdict["figure"], verdict["met"]) == (3, met)
