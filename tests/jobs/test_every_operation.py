"""Every elementwise function and reduction has the same bits everywhere, and keeps them."""

import hashlib
import json
import re

import numpy as np
import pytest
from support.random_job import ALL_TYPES, COMPLEXES, FLOATS, INTEGERS, special_values
from support.reductions import MOMENTS, REDUCTIONS
from support.runner import digests

ROWS = 2003
CHUNK_SIZES = ["64MiB", "200KiB", "33KiB"]
WORKERS = ["0", "0,0,0", "cpu", "0,cpu"]


def calls(names, arguments="a"):
    return [f"{name}({arguments})" for name in names.split()]


def infix(operators):
    return [f"a {operator} b" for operator in operators.split()]


ANY_TYPE = [
    *infix("+ * / == != < <= > >="),
    *calls("abs isnan isfinite real imag"),
    *calls("minimum maximum", "a, b"),
    "where(a < b, a, b)",
    "clip(a, b, b[::-1])",
]
NUMBER = [*ANY_TYPE, "a - b", "-a", *calls("sign square conj")]
INEXACT = [
    *NUMBER,
    *calls("sqrt rint exp log log2 log10 log1p expm1 sin cos tanh"),
    *(f"a ** {exponent}" for exponent in ("b", 2, 0.5, -1, 3)),
]
FLOAT = [*INEXACT, *infix("// %"), *calls("floor ceil erf"), *calls("arctan2 hypot", "a, b")]
BITS = [*infix("& | ^"), "~a"]
INTEGER = [*NUMBER, *BITS, *infix("// % << >>"), "a << (b & 7)", "a >> (b & 7)", "a ** (b & 7)"]


def reductions(names):
    """Of `a`, which has NaN and infinities, and of `c`, which has neither."""
    return [f"{name}({x})" for name in names for x in "ac"]


JOBS = {
    "floats": (FLOATS, FLOAT + reductions(REDUCTIONS)),
    "integers": (INTEGERS, INTEGER + calls("sum std min argmax", "c")),
    "bool": (["bool"], ANY_TYPE + BITS + reductions(REDUCTIONS)),
    "complex": (COMPLEXES, INEXACT + reductions([*MOMENTS, "any", "all"])),
    "casts": (ALL_TYPES, calls(" ".join([*ALL_TYPES, "float16", "bfloat16"]))),
}
# Released results never change. A new operation gets a new job here.
PINNED = {
    "floats": "b52a9fe4bfe108cd",
    "integers": "46564d854de18357",
    "bool": "709abe4fe47551dc",
    "complex": "46cfc49d1bcd371c",
    "casts": "116dd56ccd10c0f9",
}


def noise(label, dtype):
    """The same with every version of NumPy, which its generators do not promise."""
    size = np.dtype(dtype).itemsize * ROWS
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(size), dtype).copy()


def operands(dtype):
    """`a` and `b` start with all pairs of special values; a third of the rest is any bits."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return {name: noise(name, "uint8") < 128 for name in "abc"}
    if dtype.kind == "c":
        parts = operands(np.finfo(dtype).dtype)
        pairs = {"a": (parts["a"], parts["b"]), "b": (np.roll(parts["b"], 99), parts["c"])}
        pairs["c"] = (parts["c"], parts["c"][::-1])
        return {name: np.stack(pair, axis=1).view(dtype)[:, 0] for name, pair in pairs.items()}
    if dtype.kind == "f":
        arrays = {name: (noise(name, "int64") / 2**60).astype(dtype) for name in "abc"}
    else:
        arrays = {name: (noise(name, "uint8") >> 1).astype(dtype) for name in "abc"}
    special = special_values(dtype)
    for name, grid in zip("ab", np.meshgrid(special, special), strict=True):
        arrays[name][::3] = noise(f"wide {name}", dtype)[::3]
        arrays[name][: grid.size] = grid.ravel()
    return arrays


def write_job(runner, name):
    datasets, operations = {}, {}
    dtypes, expressions = JOBS[name]
    for dtype in dtypes:
        datasets |= {f"{key}_{dtype}": array for key, array in operands(dtype).items()}
        for at, expression in enumerate(expressions):
            operations[f"{dtype}_{at}"] = re.sub(r"\b([abc])\b", rf"\1_{dtype}", expression)
    return runner.write(runner.job_for(operations, datasets))


def summary(record):
    return hashlib.sha256(json.dumps(sorted(digests(record).items())).encode()).hexdigest()[:16]


def test_the_jobs_leave_out_no_operation(cpu):
    listed = json.loads(cpu.command("ops", "--json", "elementwise", "reductions").stdout)
    written = [text for name, (_, texts) in JOBS.items() if name != "casts" for text in texts]
    used = re.findall(r"(\w+)\(", " ".join(written))
    assert {operation["name"] for operation in listed["operations"]} == set(used)


@pytest.mark.slow
def test_floats_give_one_digest_on_all_workers_at_all_chunk_sizes(cuda):
    job = write_job(cuda, "floats")
    chunks = set()
    for workers in WORKERS:
        for chunk_size in CHUNK_SIZES:
            record = cuda.succeed(job, "--devices", workers, "--chunk-size", chunk_size)
            assert summary(record) == PINNED["floats"], (workers, chunk_size)
            if "cpu" not in workers:
                assert record["validation"]["status"] == "passed"
            chunks.add(sum(worker["chunks"] for worker in record["workers"]))
    assert len(chunks) >= len(CHUNK_SIZES)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in JOBS if name != "floats"])
def test_other_types_give_one_digest(cuda, name):
    job = write_job(cuda, name)
    for workers, chunk_size in zip(["0", "0,0,0", "0,cpu"], CHUNK_SIZES, strict=True):
        record = cuda.succeed(job, "--devices", workers, "--chunk-size", chunk_size)
        assert summary(record) == PINNED[name], (workers, chunk_size)


# GPU servers tend to have the widest instruction set, so the GPU tests include this one.
@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_every_instruction_set_gives_one_digest(request, backend, level):
    runner = request.getfixturevalue(backend)
    runner.environment["GPUBATCH_SIMD"] = level
    if json.loads(runner.command("devices", "--json").stdout)["cpu"]["simd"] != level:
        pytest.skip(f"this CPU has no {level}")
    options = ["--devices", "cpu", "--chunk-size", "999KiB"]
    found = {name: summary(runner.succeed(write_job(runner, name), *options)) for name in JOBS}
    assert found == PINNED


def test_devices_describes_and_checks_every_gpu(cuda):
    listing = cuda.command("devices")
    assert listing.returncode == 0, listing.stderr
    checked = cuda.command("devices", "--check", "--json")
    assert checked.returncode == 0, checked.stderr
    machine = json.loads(checked.stdout)
    assert all(machine["versions"].values())
    gpus = machine["gpus"]
    assert len(gpus) == len({gpu["uuid"] for gpu in gpus}) == listing.stdout.count("\ndevice ") > 0
    for ordinal, gpu in enumerate(gpus):
        assert (gpu["device"], gpu["check"]) == (str(ordinal), "passed")
        assert f"device {ordinal}: {gpu['name']}" in listing.stdout
        assert re.fullmatch(r"GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", gpu["uuid"])
        assert re.fullmatch(r"\d+\.\d", gpu["compute_capability"])
        assert gpu["block_limits"][0] == gpu["threads_per_block"] == 1024
        for key in ("memory", "multiprocessors", "core_clock_khz", "copy_engines"):
            assert gpu[key] > 0, key
