"""What a record and a summary tell of a run's cost and bound, and that foreign text stays text."""

import json
import re
import socket

import numpy as np
import pytest
from support.user_kernels import DOUBLE, job_with, write_kernel

TINY = {"operations": {"y": "sum(arange(10))"}, "outputs": {"y": "print"}}


def log_of(runner, record):
    return (runner.folder / "logs" / record["id"] / "run.log").read_text()


def test_a_plain_run(cpu):
    expected = {"cost": None, "energy_joules": None, "notices": [], "sweep": []}
    assert cpu.succeed(TINY).items() >= (expected | {"host": socket.gethostname()}).items()
    assert cpu.run("outputs: {y: print}").record["bound_by"] is None


@pytest.mark.parametrize("price", [0, 32.77])
def test_cost(cpu, price):
    record = cpu.succeed(TINY, "--config", cpu.write({"price_per_hour": price}, "rented.yaml"))
    amount = pytest.approx(price * record["seconds"] / 3600, abs=price * 1e-6 / 3600)
    assert record["cost"] == {"price_per_hour": price, "amount": amount}
    shown = re.search(rf"cost: ([\d.]+) at {price} an hour", log_of(cpu, record))[1]
    assert float(shown) == pytest.approx(record["cost"]["amount"], rel=0.01)


STOPPING = """
#if !ON_GPU
if (getenv("STOP") && ++calls == 500) kill(getpid(), SIGINT), usleep(50000);
#endif
out[i] = x[i];"""


@pytest.mark.slow
def test_a_gpus_run_that_is_finished_on_the_cpu(sim, cpu):
    headers = [f"#include <{name}.h>" for name in ("signal", "stdlib", "unistd")]
    declared = ["#define _DEFAULT_SOURCE", *headers, "static _Atomic int calls;"]
    before = "\n".join(["#if !ON_GPU", *declared, "#endif"])
    job = sim.write(job_with(sim, write_kernel(sim, "k", DOUBLE[0], STOPPING, before)))
    options = ("--chunk-size", 256, "--threads", 2, "--streams", 1)
    first = sim.run(job, *options, "--devices", 0, environment={"STOP": "1"}).record
    assert first["status"] == "interrupted" and first["checkpoints"]["count"] > 0
    record = cpu.succeed(job, *options)
    resumed, validation = record["resumed_chunks"], record["validation"]
    assert validation["status"] == "passed"
    assert 0 < validation["chunks_checked"] == resumed < validation["chunks_total"]
    assert resumed + record["workers"][0]["chunks"] == validation["chunks_total"]
    log = log_of(cpu, record)
    assert f"resumed: {resumed} of {validation['chunks_total']} chunks" in log
    assert record["notices"] and all(f"\n{notice}\n" in log for notice in record["notices"])


def assert_bound_by(stage, runner, job, *options):
    """Another program can hold up any stage, but hardly each time."""
    for _ in range(4):
        record = runner.succeed(job, *options)
        if record["bound_by"] == stage:
            break
    assert record["bound_by"] == stage, record["stages"]
    assert f"bound by: {stage}\n" in log_of(runner, record)


@pytest.mark.slow
def test_bound_by_computing(cpu):
    job = TINY | {"operations": {"y": "sum(erf(sin(arange(1e7))))"}}
    assert_bound_by("compute", cpu, job, "--threads", 4)


@pytest.mark.slow
def test_bound_by_reading(cpu):
    np.savez_compressed(
        cpu.folder / "x.npz", x=np.random.default_rng(1).integers(0, 9, 2**23, "u1")
    )
    job = TINY | {"datasets": {"x": "x.npz"}, "operations": {"y": "max(x[::4096])"}}
    assert_bound_by("read", cpu, job, "--threads", 1)


@pytest.mark.slow
def test_bound_by_writing(cpu):
    job = {"operations": {"y": "arange(3e5) / 7"}, "outputs": {"y": "y.csv"}}
    assert_bound_by("write", cpu, job, "--threads", 4)


@pytest.mark.slow
def test_bound_by_compiling_and_then_by_checking(sim):
    sim.environment |= {"GPUBATCH_CACHE": str(sim.folder / "cache"), "GPUBATCH_TEST_CACHE": ""}
    assert sim.succeed(TINY)["bound_by"] == "compile"
    before = "int usleep(unsigned);"
    kernel = write_kernel(
        sim, "k", DOUBLE[0], f"\n#if !ON_GPU\nusleep(300);\n#endif\n{DOUBLE[1]}", before
    )
    assert_bound_by("validate", sim, job_with(sim, kernel), "--devices", "0", "--threads", 2)


# Clears the screen in two ways, sets the title, overwrites the line, and reverses what follows.
HOSTILE = "a\x1b[2J\x9b2J\x1b]0;b\x07\r\x0e\x7f\u202ez"
ESCAPED = r"a\u001b[2J\u009b2J\u001b]0;b\u0007\r\u000e\u007f\u202ez"


def assert_harmless(text):
    assert all(character.isprintable() or character == "\n" for character in text), repr(text)
    assert ESCAPED in text


def test_names_params_and_paths_stay_text(cpu):
    job = TINY | {"name": "$word", "params": {"word": "x"}, "outputs": {"y": "$word.npy"}}
    arguments = ("run", cpu.write(job), "--devices", "cpu", "--set", f"word={HOSTILE}\nforged é")
    shown = cpu.command(*arguments).stdout
    (log,) = cpu.folder.glob("logs/*/run.log")
    for text in (shown, log.read_bytes().decode()):
        assert_harmless(text)
        assert rf"{ESCAPED}\nforged é: ok" in text and "\nforged" not in text
    printed = cpu.command(*arguments, "--json").stdout
    assert_harmless(printed)
    assert json.loads(printed)["job"] == f"{HOSTILE}\nforged é"
    assert_harmless(cpu.command("replay", log.parent, "--devices", "cpu").stdout)


def test_messages_and_warnings_stay_text(cpu):
    job = {"datasets": {"x": {"values": [1], "dtype": "uint8"}}, "operations": {"y": "x - x"}}
    path = cpu.write(job | {"outputs": {"y": "print"}}, f"{HOSTILE}.yaml")
    result = cpu.command("check", path, "--devices", "cpu")
    assert "warning" in result.stderr
    assert_harmless(result.stdout)
    assert_harmless(result.stderr)

    result = cpu.run(TINY | {"datasets": {"x": f"{HOSTILE}.npy"}})
    assert_harmless(result.stderr)
    assert_harmless(log_of(cpu, result.record))


def test_bytes_that_are_not_utf8(cpu):
    name = b"\x9b\xc0\x9b\xed\xa0\x80\xe2\x82".decode(errors="surrogateescape")
    assert r"\x9b\xc0\x9b\xed\xa0\x80\xe2\x82" in cpu.command("check", name).stderr
