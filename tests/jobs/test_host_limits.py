"""Hosts that run short: of threads, of descriptors, of room for the JSON, and of patience."""

import fcntl
import json
import os
import resource
import signal
import subprocess

import h5py
import numpy as np
import pytest
import safetensors.numpy
from support.runner import wait_while_running
from support.servers import PACED_CPU, PacedJob

SUM = {"operations": {"y": "sum(arange(1000000))"}, "outputs": {"y": "y.npy"}}
MANY_CHUNKS = ("--threads", 4, "--chunk-size", "64KiB")


def stored_records(runner):
    return [json.loads(path.read_text()) for path in sorted(runner.folder.glob("logs/*/run.json"))]


def assert_lacked_threads(runner, result):
    assert result.returncode == 4, result.stderr
    assert result.record["status"] == "failed" and "cannot start" in result.record["error"]
    assert result.record["error"] in result.stderr
    assert result.record in stored_records(runner)
    assert not (runner.folder / "y.npy").exists()


def test_each_thread_may_be_refused(host):
    for limit in range(20):
        result = host.run(SUM, *MANY_CHUNKS, environment={"HOST_THREADS": str(limit)})
        if result.returncode == 0:
            break
        assert_lacked_threads(host, result)
    assert limit >= 4 and np.load(host.folder / "y.npy") == 499999500000


def test_no_room_for_stacks(cpu):
    result = cpu.run(SUM, *MANY_CHUNKS, environment={"OMP_STACKSIZE": "1000000G"})
    assert_lacked_threads(cpu, result)


def test_threads_may_be_refused_while_an_input_is_opened(host):
    (host.folder / "x.csv").write_bytes(b"1234567\n" * (1 << 22))
    job = SUM | {"datasets": {"x": "x.csv"}, "operations": {"y": "sum(x)"}}
    host.environment["HOST_THREADS"] = "1"
    assert_lacked_threads(host, host.run(job))
    result = host.command("check", "job.yaml", environment={"HOST_THREADS": "0"})
    assert result.returncode == 4 and "cannot start" in result.stderr


@pytest.mark.parametrize("sink", ["full", "broken", "closed"])
def test_json_that_cannot_be_written_fails_every_command(cpu, sink):
    cpu.succeed(SUM)
    [record] = cpu.folder.glob("logs/*/run.json")
    cpu.write("datasets: [", "invalid.yaml")
    commands = ["run job.yaml", "check job.yaml", "check invalid.yaml", "inspect y.npy", "ops"]
    commands += ["inspect missing.npy", "devices", "report", f"replay {record}"]
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as broken:
        for command in commands:
            result = subprocess.run(
                [cpu.program, *command.split(), "--json"],
                cwd=cpu.folder,
                env=os.environ | cpu.environment,
                stdout=full if sink == "full" else broken,
                stderr=subprocess.PIPE,
                preexec_fn=(lambda: os.close(1)) if sink == "closed" else None,
                text=True,
            )
            assert result.returncode == 4, (command, result.stderr)
            assert "cannot write to standard output" in result.stderr, command


def terminate(process):
    """Returns the exit status and the records that the process printed."""
    process.terminate()
    printed, _ = process.communicate(timeout=60)
    return process.returncode, [json.loads(line) for line in printed.splitlines()]


def test_sigterm_ends_a_step_that_never_polls_and_keeps_the_checkpoint(cpu):
    work = PacedJob(cpu.folder)
    stuck = PACED_CPU.replace("poll(NULL, 0, 200)", "poll(NULL, 0, calls == 4 ? -1 : 0)")
    stuck = stuck.replace("fclose(brake);", "long calls = ftell(brake); fclose(brake);")
    (cpu.folder / "paced.c").write_text(stuck.replace("FOLDER", str(cpu.folder)))
    job, options = cpu.folder / "job.yaml", (*work.options, "--threads", 1)
    with cpu.started(job, *options, "--checkpoint", 0) as process:
        wait_while_running(process, lambda: work.brake.stat().st_size >= 4)
        status, [record] = terminate(process)
    assert (status, record["status"]) == (75, "interrupted")
    assert stored_records(cpu) == [record] and "by a signal" in record["error"]
    assert not work.output.exists()
    work.release()
    assert cpu.succeed(job, *options)["resumed_chunks"] == 3
    assert np.array_equal(np.load(work.output), work.expected)


def test_a_mismatch_stands_when_sigterm_ends_a_check_that_is_stuck(sim):
    """The twin's first call waits for its second, which never returns, and then is wrong."""
    work = PacedJob(sim.folder)
    twin = f"""
    #include <stdio.h>
    #include <unistd.h>
    void paced(const long long *x, long long *out, long long rows, long long first_row) {{
        static _Atomic int calls;
        if (calls++ > 0)
            pause();
        while (calls < 2)
            usleep(1000);
        for (long long i = 0; i < rows; i++)
            out[i] = -1;
        remove("{work.brake}");
    }}"""
    sim.write(twin, "paced.c")
    with sim.started(sim.folder / "job.yaml", *work.options, "--threads", 8) as process:
        wait_while_running(process, lambda: not work.brake.exists())
        status, [record] = terminate(process)
    assert (status, record["status"]) == (3, "mismatch")
    assert stored_records(sim) == [record] and not list(sim.folder.glob("logs/.resume/*.progress"))


def test_sigterm_ends_planning_and_keeps_an_earlier_jobs_status(cpu):
    PacedJob(cpu.folder)
    cpu.write("datasets: [", "0-invalid.yaml")
    # This compiler lasts as long as the program that started it.
    compiler = cpu.write("#!/bin/sh\ntouch compiling\nexec tail --pid=$PPID -f /dev/null\n", "cc")
    compiler.chmod(0o755)
    cpu.environment |= {"CC": str(compiler), "TMPDIR": str(cpu.folder)}
    with cpu.started(cpu.folder) as process:
        wait_while_running(process, (cpu.folder / "compiling").exists)
        status, records = terminate(process)
    assert (status, [record["status"] for record in records]) == (2, ["invalid", "interrupted"])
    assert records[1] in stored_records(cpu) and records[1]["job"] == "job"


def test_sigterm_waits_for_the_renames(host):
    outputs = {name: f"{name}.npy" for name in "ab"}
    for path in outputs.values():
        np.save(host.folder / path, 0)
    job = {"operations": {"a": 1, "b": 2}, "outputs": outputs}
    assert host.succeed(job, environment={"HOST_SLOW_RENAME": "1"})["status"] == "ok"
    assert [np.load(host.folder / path) for path in outputs.values()] == [1, 2]


def limit_files(count):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))


def is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_thousand_inputs_and_outputs_within_1024_descriptors(cpu):
    for i in range(1000):
        if i % 10:
            np.save(cpu.folder / f"x{i}.npy", [i, 1])
        elif i % 20:
            np.savez_compressed(cpu.folder / f"x{i}.npz", [i, 1])
        else:
            (cpu.folder / f"x{i}.csv").write_text(f"{i}\n1\n")
    job = {
        "datasets": {path.stem: path.name for path in cpu.folder.glob("x*")},
        "operations": {f"y{i}": f"2 * x{i}" for i in range(1000)},
        "outputs": {f"y{i}": f"out/{i}.npy" for i in range(1000)},
    }
    cpu.succeed(job, preexec_fn=limit_files(1024))
    for i in range(1000):
        assert np.load(cpu.folder / f"out/{i}.npy").ravel().tolist() == [2 * i, 2]
    assert len(list((cpu.folder / "out").iterdir())) == 1000


def read_array(path):
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return file[f"y{path.stem}"][()]
    if path.suffix == ".safetensors":
        return safetensors.numpy.load_file(path)[f"y{path.stem}"]
    return np.load(path) if path.suffix == ".npy" else np.loadtxt(path, skiprows=1)


def test_more_outputs_than_descriptors_are_locked_and_resumed(cpu):
    work, out = PacedJob(cpu.folder), cpu.folder / "out"
    np.save(cpu.folder / "x.npy", x := np.arange(4096))
    operations, outputs, expected = {"y": "paced(x)"}, {}, {}
    for i in range(80):
        selects = i % 8 < 4
        operations[f"y{i}"] = f"y[x % 7 == {i % 7}]" if selects else f"y + {i}"
        outputs[f"y{i}"] = f"out/{i}." + ["npy", "csv", "h5", "safetensors"][i % 4]
        expected[outputs[f"y{i}"]] = 4 * x[x % 7 == i % 7] if selects else 4 * x + i
    kernel = {"cuda": "paced.cu", "cpu": "paced.c", "returns": {"dtype": "int64"}}
    job = {"datasets": {"x": "x.npy"}, "kernels": {"paced": kernel}}
    job |= {"operations": operations, "outputs": outputs}
    options = ("--chunk-size", "4KiB", "--threads", 1)
    with cpu.started(job, *options, "--checkpoint", 0, preexec_fn=limit_files(64)) as process:
        wait_while_running(process, lambda: list(cpu.folder.glob("logs/.resume/*.progress")))
        process.send_signal(signal.SIGSTOP)
        assert sum(map(is_locked, out.glob(".*.lock"))) == 80
    work.release()
    resumed = cpu.succeed(job, *options, preexec_fn=limit_files(64))
    assert resumed["resumed_chunks"] > 0
    assert len(list(out.iterdir())) == 80
    for path, values in expected.items():
        assert np.array_equal(read_array(cpu.folder / path), values), path
