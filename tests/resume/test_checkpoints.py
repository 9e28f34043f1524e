"""When a run resumes, when it must not, and what it leaves."""

import errno
import json
import os
import shutil
import signal
import time

import numpy as np
import pytest
import xxhash
from support.runner import digests, wait_while_running


def kill(night, read=13, number=signal.SIGKILL):
    result = night.run(read=read, signal=number)
    assert result.returncode == (-number if number == signal.SIGKILL else 75), result.stderr
    night.assert_old()
    return result


@pytest.mark.threads
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("read", [2, 14])
def test_a_signal_keeps_every_finished_chunk(night, number, read):
    assert "the same command resumes" in kill(night, read, number).stderr
    result = night.finish()
    assert result.record["resumed_chunks"] == read - 1
    assert "resumed from a checkpoint" in result.stderr


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("size", ["1KiB", "40KiB", "1GiB"])
def test_a_run_goes_on_with_other_chunks_and_threads(night, size, plain):
    night.run(read=14, signal=signal.SIGKILL, plain=plain)
    result = night.finish("--chunk-size", size, "--threads", "3", plain=plain)
    assert result.record["resumed_chunks"] == 12


def test_the_record_of_a_killed_run_is_that_of_its_last_checkpoint(night):
    night.run("--price-per-hour", "3.6", read=14, signal=signal.SIGKILL)
    (path,) = night.logs.glob("*/run.json")
    record = json.loads(path.read_text())
    assert (record["status"], record["workers"][0]["chunks"]) == ("interrupted", 12)
    assert record["cost"]["amount"] == pytest.approx(12, abs=0.1)


def test_fresh_starts_over(night):
    kill(night)
    result = night.finish("--fresh")
    assert (result.record["resumed_chunks"], result.record["notices"]) == (0, [])


def tear(path):
    os.truncate(path, path.stat().st_size // 2)


def flip(path):
    path.write_bytes(bytes(byte ^ 1 for byte in path.read_bytes()))


@pytest.mark.parametrize("damage", [flip, lambda path: os.truncate(path, 0), os.unlink])
@pytest.mark.parametrize(
    "pattern", ["logs/.resume/*.arrays", "out/.z.npy.*.tmp", "out/.near*.tmp", "out/.large*.tmp"]
)
def test_damaged_data_are_computed_again(night, pattern, damage):
    kill(night)
    (path,) = night.runner.folder.glob(pattern)
    damage(path)
    result = night.finish()
    assert result.record["resumed_chunks"] == 0
    assert "starting over" in result.stderr


def test_a_damaged_header_is_mended(night):
    kill(night)
    (path,) = night.out.glob(".z.npy.*.tmp")
    path.write_bytes(bytes(128) + path.read_bytes()[128:] + b"more")
    assert night.finish().record["resumed_chunks"] > 0


@pytest.mark.parametrize("damage", [tear, flip, lambda path: path.write_bytes(b"")])
def test_a_torn_checkpoint(night, damage):
    kill(night)
    damage(night.kept("progress"))
    result = night.finish()
    assert result.record["resumed_chunks"] == 0
    assert "is damaged" in result.record["notices"][0]


def rewrite_in_format(path, number):
    """Format 1 began with a hash of its name; later ones with a signature and their number."""
    content = path.read_bytes()[:-8]
    assert content[:12] == b"gpubatch" + (2).to_bytes(4, "little") and len(content) < 1 << 16
    first = xxhash.xxh3_64_intdigest(b"gpubatch checkpoint 1").to_bytes(8, "little")
    content = (first if number == 1 else b"gpubatch" + number.to_bytes(4, "little")) + content[12:]
    path.write_bytes(content + xxhash.xxh3_64_intdigest(content).to_bytes(8, "little"))


@pytest.mark.parametrize("number", [1, 3])
def test_a_checkpoint_in_another_format_is_cleared_and_not_read(night, number):
    kill(night)
    rewrite_in_format(night.kept("progress"), number)
    result = night.finish()
    assert result.record["resumed_chunks"] == 0
    assert f"in format {number}; this one reads format 2" in result.record["notices"][0]


@pytest.mark.parametrize("number", [1, 3])
def test_renames_that_another_version_left_are_finished(night, number):
    calls = [call for call in night.all_calls if call != "read"]
    first = next(i for i in range(len(calls)) if calls[i : i + 3] == ["rename"] * 3)
    night.run(at=first + 3)
    assert night.contents() != night.new
    rewrite_in_format(night.kept("ending"), number)
    other = night.runner.run("operations: {z: 1}\noutputs: {z: print}")
    assert "published the last 1 output" in other.stderr
    assert night.contents() == night.new


def test_the_checkpoint_of_another_job(night):
    kill(night)
    own = night.kept("progress")
    own.unlink()
    other = night.runner.write(night.job.read_text().replace("out/", "else/"), "other.yaml")
    killing = {"FAULT_READ": "13", "FAULT_SIGNAL": "9"}
    night.runner.run(other, *night.OPTIONS, environment=killing)
    shutil.copy(night.kept("progress"), own)
    result = night.run()
    assert "it belongs to another run" in result.stderr
    assert (result.record["resumed_chunks"], night.contents()) == (0, night.new)
    assert night.runner.succeed(other)["resumed_chunks"] > 0


def test_a_changed_input_gives_no_mixed_result(night):
    kill(night)
    path = night.runner.folder / "x.npy"
    before = path.stat()
    with path.open("r+b") as file:
        np.save(file, night.x[::-1] * 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = night.run()
    assert "has changed since" in result.stderr
    assert np.array_equal(np.load(night.out / "z.npy"), 2 * (night.x[::-1] - night.x.max()))
    assert len(os.listdir(night.out)) == 3


def test_a_changed_job_starts_over(night):
    kill(night)
    night.job.write_text(night.job.read_text().replace("out/z.npy", "out/w.npy"))
    assert night.run().record["resumed_chunks"] == 0
    assert not list(night.out.glob(".*"))


def test_another_job_that_wants_the_output_clears_the_leftovers(night):
    kill(night)
    night.runner.succeed(
        night.runner.write("operations: {z: 1}\noutputs: {z: out/z.npy}", "o.yaml")
    )
    assert not list(night.out.glob(".z.npy*"))
    assert night.finish().record["resumed_chunks"] == 0


def test_a_checkpoint_expires(night):
    kill(night)
    other = night.runner.write("operations: {z: 1}\noutputs: {z: print}", "other.yaml")
    for days, is_kept in [(29, True), (31, False)]:
        then = time.time() - days * 86400
        os.utime(night.kept("progress"), (then, then))
        night.runner.succeed(other)
        assert bool(list(night.out.glob(".*"))) == is_kept
        assert bool(list(night.logs.glob(".resume/*.progress"))) == is_kept


def test_what_was_killed_in_its_first_checkpoint_expires(night):
    calls = [call for call in night.all_calls if call != "read"]
    night.run(at=calls.index("rename", calls.index("link")) + 1)
    left = list(night.logs.glob(".resume/*"))
    assert {path.suffix for path in left} == {".lock", ".arrays", ".tmp"}
    for path in left:
        os.utime(path, (1, 1))
    night.runner.succeed(night.runner.write("operations: {z: 1}\noutputs: {z: print}", "o.yaml"))
    assert not list(night.logs.glob(".resume/*"))


def test_a_disk_that_is_still_full_keeps_the_checkpoint(night):
    kill(night)
    failed = 0
    # These calls all come before its first new chunk is stored.
    for number in range(1, 12):
        result = night.run(at=number, errno=errno.ENOSPC, read=1, signal=signal.SIGKILL)
        failed += result.returncode == 4
    assert failed > 0
    assert night.finish().record["resumed_chunks"] == 12


def test_any_next_run_finishes_the_renames(night):
    calls = [call for call in night.all_calls if call != "read"]
    together = next(at for at in range(len(calls)) if calls[at : at + 3] == ["rename"] * 3)
    night.run(at=together + 2)
    assert night.contents()["z.npy"] == night.new["z.npy"]
    assert night.contents()["large.npy"] != night.new["large.npy"]
    other = "datasets: {a: out/large.npy}\noperations: {n: len(a)}\noutputs: {n: print}"
    result = night.runner.run(night.runner.write(other, "other.yaml"))
    assert "published the last 2 outputs" in result.stderr
    assert result.record["results"] == {"n": (night.x > night.x.max() - 100).sum()}
    assert night.contents() == night.new
    assert night.finish().record["workers"][0]["chunks"] == 0


def test_a_failed_expectation_leaves_no_checkpoint(night):
    night.job.write_text(night.job.read_text() + "expect: [total > 0]\n")
    assert night.run().returncode == 1
    assert not [*night.out.glob(".*"), *night.logs.glob(".resume/*")]


def test_a_run_goes_on_if_its_checkpoints_cannot_be_stored(night):
    night.logs.mkdir()
    (night.logs / ".resume").write_text("")
    assert "going on without further checkpoints" in night.finish().stderr


@pytest.mark.parametrize("suffix", ["h5", "safetensors"])
def test_arrays_that_share_a_file(night, suffix):
    outputs = dict.fromkeys(("z", "half", "top"), f"out/all.{suffix}")
    operations = {"top": "max(x)", "z": "x - top", "half": "z / 2"}
    night.runner.write({"datasets": {"x": "x.npy"}, "operations": operations, "outputs": outputs})
    assert night.run().returncode == 0
    whole = (night.out / f"all.{suffix}").read_bytes()
    kill(night, 10)
    assert night.run().record["resumed_chunks"] == 9
    assert (night.out / f"all.{suffix}").read_bytes() == whole


@pytest.mark.parametrize("read", [5, 11])
def test_an_array_that_is_held_whole(night, read):
    operations = {"w": "x * 2", "y": "take(w, x)"}
    job = {"datasets": {"x": "x.npy"}, "operations": operations, "outputs": {"y": "y.npy"}}
    night.runner.write(job)
    kill(night, read)
    assert night.run("--chunk-size", "10KiB").record["resumed_chunks"] > 0
    assert np.array_equal(np.load(night.runner.folder / "y.npy"), 2 * night.x[night.x])


ENDLESS = """
params: {n: 1e14}
datasets: {x: {generate: bits, shape: [n], seed: 1}}
operations: {y: max(x)}
outputs: {y: out/y.npy}
"""


def wait_for_checkpoint(process, folder):
    pattern = "logs/.resume/*.progress"
    wait_while_running(process, lambda: any(path.stat().st_size for path in folder.glob(pattern)))


@pytest.mark.parametrize("options", [(), ("--set", "n=5"), ("--logs", "others")])
def test_an_output_in_use_names_its_holder(cpu, options):
    with cpu.started(ENDLESS, "--threads", "1", "--checkpoint", "0.01") as first:
        wait_for_checkpoint(first, cpu.folder)
        (record,) = cpu.folder.glob("logs/*/run.json")
        result = cpu.run(cpu.folder / "job.yaml", *options)
        assert first.poll() is None
    assert result.returncode == 4
    assert f"out/y.npy is in use by process {first.pid} on " in result.stderr
    assert json.loads(record.read_text())["id"] in result.stderr
    assert list(cpu.folder.glob("logs/.resume/*.progress"))


LONG = """
params: {n: 1}
datasets: {x: {generate: integers, low: 0, high: 1000, shape: [n, 4], seed: 1}}
operations: {z: "(x - min(x, axis=0))[:, 0]", total: sum(x)}
outputs: {z: out/z.npy, total: print}
"""


def kill_on_gpus(cuda, *options):
    size = ["--set", "n=2e5" if cuda.backend == "sim" else "n=2e7", "--chunk-size", "64KiB"]
    with cuda.started(LONG, *size, "--checkpoint", "0", *options) as process:
        wait_for_checkpoint(process, cuda.folder)
    assert process.returncode == -signal.SIGKILL
    return size


@pytest.mark.unwrapped
@pytest.mark.parametrize("on_cpu", [False, True])
def test_a_run_killed_on_gpus_resumes(cuda, on_cpu):
    size = kill_on_gpus(cuda)
    record = cuda.succeed(LONG, *size, *(["--devices", "cpu"] if on_cpu else []))
    assert record["resumed_chunks"] > 0
    assert record["validation"]["status"] == "passed"
    if not on_cpu:
        assert record["validation"]["chunks_checked"] == record["validation"]["chunks_total"]
    assert digests(record) == digests(cuda.succeed(LONG, *size, "--devices", "cpu"))


@pytest.mark.parametrize("mode", ["full", "auto"])
def test_unchecked_work_does_not_serve_a_run_that_checks(sim, mode):
    size = kill_on_gpus(sim, "--validate", "off")
    record = sim.succeed(LONG, *size, "--devices", "cpu", "--validate", mode)
    assert record["resumed_chunks"] == 0
    assert "less of its work was validated" in record["notices"][0]


def test_a_mismatch_voids_the_checkpoint(sim):
    size = kill_on_gpus(sim)
    assert sim.run(LONG, *size, environment={"GPUSIM_WRONG": "0:3"}).returncode == 3
    assert not [*sim.folder.glob("out/.*"), *sim.folder.glob("logs/.resume/*")]


@pytest.mark.slow
def test_the_next_job_gets_a_new_process_if_a_fault_is_not_the_gravest_failure(sim, faults):
    job = {
        "datasets": {"x": {"generate": "arange", "shape": [90000]}},
        "operations": {"y": "sum(x)"},
    }
    sim.write(job | {"outputs": {"y": "y.npy"}}, "1.yaml")
    sim.write(job | {"operations": {"y": "sum(x[:3])"}, "outputs": {"y": "print"}}, "2.yaml")
    arguments = ["run", "1.yaml", "2.yaml", "--devices", "0", "--chunk-size", "8KiB", "--json"]
    log = sim.folder / "calls"
    variables = faults | {"GPUSIM_LOSE": "0:30", "GPUSIM_DAMAGE": "load"}
    for _ in range(2):  # the second finds its kernels in the cache
        log.unlink(missing_ok=True)
        sim.command(*arguments, "--fresh", environment=variables | {"FAULT_LOG": str(log)})
    first_sync = log.read_text().split().index("sync") + 1
    variables |= {"FAULT_AT": str(first_sync), "FAULT_ERRNO": str(errno.EIO)}
    result = sim.command(*arguments, "--fresh", environment=variables)
    first, second = map(json.loads, result.stdout.splitlines())
    assert "Input/output error" in first["error"]
    assert second["results"] == {"y": 3}, result.stderr
