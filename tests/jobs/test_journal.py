"""A command of several runs that is stopped, and given again."""

import json
import os
import shutil
import signal
import struct
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from support.batches import run_all, step, write_folder
from support.runner import wait_while_running
from support.user_kernels import DOUBLE, write_kernel

pytestmark = pytest.mark.unwrapped

LAST = step("b.npy", "c.npy", params={"p": 0})


def open_for_writing(pipe):
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:  # nobody reads it yet
        return None


@contextmanager
def paused(runner, folder, *options):
    """A command that waits between two runs, since its last job file is a pipe. Gives the process
    and the pipe's other end; by then a real file has the pipe's name."""
    last = folder / "9-last.yaml"
    last.unlink(missing_ok=True)
    os.mkfifo(last)
    with runner.started(folder, *options) as process:
        descriptor = wait_while_running(process, lambda: open_for_writing(last))
        last.unlink()
        runner.write(LAST, last)
        with os.fdopen(descriptor, "w") as pipe:
            try:
                yield process, pipe
            finally:
                process.kill()


def kill_between_runs(runner, folder, *options):
    with paused(runner, folder, *options) as (process, _):
        process.kill()
        return [json.loads(line) for line in process.communicate()[0].splitlines()]


def journals(runner):
    return list(runner.folder.glob("logs/.resume/*.batch"))


def kept(result, earlier):
    assert result.returncode == 0, result.stderr
    return [new["id"] == old["id"] for new, old in zip(result.records, earlier, strict=False)]


@pytest.fixture
def night(cpu):
    params = {"p": 0}
    first, second = step("x.npy", "a.npy", params=params), step("a.npy", "b.npy", params=params)
    folder = write_folder(cpu, first=first, second=second)
    np.save(folder / "x.npy", [0.1, -1.0, 2.0**60, np.nan])
    return folder


def test_ended_runs_are_not_redone_until_the_next_night(cpu, night):
    earlier = kill_between_runs(cpu, night)
    (cpu.folder / "link").symlink_to("night")
    result = run_all(cpu, cpu.folder / "link")
    assert result.records[:2] == earlier
    assert result.statuses == ["ok"] * 3
    assert result.stderr.count("not redone") == 1
    assert np.load(night / "c.npy")[:2].tolist() == [0.1 + 1 + 1 + 1, 2]
    assert not journals(cpu)
    assert kept(run_all(cpu, night), earlier) == [False, False]


def test_the_terminal_names_the_earlier_record(cpu, night):
    earlier = kill_between_runs(cpu, night)
    result = cpu.command("run", "night", "--devices", "cpu")
    record = f"logs/{earlier[0]['id']}/run.json"
    assert result.stdout.startswith(f"1-first: ok earlier, not redone\n  record: {record}\n")


def edit(path):
    path.write_text(path.read_text() + "\n")


def rewrite_with_the_same_time(path):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(path.read_bytes())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("pattern", "change", "expected"),
    [
        ("night/x.npy", rewrite_with_the_same_time, [False, False]),
        ("night/2-second.yaml", edit, [True, False]),
        ("night/a.npy", os.unlink, [False, False]),
        ("night/b.npy", lambda path: os.utime(path, (1, 1)), [True, False]),
        ("logs/*second*", shutil.rmtree, [True, False]),
        ("logs/*second*/run.json", lambda path: os.truncate(path, 100), [True, False]),
    ],
)
def test_a_change_redoes_the_runs_that_it_touches(cpu, night, pattern, change, expected):
    earlier = kill_between_runs(cpu, night)
    (path,) = cpu.folder.glob(pattern)
    change(path)
    assert kept(run_all(cpu, night), earlier) == expected


@pytest.mark.slow
def test_a_changed_kernel_is_redone(cpu, night):
    kernel = write_kernel(cpu, "k", *DOUBLE) | {"cuda": "../k.cu", "cpu": "../k.c"}
    job = step("a.npy", "b.npy", kernels={"k": kernel}) | {"operations": {"y": "k(x)"}}
    cpu.write(job, "night/2-second.yaml")
    earlier = kill_between_runs(cpu, night)
    edit(cpu.folder / "k.c")
    assert kept(run_all(cpu, night), earlier) == [True, False]


def test_fresh_forgets_for_good(cpu, night):
    earlier = kill_between_runs(cpu, night)
    again = kill_between_runs(cpu, night, "--fresh")
    assert not {record["id"] for record in earlier} & {record["id"] for record in again}
    assert kept(run_all(cpu, night), again) == [True, True]


def test_a_failed_run_is_tried_again(cpu, night):
    (night / "x.npy").rename(night / "late.npy")
    assert [record["status"] for record in kill_between_runs(cpu, night)] == ["invalid", "skipped"]
    (night / "late.npy").rename(night / "x.npy")
    assert run_all(cpu, night).statuses == ["ok"] * 3


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda data: data[:-1], [True, False]),
        (lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:], [True, False]),
        (lambda data: bytes(len(data)), [False, False]),
        (lambda data: b"something else\n", [False, False]),
    ],
)
def test_a_damaged_journal_is_noticed_and_can_be_added_to(cpu, night, damage, expected):
    earlier = kill_between_runs(cpu, night)
    (journal,) = journals(cpu)
    journal.write_bytes(damage(journal.read_bytes()))
    with paused(cpu, night) as (process, _):
        process.kill()
        output, messages = process.communicate()
    assert "is damaged" in messages
    again = [json.loads(line) for line in output.splitlines()]
    assert [new == old for new, old in zip(again, earlier, strict=True)] == expected
    assert kept(run_all(cpu, night), again) == [True, True]


STAMP = struct.Struct("=20sI")  # what every entry starts with: a fixed text, and the format


def behind_an_entry_of_format(number, entries):
    """The sound entries follow at their usual places, so only the number keeps them from use."""
    text, _ = STAMP.unpack_from(entries[0])
    return b"".join([STAMP.pack(text, number), entries[0][STAMP.size :], *entries])


def without_stamps(entries):
    """Release 0.2.0 wrote none."""
    return b"".join(entry[STAMP.size :] for entry in entries)


@pytest.mark.parametrize(
    ("convert", "notice"),
    [
        (partial(behind_an_entry_of_format, 2), "has format 2, and this program reads format 1"),
        (partial(behind_an_entry_of_format, 0), "has format 0, and this program reads format 1"),
        (without_stamps, "an older version's"),
    ],
    ids=["newer", "older", "unnumbered"],
)
def test_a_journal_of_another_format_is_discarded(cpu, night, convert, notice):
    earlier = kill_between_runs(cpu, night)
    (journal,) = journals(cpu)
    data = journal.read_bytes()
    assert STAMP.unpack_from(data) == (b"gpubatch journal".ljust(20, b"\0"), 1)
    journal.write_bytes(convert([data[: len(data) // 2], data[len(data) // 2 :]]))
    with paused(cpu, night) as (process, _):
        process.kill()
        output, messages = process.communicate()
    (message,) = messages.splitlines()
    assert notice in message
    again = [json.loads(line) for line in output.splitlines()]
    assert [record["status"] for record in again] == ["ok", "ok"]
    assert not {record["id"] for record in earlier} & {record["id"] for record in again}
    result = run_all(cpu, night)
    assert kept(result, again) == [True, True]
    assert "the journal" not in result.stderr


def test_another_commands_journal_is_noticed(cpu, night):
    kill_between_runs(cpu, night, "--set", "p=0")
    (foreign,) = journals(cpu)
    kill_between_runs(cpu, night)
    (own,) = set(journals(cpu)) - {foreign}
    earlier = kill_between_runs(cpu, night, "--set", "p=0")
    foreign.replace(own)
    result = run_all(cpu, night)
    assert kept(result, earlier) == [False, False]
    assert "another command's" in result.stderr


def test_a_journal_that_cannot_be_opened_fails_no_run(cpu, night):
    earlier = kill_between_runs(cpu, night)
    (journal,) = journals(cpu)
    journal.unlink()
    journal.mkdir()
    result = run_all(cpu, night)
    assert kept(result, earlier) == [False, False]
    assert "it will redo its finished runs: cannot open" in result.stderr


def test_two_equal_commands_at_once(cpu, night):
    with paused(cpu, night) as (process, pipe):
        (journal,) = journals(cpu)
        entries = journal.read_bytes()
        second = run_all(cpu, night)
        assert (second.statuses, second.stderr) == (["ok"] * 3, "")
        assert (journals(cpu), journal.read_bytes()) == ([journal], entries)
        pipe.write(json.dumps(LAST))
        pipe.close()
        assert len(process.communicate(timeout=60)[0].splitlines()) == 3
        assert process.returncode == 0
    assert not journals(cpu)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "then", "is_kept"),
    [("off", "auto", False), ("auto", "full", False), ("full", "5%", True)],
)
def test_a_run_that_was_checked_less_is_redone(sim, night, first, then, is_kept):
    earlier = kill_between_runs(sim, night, "--validate", first)
    assert kept(run_all(sim, night, "--validate", then), earlier) == [is_kept] * 2


def test_a_journal_expires(cpu, night):
    kill_between_runs(cpu, night)
    for days, is_kept in [(29, True), (31, False)]:
        then = time.time() - days * 86400
        os.utime(*journals(cpu), (then, then))
        cpu.succeed(step({"values": [1]}, "other.npy"))
        assert bool(list(cpu.folder.glob("logs/.resume/*"))) == is_kept


@pytest.mark.slow
def test_a_mismatch_is_not_retried_by_itself(sim, night):
    sim.gpus = "0"
    sim.environment["GPUSIM_WRONG"] = "0:0"
    earlier = kill_between_runs(sim, night)
    del sim.environment["GPUSIM_WRONG"]
    result = run_all(sim, night)
    assert (result.returncode, result.statuses) == (3, ["mismatch", "skipped", "skipped"])
    assert result.records[0] == earlier[0]
    assert "is not retried; --fresh does so" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_sweep_that_is_stopped_within_a_run(cpu, number):
    """A point's work is the eighth power of its input's length, so the sixth has no end."""
    (cpu.folder / "in").mkdir()
    for i in range(9):
        np.save(cpu.folder / f"in/{i}.npy", np.full(50 if i == 5 else 2, i))
    job = step("$f", "out/${f.stem}.npy", sweep={"f": {"glob": "in/*.npy"}})
    job["operations"] = {"y": "max(arange(len(x) ** 8)) + x"}
    with cpu.started(job, "--threads", 3) as process:
        wait_while_running(process, lambda: len(list(cpu.folder.glob("logs/*/run.json"))) == 6)
        process.send_signal(number)
        earlier = [json.loads(line) for line in process.communicate(timeout=60)[0].splitlines()]
    assert process.returncode == (75 if number == signal.SIGTERM else -number)
    np.save(cpu.folder / "in/5.npy", [5, 5])
    result = run_all(cpu, job)
    assert result.records[:5] == earlier[:5]
    assert [record["results"]["y"] for record in result.records] == [
        [255 + i] * 2 for i in range(9)
    ]
    assert len(list(cpu.folder.glob("logs/*/run.json"))) == 10
    assert not journals(cpu)
