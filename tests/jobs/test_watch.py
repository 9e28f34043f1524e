"""Progress on a terminal and in a log, and energy."""

import json
import re
import signal
import subprocess
import time
import unicodedata

import pytest
from support.runner import ROOT, wait_while_running
from support.terminal import Terminal

ENDLESS = {
    "name": "endless",
    "datasets": {"x": {"generate": "bits", "shape": [2**46], "seed": 1}},
    "operations": {"top": "max(x)"},
    "outputs": {"top": "print"},
}
SHORT = {"name": "short", "operations": {"y": "sum(arange(10))"}, "outputs": {"y": "print"}}
GENTLY = ("--threads", 1, "--chunk-size", "64KiB", "--validate", "off", "--checkpoint", 9999)
FIGURES = r"pass 1/1, 0%, [\d.]+( [kMGT])? rows/s, (\d+ days|[\d:]+) left"


@pytest.fixture(scope="module")
def standins(tmp_path_factory):
    """The variables that load a fast clock and an NVML."""
    folder = tmp_path_factory.mktemp("standins")
    libraries = {
        "fast_clock.c": "clock.so",
        "stopped_clock.c": "stopped_clock.so",
        "nvml.c": "libnvidia-ml.so.1",
    }
    for source, name in libraries.items():
        command = ["cc", "-shared", "-fPIC", ROOT / "tests/support" / source, "-o", folder / name]
        subprocess.run(command, check=True)
    return {"LD_PRELOAD": str(folder / "clock.so"), "LD_LIBRARY_PATH": str(folder)}


def stopped_at(standins, milliseconds):
    """The variables that load an NVML, and a clock that stops so long after the process starts."""
    clock = f"{standins['LD_LIBRARY_PATH']}/stopped_clock.so"
    return standins | {"LD_PRELOAD": clock, "CLOCK_STOPS_AT": str(milliseconds)}


def linger(runner, process, seconds):
    """Lets a run go on for so long after it has begun, and then kills it."""
    wait_while_running(process, lambda: list(runner.folder.glob("logs/*/run.json")))
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(seconds)
    process.kill()


def interrupt_on_terminal(runner, job, columns, until, **variables):
    runner.environment |= {"TERM": "xterm", "NO_COLOR": "", **variables}
    with Terminal(columns) as terminal:
        with runner.started(job, *GENTLY, stdout=terminal.end, stderr=terminal.end) as process:
            terminal.close_end()
            terminal.read(until)
            process.send_signal(signal.SIGINT)
            terminal.read()
            assert process.wait() == 75
        return terminal


@pytest.mark.threads
def test_the_bar_is_gone_before_the_results(cpu):
    terminal = interrupt_on_terminal(cpu, ENDLESS, 90, FIGURES)
    bars = [piece for piece in terminal.drawn() if re.search(FIGURES, piece)]
    assert bars
    assert all(re.fullmatch(rf"endless \[ +\] {FIGURES}", bar) and len(bar) == 89 for bar in bars)
    assert "\x1b[32m" in terminal.text
    assert not any("rows/s" in line for line in terminal.screen())
    (record,) = (json.loads(line) for line in terminal.screen() if "job_text" in line)
    assert record["status"] == "interrupted"


@pytest.mark.slow
@pytest.mark.parametrize("columns", [20, 80])
def test_the_bar_fits_and_honours_no_color(cpu, standins, columns):
    job = ENDLESS | {"name": "夜\x1b[2J" + "間" * 50}
    terminal = interrupt_on_terminal(cpu, job, columns, r"0%, ", NO_COLOR="1", **standins)
    assert "\x1b" not in terminal.text
    bars = [piece for piece in terminal.drawn() if "pass 1/1" in piece]
    assert bars
    for bar in bars:
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in bar) < columns
        assert bar.startswith(r"夜\u001b[2J間" if columns == 80 else "pass")


@pytest.mark.slow
def test_a_dumb_terminal_gets_lines(cpu, standins):
    terminal = interrupt_on_terminal(cpu, ENDLESS, 80, "left\r\n", TERM="dumb", **standins)
    assert re.fullmatch(f"gpubatch: endless: {FIGURES}", terminal.screen()[0])
    assert not re.search("\x1b|\r(?!\n)", terminal.text)


@pytest.mark.slow
def test_a_log_gets_a_line_now_and_then(cpu, standins):
    cpu.environment |= standins
    with cpu.started(ENDLESS, *GENTLY) as process:
        lines = [process.stderr.readline() for _ in range(2)]
        process.send_signal(signal.SIGINT)
        lines += process.stderr.readlines()
        record = json.loads(process.stdout.read())
    assert all(re.fullmatch(f"gpubatch: endless: {FIGURES}\n", line) for line in lines[:2])
    assert sum("rows/s" in line for line in lines) <= record["seconds"] / 10
    assert record["energy_joules"] is None
    assert not (cpu.folder / "nvml.log").exists()


@pytest.mark.slow
def test_a_short_run_shows_nothing(cpu, standins):
    cpu.environment |= {"TERM": "xterm"} | stopped_at(standins, 900)
    with Terminal(80) as terminal, cpu.started(SHORT, stderr=terminal.end) as process:
        terminal.close_end()
        terminal.read()
        record = json.loads(process.stdout.read())
    assert (record["status"], terminal.text) == ("ok", "")


@pytest.mark.slow
def test_the_first_second_shows_nothing(cpu, standins):
    cpu.environment |= {"TERM": "xterm"} | stopped_at(standins, 900)
    with Terminal(80) as terminal, cpu.started(ENDLESS, *GENTLY, stderr=terminal.end) as process:
        terminal.close_end()
        linger(cpu, process, 1.5)
        terminal.read()
    assert terminal.text == ""


def metered(runner, calls, *options):
    """The record, the log and the stand-in's calls, of a run that lasted for so many."""
    log = runner.folder / "nvml.log"
    with runner.started(ENDLESS, *GENTLY, *options) as process:
        deadline = time.monotonic() + 120
        while not log.exists() or log.read_text().count("\n") < calls:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        record = json.loads(process.communicate()[0])
    text = (runner.folder / "logs" / record["id"] / "run.log").read_text()
    return record, text, [line.split() for line in log.read_text().splitlines()]


@pytest.mark.slow
def test_energy_is_the_rise_of_each_used_gpus_counter(sim, standins):
    sim.environment |= standins
    record, log, calls = metered(sim, 17, "--devices", "2,0,2")
    uuids = [worker["uuid"] for worker in record["workers"]]
    assert [call for call in calls if call != ["read"]] == [
        ["init"],
        ["find", uuids[0]],
        ["find", uuids[1]],
    ]
    assert record["energy_joules"] == 1500 + 3000
    assert 0 < record["energy_seconds"] < record["seconds"]
    assert re.search(r"energy: 1\.[23] Wh", log)


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "calls"), [("init", 1), ("find", 4), ("read", 5)])
def test_no_energy_where_nvml_cannot_tell(sim, standins, fault, calls):
    sim.environment |= standins | {"NVML_FAULT": fault}
    record, log, _ = metered(sim, calls, "--devices", "0")
    assert (record["status"], record["energy_joules"]) == ("interrupted", None)
    assert "energy" not in log


@pytest.mark.slow
def test_the_first_two_seconds_do_not_load_nvml(sim, standins):
    sim.environment |= stopped_at(standins, 1900)
    with sim.started(ENDLESS, *GENTLY, "--devices", "0") as process:
        linger(sim, process, 2.5)
    assert not (sim.folder / "nvml.log").exists()


@pytest.mark.gpu
@pytest.mark.unwrapped
def test_a_real_gpu_draws_a_plausible_power(gpu):
    with gpu.started(ENDLESS, "--validate", "off") as process:
        time.sleep(6)
        process.send_signal(signal.SIGINT)
        record = json.loads(process.communicate()[0])
    assert record["energy_joules"], "NVML gave no energy; it needs a Volta GPU or newer"
    gpus = len({worker["uuid"] for worker in record["workers"]})
    assert 5 < record["energy_joules"] / record["energy_seconds"] / gpus < 2000
    assert record["seconds"] - 5 < record["energy_seconds"] < record["seconds"]
