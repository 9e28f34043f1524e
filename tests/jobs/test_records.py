"""Digests, run.json and run.log."""

import json

import numpy as np
import xxhash
from support.runner import assert_same_bits, digests
from support.user_kernels import DOUBLE, job_with, write_kernel


def digest_of(array):
    data, block = array.tobytes(), 65536
    total = sum(
        xxhash.xxh3_128_intdigest(data[start : start + block], seed=start // block)
        for start in range(0, len(data), block)
    )
    return xxhash.xxh3_128_hexdigest(f"{array.dtype} {array.shape} {total % 2**128:032x}".encode())


def test_a_digest_depends_on_type_shape_and_values_alone(cpu):
    x = np.random.default_rng(1).integers(0, 99, 50_000, "int32")
    operations = {
        "flat": "x",
        "one_block": "x[:16384]",
        "table": "reshape(x, (-1, 8))",
        "unsigned": "uint32(x)",
        "pairs": "x * 1j",
        "flags": "x > 50",
        "single": "x[7]",
        "empty": "x[:0]",
    }
    job = cpu.job_for(operations, {"x": x})
    for chunk_size in ("1MiB", "7001"):
        found = digests(cpu.succeed(job, "--chunk-size", chunk_size))
        saved = {name: np.load(cpu.folder / path) for name, path in job["outputs"].items()}
        assert found == {name: digest_of(array) for name, array in saved.items()}
    assert len(set(found.values())) == len(operations)


JOB = """\
# The record keeps this comment: 5 µs, "quoted".
name: scale
params: {gain: 2.5}
datasets: {x: x.npy}
operations: {y: x * gain, top: max(y)}
outputs: {y: out/y.npy, top: print}
"""


def test_the_record_and_the_log(runner):
    np.save(runner.folder / "x.npy", np.arange(6000, dtype="float32").reshape(-1, 3))
    record = runner.succeed(JOB, "--chunk-size", "8KiB")
    folder = runner.folder / "logs" / record["id"]
    stored = json.loads((folder / "run.json").read_text())
    assert stored == record | {"peak_host_bytes": stored["peak_host_bytes"]}
    expected = {"format": 1, "job": "scale", "status": "ok", "params": {"gain": 2.5}}
    expected |= {"results": {"top": 14997.5}, "resumed_chunks": 0, "job_text": JOB}
    assert {key: record[key] for key in expected} == expected

    path = runner.folder / "out/y.npy"
    output = {"path": str(path), "dtype": "float32", "shape": [2000, 3]}
    assert record["outputs"]["y"].items() >= (output | {"digest": digest_of(np.load(path))}).items()
    (source,), about = record["inputs"], (runner.folder / "x.npy").stat()
    assert (source["size"], source["mtime_ns"]) == (about.st_size, about.st_mtime_ns)

    validation, on_gpu = record["validation"], runner.backend != "cpu"
    assert validation["chunks_total"] == sum(worker["chunks"] for worker in record["workers"]) > 1
    assert validation["chunks_checked"] == validation["chunks_total"] * on_gpu
    assert validation["status"] == ("passed" if on_gpu else "cpu-only")
    assert all(("uuid" in worker) == on_gpu for worker in record["workers"])
    assert runner.command("--version").stdout.split() == [
        "gpubatch",
        record["versions"]["gpubatch"],
    ]
    assert not on_gpu or all(record["versions"][key] for key in ("driver", "cuda"))
    assert 0 < record["stages"]["plan"] < record["seconds"]

    log = (folder / "run.log").read_text()
    for text in (
        "gain = 2.5",
        "top = 14997.5",
        record["outputs"]["y"]["digest"],
        *record["stages"],
    ):
        assert text in log


def test_printed_floats_read_back_to_the_same_bits(cpu):
    bits = np.random.default_rng(1).bytes(8000)
    datasets = {"single": np.frombuffer(bits, "float32"), "double": np.frombuffer(bits, "float64")}
    for name, values in datasets.items():
        numbers = np.where(np.isnan(values), -0.0, values)
        datasets[name] = np.append(numbers, np.array([np.nan, np.inf, -np.inf, -0.0], values.dtype))
    job = cpu.job_for({"table": "uint64([[1, 2], [3, 18446744073709551615]])"}, datasets)
    job["outputs"] = dict.fromkeys([*datasets, "table"], "print")
    results = cpu.succeed(job)["results"]
    assert results["table"] == [[1, 2], [3, 2**64 - 1]]
    for name, values in datasets.items():
        assert results[name][-4:-1] == ["nan", "inf", "-inf"]
        assert_same_bits(np.array([float(value) for value in results[name]], values.dtype), values)


def test_an_invalid_job_leaves_a_record_too(cpu):
    result = cpu.run("operations: {y: unknown}\noutputs: {y: print}")
    (path,) = cpu.folder.glob("logs/*/run.json")
    record = json.loads(path.read_text())
    assert (record["status"], record["outputs"]) == ("invalid", {})
    assert record["error"] in result.stderr
    assert record["error"] in path.with_name("run.log").read_text()


def test_users_kernels(cpu):
    (cpu.folder / "two.h").write_text("#define TWO 2\n")
    kernel = write_kernel(cpu, "k", *DOUBLE, before='#include "two.h"')
    files = {
        side: [
            {"path": str(path.resolve()), "hash": xxhash.xxh3_128_hexdigest(path.read_bytes())}
            for path in (cpu.folder / kernel[side], cpu.folder / "two.h")
        ]
        for side in ("cuda", "cpu")
    }
    assert cpu.succeed(job_with(cpu, kernel))["kernels"] == {"k": {"inexact": False, **files}}
    kernel["tolerance"] = {"rtol": 1e-6}
    assert cpu.succeed(job_with(cpu, kernel))["kernels"]["k"]["inexact"]
