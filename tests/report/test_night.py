"""Which runs `report` shows, what it makes of them, and its table and JSON."""

import json
import os
import re
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from support.logs import HOSTILE, JOB, NIGHT, gpu_fields
from support.runner import ROOT


def notes(night, kind):
    return [note for note in night["notes"] if note["kind"] == kind]


def test_real_runs(sim, logs):
    first = sim.succeed(JOB)
    second = sim.succeed(JOB, "--price-per-hour", "3600")
    bad = sim.run({**JOB, "name": "bad", "expect": ["total < 0"]}).record
    night = logs.night("--since", 1)
    runs = {run["id"]: run for run in night["runs"]}
    assert night["statuses"] == {"ok": 2, "expectation-failed": 1}
    assert runs[bad["id"]]["error"] == bad["error"]
    assert runs[second["id"]]["compared_with"] == first["id"]
    assert runs[second["id"]]["results"] == "same"
    assert runs[second["id"]]["bound_by"] == second["bound_by"]
    assert (night["validated"], night["cost"]) == (1, second["cost"]["amount"])
    assert [device["uuid"] for device in night["devices"]] == [w["uuid"] for w in first["workers"]]


def test_the_kept_record_of_format_1_opens(logs):
    record = json.loads((ROOT / "tests" / "fixtures" / "format-1" / "run.json").read_text())
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", logs.folder / "format-1")
    (run,) = logs.night("--html", "page.html")["runs"]
    for key in ("job", "status", "params", "started", "seconds"):
        assert run[key] == record[key]
    page = (logs.runner.folder / "page.html").read_text()
    assert all(output["digest"] in page for output in record["outputs"].values())


def test_table(logs):
    logs.add("good", seconds=125, bound_by="read", **gpu_fields(6, 2, checked=2))
    failed = logs.add("bad", "failed", seconds=1)
    text = logs.report().stdout
    assert text.startswith("Night of Sat 1 Mar to Sun 2 Mar 2025: 1 of 2 runs needs attention\n")
    assert f"  failed: bad (cut=3)\n    why bad is failed\n    run {failed}\n" in text
    assert "status  job   start  time        validated  bound by  results  params\n" in text
    assert "ok      good  02:00  2 min 05 s  25%        read      first    cut=3\n" in text


def test_a_night_runs_from_local_noon_to_noon(logs):
    noon = NIGHT.replace(hour=12) - timedelta(days=1)
    before = logs.add(at=noon - timedelta(seconds=5), seconds=1)
    ends_after_noon = logs.add(at=noon - timedelta(hours=30), seconds=31 * 3600)
    morning = logs.add(at=NIGHT, seconds=1)
    assert set(logs.runs()) == {ends_after_noon, morning}
    assert set(logs.runs("--night", "2025-02-28")) == {before}
    assert set(logs.runs(zone="EAST-11")) == {morning}


def test_summer_time_shortens_a_night(logs):
    night = logs.night("--night", "2025-03-29", zone="CET-1CEST,M3.5.0,M10.5.0/3")
    assert (night["from"], night["until"]) == ("2025-03-29T11:00:00Z", "2025-03-30T10:00:00Z")


def test_since_counts_from_now(logs):
    now = datetime.now(UTC)
    old, new = (logs.add(at=now - timedelta(hours=hours)) for hours in (5, 1))
    assert list(logs.runs("--since", 2)) == [new]
    assert list(logs.runs("--since", 6)) == [old, new]
    assert not notes(logs.night(), "idle")


def test_a_record_from_the_future_hides_nothing(logs):
    real = logs.add()
    logs.add(at=datetime.now(UTC) + timedelta(days=900))
    assert list(logs.runs()) == [real]


def test_silence_and_absent_jobs_are_noted(logs):
    gone = logs.add("gone", nights_ago=1)
    logs.add("daily", nights_ago=1)
    last = logs.add("daily")
    night = logs.night()
    assert [(n["kind"], n["id"]) for n in night["notes"]] == [("idle", last), ("absent", gone)]


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ([], 4),
        (["ok"], 0),
        (["ok", "interrupted"], 75),
        (["interrupted", "expectation-failed"], 1),
        (["expectation-failed", "invalid"], 2),
        (["invalid", "skipped"], 4),
        (["failed", "mismatch"], 3),
    ],
)
def test_exit_status(logs, statuses, expected):
    for index, status in enumerate(statuses):
        logs.add(f"job{index}", status)
    logs.report(status=0)
    logs.report("--strict", status=expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--logs", "nowhere"], "cannot open the log folder nowhere"),
        (["--night", "2025-02-30"], "--night takes a date"),
        (["--night", "yesterday"], "--night takes a date"),
        (["--night", "2025-02-03", "--since", "3"], "exclude each other"),
    ],
)
def test_bad_usage(logs, options, message):
    assert message in logs.report(*options, status=2).stderr


def test_a_file_that_cannot_be_written_stops_no_other(logs):
    logs.add()
    result = logs.report("--html", "logs", "--junit", "new/junit.xml", status=4)
    assert "cannot write logs" in result.stderr
    assert "The run ended well" in result.stdout
    assert (logs.runner.folder / "new" / "junit.xml").exists()


def test_a_link_is_written_through(logs):
    link = logs.runner.folder / "link.html"
    link.symlink_to("page.html")
    logs.report("--html", link)
    assert link.is_symlink() and "No runs" in (logs.runner.folder / "page.html").read_text()


def test_an_interruption_alarms_until_a_later_run_takes_over(logs):
    stopped = logs.add("a", "interrupted", **gpu_fields(4, checked=4))
    resumed = logs.add("a", resumed_chunks=4, **gpu_fields(10, checked=5))
    night = logs.night("--strict")
    assert night["statuses"] == {"redone": 1, "ok": 1}
    assert night["validated"] == 0.5
    assert notes(night, "resumed")[0]["text"] == "4 chunks came from a checkpoint"
    assert logs.runs()[stopped]["followed_by"] == resumed

    again = logs.add("a", "interrupted")
    logs.add("a", params={"cut": 4})
    logs.add("a", job_file="/another/a.yaml")
    assert logs.runs()[again]["status"] == "interrupted"


@pytest.mark.unwrapped
def test_a_real_kill_and_its_second_attempt(cpu, logs):
    job = {
        "datasets": {"x": {"path": "x.raw", "dtype": "uint8"}},
        "operations": {"total": "sum(sin(float64(x)))"},
        "outputs": {"total": "print"},
    }
    # A sparse file that takes minutes keeps the first attempt going until it is killed.
    with open(cpu.folder / "x.raw", "wb") as data:
        data.truncate(2**38)
    with cpu.started(job, "--threads", 1) as process:
        while not list(logs.folder.glob("[0-9]*/run.json")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
    assert logs.night("--since", 1, "--strict", status=75)["statuses"] == {"interrupted": 1}
    os.truncate(cpu.folder / "x.raw", 8)
    cpu.succeed(job)
    assert logs.night("--since", 1, "--strict")["statuses"] == {"redone": 1, "ok": 1}


def test_a_run_killed_in_an_earlier_night_is_not_forgotten(logs):
    logs.add("ancient", "interrupted", nights_ago=9)
    killed = logs.add("long", "interrupted", nights_ago=2)
    logs.add("resumed", "interrupted", nights_ago=2)
    logs.add("resumed")
    assert [note["id"] for note in notes(logs.night(), "unfinished")] == [killed]


def test_a_mismatch_stays_though_a_later_run_is_ok(logs):
    logs.add("a", "mismatch")
    logs.add("a")
    assert "a later run, at 2025-03-02 02:00, ended ok" in logs.report("--strict", status=3).stdout


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "job, params and inputs look the same"),
        ({"inputs": [{"path": "x", "size": 1}]}, "an input changed"),
        ({"job_text": "other"}, "the job was edited"),
        ({"versions": {"gpubatch": "9"}}, "only gpubatch's version changed"),
    ],
)
def test_changed_digests(logs, fields, reason):
    before = logs.add(nights_ago=3, results={"a": 1, "b": 2})
    logs.add(status="failed", nights_ago=1)
    logs.add(nights_ago=1, params={"cut": 4}, results={"a": 1, "b": 3})
    twice = [logs.add(results={"a": 1, "b": 3}, **fields) for _ in range(2)]
    night = logs.night()
    assert [(run["results"], run["compared_with"]) for run in night["runs"]] == [
        ("changed", before)
    ] * 2
    assert [note["id"] for note in notes(night, "changed")] == twice
    assert notes(night, "changed")[0]["text"] == f"b differs from 2025-02-27 02:00; {reason}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("2025-02-28", "2025-03-01", "new-date"),
        (20250228, 20250301, "new-date"),
        ("data/2025/02/28/a.npy", "data/2025/03/01/a.npy", "new-date"),
        ("2025-02-28-a", "2025-03-01-b", "first"),
        (20251301, 20251302, "first"),
        (120250228, 120250301, "first"),
    ],
)
def test_a_date_param_continues_a_series(logs, before, after, expected):
    logs.add(nights_ago=1, params={"night": before, "cut": 1}, results={"a": 1})
    run = logs.add(params={"cut": 1, "night": after}, results={"a": 2})
    assert logs.runs()[run]["results"] == expected


def test_devices_cost_and_energy(logs):
    drop = {"device": "1", "uuid": "GPU-1", "cause": "it hung"}
    logs.add("a", cost={"amount": 1.5}, energy_joules=3600, dropped=[drop], **gpu_fields(5, 1))
    renumbered = gpu_fields(2)
    renumbered["workers"][0]["uuid"] = "GPU-1"
    logs.add("b", cost={"amount": 0.25}, energy_joules=None, **renumbered)
    night = logs.night()
    shares = [(d["uuid"], d["share"], d["drops"]) for d in night["devices"]]
    assert shares == [("GPU-0", 5 / 8, 0), ("GPU-1", 3 / 8, 1)]
    assert (night["cost"], night["energy_joules"], night["validated"]) == (1.75, 3600, 2 / 8)
    assert notes(night, "dropped")[0]["text"] == "GPU 1 was dropped: it hung"
    assert "; 25% validated; cost 1.75; 1.0 Wh\n" in logs.report().stdout


@pytest.mark.slow
def test_a_real_drop_is_noted_once_and_so_is_the_resume(sim, logs):
    job = {**JOB, "datasets": {"x": {"generate": "arange", "shape": [20_000]}}}
    job["outputs"] = {"total": "print"}
    files = [sim.write(job, f"{name}.yaml") for name in "abc"]
    options = ["--devices", "0,1", "--chunk-size", "4KiB", "--checkpoint", 0]
    fault = {"GPUSIM_LOSE": "1:20", "GPUSIM_PACED": "1"}
    result = sim.command("run", *files, *options, environment=fault)
    assert result.returncode == 0 and "resumed from a checkpoint" in result.stderr
    night = logs.night("--since", 1)
    assert [(n["kind"], n["more"]) for n in night["notes"]] == [("dropped", 2), ("resumed", 0)]
    assert {note["id"] for note in night["notes"]} == {night["runs"][0]["id"]}
    assert re.match(r"GPU 1 was dropped: cuda\w+ failed", night["notes"][0]["text"])


def test_each_dropped_gpu_has_its_note(logs):
    first, second, elsewhere = (
        {"device": device, "uuid": uuid, "cause": "it hung"}
        for device, uuid in (("1", "A"), ("2", "B"), ("1", "C"))
    )
    lists = [first], [first, second], [first, second], [elsewhere]
    runs = [logs.add(f"job{i}", dropped=drops) for i, drops in enumerate(lists)]
    assert [(n["id"], n["text"][:5], n["more"]) for n in notes(logs.night(), "dropped")] == [
        (runs[0], "GPU 1", 2),
        (runs[1], "GPU 2", 1),
        (runs[3], "GPU 1", 0),
    ]
    assert "GPU 1 was dropped: it hung (and 2 more runs)\n" in logs.report().stdout


def test_a_cause_comes_once_and_before_the_skips_that_follow(logs):
    bad = [logs.add("a", "invalid") for _ in range(3)]
    skipped = [logs.add("b", "skipped") for _ in range(3)]
    other = logs.add("a", "invalid", error="another cause")
    logs.add("b", "skipped", nights_ago=-1)
    text = logs.report("--night", "2025-03-01").stdout
    assert re.findall(r"^    run (.*)", text, re.M) == [bad[2], other, skipped[2]]
    assert text.count("and 2 more with this status") == 2
    text = logs.report("--night", "2025-03-01", "--all").stdout
    assert re.findall(r"^    run (.*)", text, re.M) == [*bad, other, *skipped]


def test_the_table_has_params_as_written_and_ranks(cpu, logs):
    cpu.succeed(JOB, "--set", "cut=3e8")
    assert " cut=3e8\n" in logs.report("--since", 1).stdout
    logs.add(ranks=4)
    assert " cut=3 (4 ranks)\n" in logs.report("--night", "2025-03-01").stdout


def test_damaged_records_are_listed_and_stop_nothing(logs, real_record):
    def changed(**fields):
        return json.dumps({**real_record, **fields}).encode()

    causes = {
        None: "the folder has no run.json",
        b"": "run.json is empty",
        changed()[:200]: "ends early, at byte 200",
        changed() + b"}": "is not JSON",
        b"\xff\x00": "is not JSON",
        b"[" * 1000: "is not JSON",
        b"[1]": "is not a run record",
        changed(format=2): "format 2, which needs a newer gpubatch",
        changed(job=None): "it has no 'job'",
        changed(status="fine"): "unknown status 'fine'",
        changed(started="soon"): "'started' in run.json is not a time",
        changed(seconds=-1): "'seconds' in run.json is out of range",
        changed(workers=[3]): "an item of 'workers' in run.json is not an object",
        changed(params={"a": [1]}): "the param 'a'",
        changed(results={"scaled": [1, 2]}): "the result 'scaled'",
        changed(outputs={"a": {"shape": [2**62, 2**62]}}): "'shape' in run.json is out of range",
    }
    expected = {logs.add_damaged(content): cause for content, cause in causes.items()}
    pipe = logs.add_damaged(None)
    os.mkfifo(logs.folder / pipe / "run.json")
    expected[pipe] = "not a plain file"
    old = logs.add_damaged(b"", nights_ago=9)
    good = logs.add()
    (logs.folder / ".resume").mkdir()
    (logs.folder / "cron.log").write_text("not a run")

    runs = logs.runs("--html", "page.html", "--junit", "junit.xml")
    assert runs.pop(good)["status"] == "ok"
    assert set(runs) == set(expected)
    for name, cause in expected.items():
        assert runs[name]["status"] == "damaged" and cause in runs[name]["error"]
    text = logs.report("--strict", status=4).stdout
    assert all(f"damaged: {name}" in text for name in [*expected, old])


def places(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


def test_no_value_in_any_field_stops_the_report(logs):
    extra = {"dropped": [{"device": "0", "uuid": "u", "cause": "c"}], "notices": ["n"]}
    extra |= {"sweep": ["cut"], "cost": {"amount": 1}, **gpu_fields(1)}
    record = json.loads(json.dumps({**logs.template, **extra, "started": f"{NIGHT:%FT%TZ}"}))
    for parent, key in places(record):
        kept = parent[key]
        for parent[key] in (None, "text", -1, 1e308, [], [[]], {}, True):
            logs.add_damaged(json.dumps(record).encode())
        parent[key] = kept
    night = logs.night("--all", "--html", "page.html", "--junit", "junit.xml")
    assert len(night["runs"]) == logs.count
    assert set(night["statuses"]) == {"ok", "damaged"}


def test_names_stay_text(logs):
    name = HOSTILE + "\x1b[2J\r\n\x9b\u202e"
    run = logs.add(name, "failed", params={"p": name}, notices=[name], bound_by=name)
    os.mkdir(os.fsencode(logs.folder) + b"/\xff\x1b[31m")
    text = logs.report().stdout
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ufffd]", text)
    assert HOSTILE + r"\u001b[2J\r\n\u009b\u202e" in text and r"\xff\u001b[31m" in text
    assert (logs.runs()[run]["job"], logs.runs()[run]["params"]) == (name, {"p": name})


@pytest.mark.threads
def test_many_runs_fold_into_one_row(logs):
    for point in range(600):
        logs.add(status="failed" if point % 100 == 0 else "ok", params={"i": point}, sweep=["i"])
    text = logs.report().stdout
    assert "600 runs: 594 ok, 6 failed" in text and "and 3 more with this status" in text
    assert len(text.splitlines()) < 30
    assert len(re.findall(r"^(ok|failed) .* i=\d+$", logs.report("--all").stdout, re.M)) == 600


@pytest.mark.slow
def test_the_largest_sweep_and_a_year_of_nights_stay_short(logs):
    logs.template = {"format": 1}
    for nights_ago in range(400, -1, -1):
        logs.add("daily", nights_ago=nights_ago, results={"level": nights_ago % 17})
    for point in range(10_000):
        params = {"a": point % 100, "b": point // 100}
        logs.add("grid", params=params, sweep=["a", "b"], results={"y": point * 7 % 1000})
    text = logs.report("--html", "page.html").stdout
    assert "All 10001 runs ended well" in text and len(text.splitlines()) < 20
    page = (logs.runner.folder / "page.html").read_text()
    assert len(page) < 100_000
    assert "366 runs, between 0 and 16" in page and "Older ones not read: 34." in page


@pytest.mark.slow
def test_each_allocation_may_fail(sim, logs):
    logs.template = {"format": 1, **gpu_fields(1)}
    logs.add("a", nights_ago=1, results={"y": [1, 2, 3, 4, 5]})
    logs.add("a", results={"y": [1, 2, 3, 4, 6]})
    for point in range(2):
        logs.add("b", params={"i": point}, sweep=["i"])
    command = ["report", "--night", "2025-03-01", "--html", "page.html", "--junit", "junit.xml"]
    whole = sim.command(*command, environment={"TZ": "UTC", "GPUSIM_REPORT": "counts.json"})
    count = json.loads((sim.folder / "counts.json").read_text())["allocations"]
    assert whole.returncode == 0 and count > 50
    for failing in range(1, count + 1):
        variables = {"TZ": "UTC", "GPUSIM_FAIL_ALLOCATION": str(failing)}
        result = sim.command(*command, environment=variables)
        assert result.returncode == 4 and "memory" in result.stderr, failing


def test_every_option_is_documented(cpu):
    options = re.findall(r"^  (--[a-z-]+)", cpu.command("report", "--help").stdout, re.MULTILINE)
    manual = (ROOT / "docs" / "report.md").read_text()
    assert [option for option in options if f"`{option}" not in manual] == ["--help"]
