"""Output files: .npy, raw and .safetensors, shared files, and what protects the old ones."""

import io
import json
import os
import resource

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from support.runner import assert_same_bits

TYPES = ["bool", "float32", "float64", "complex64", "complex128"]
TYPES += [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
NARROW = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
X = np.random.default_rng(0).normal(size=(7001, 3)).astype("float32")


def sample(dtype, shape=(5, 3)):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.random.default_rng(1).integers(0, 2 if dtype == "bool" else 256, size, "uint8")
    return raw.view(dtype).reshape(shape)


def job_of(runner, outputs, operations=None, **datasets):
    return {**runner.job_for(operations or {}, datasets), "outputs": outputs}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_npy_is_what_numpy_saves(cpu):
    arrays = {f"a_{dtype}": sample(dtype) for dtype in TYPES}
    arrays["scalar"] = sample("bool", ())
    arrays["wide"] = np.empty((0, 1000, 1000, 1000, 100, 100, 10, 2), "complex128")
    cpu.succeed(job_of(cpu, {name: f"out/{name}.npy" for name in arrays}, **arrays))
    for name, array in arrays.items():
        np.save(saved := io.BytesIO(), array)
        assert (cpu.folder / f"out/{name}.npy").read_bytes() == saved.getvalue(), name


def test_raw_holds_every_type(cpu):
    arrays = {f"a_{dtype}": sample(dtype) for dtype in TYPES} | {"empty": X[:0]}
    outputs = {name: f"{name}.bin" for name in arrays}
    outputs |= {f"a_{name}": {"path": f"{name}.RAW", "dtype": name} for name in NARROW}
    cpu.succeed(job_of(cpu, outputs, {f"a_{name}": "x" for name in NARROW}, x=X, **arrays))
    for name, array in arrays.items():
        assert (cpu.folder / f"{name}.bin").read_bytes() == array.tobytes(), name
    for name, dtype in NARROW.items():
        assert (cpu.folder / f"{name}.RAW").read_bytes() == X.astype(dtype).tobytes(), name


def test_raw_in_chunks(runner):
    job = job_of(
        runner, {"y": "y.bin", "kept": "kept.raw"}, {"y": "x * 2", "kept": "x[x > 1]"}, x=X
    )
    runner.succeed(job, "--chunk-size", "16KiB")
    assert_same_bits(np.fromfile(runner.folder / "y.bin", "float32"), X.ravel() * 2)
    assert_same_bits(np.fromfile(runner.folder / "kept.raw", "float32"), X[X > 1])


def test_safetensors_holds_its_types_aligned(cpu):
    arrays = {f"a_{dtype}": sample(dtype) for dtype in TYPES if dtype != "complex128"}
    arrays |= {"scalar": sample("int16", ()), "empty": X[:0]}
    outputs = dict.fromkeys(arrays, "all.safetensors")
    for name in NARROW:
        outputs[f"a_{name}"] = {"path": "all.safetensors", "dtype": name}
    cpu.succeed(job_of(cpu, outputs, {f"a_{name}": "x" for name in NARROW}, x=X, **arrays))
    arrays |= {f"a_{name}": X.astype(dtype) for name, dtype in NARROW.items()}
    loaded = safetensors.numpy.load_file(cpu.folder / "all.safetensors")
    assert loaded.keys() == arrays.keys()
    data = (cpu.folder / "all.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        assert_same_bits(loaded[name], arrays[name], name)
        assert (start + entry["data_offsets"][0]) % arrays[name].itemsize == 0, name


@pytest.mark.threads
def test_selections_share_a_file_with_other_arrays(runner):
    operations = {"kept": "x[x[:, 0] > 1]", "y": "x * 2", "nothing": "x[x > 99]", "top": "max(x)"}
    outputs = dict.fromkeys(operations, "out/all.safetensors")
    outputs["top"] = {"path": "out/../out/all.safetensors", "key": 'a/"b"\\é', "print": True}
    job, path = job_of(runner, outputs, operations, x=X), runner.folder / "out/all.safetensors"
    record = runner.succeed(job, "--chunk-size", "16KiB", "--threads", 4)
    expected = {"kept": X[X[:, 0] > 1], "y": X * 2, "nothing": X[X > 99], 'a/"b"\\é': X.max()}
    loaded = safetensors.numpy.load_file(path)
    assert loaded.keys() == expected.keys()
    for key, array in expected.items():
        assert_same_bits(loaded[key], array, key)
    assert [output["key"] for output in record["outputs"].values()] == list(expected)
    first = path.read_bytes()
    runner.succeed(job)
    assert contents(path.parent) == {path.name: first}


def test_a_shared_file_is_replaced_whole_and_keeps_its_mode(cpu):
    path = cpu.folder / "all.safetensors"
    safetensors.numpy.save_file({"old": X}, path)
    path.chmod(0o440)
    cpu.succeed(
        job_of(cpu, {"a": path.name, "b": path.name}, {"a": "x[x > 0]", "b": "x[x < 0]"}, x=X)
    )
    loaded = safetensors.numpy.load_file(path)
    assert loaded.keys() == {"a", "b"} and path.stat().st_mode & 0o777 == 0o440
    assert_same_bits(loaded["b"], X[X < 0])


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("a: o.xlsx", "end its name in one of .npy, .bin"),
        ("a: {path: o.npy, dtype: bfloat16}", "cannot hold bfloat16"),
        ("a: {path: o.safetensors, dtype: complex128}", "cannot hold complex128"),
        ("a: o.safetensors, b: {path: o.safetensors, key: a}", "already has the key 'a'"),
        ("a: {path: o.safetensors, key: __metadata__}", "keeps the key"),
        ("a: {path: o.safetensors, key: ''}", "the key is empty"),
        ('a: {path: o.safetensors, key: "a\\nb"}', "control character"),
        ("a: {path: o.safetensors, key: $name}", "not UTF-8"),
        ("a: {path: o.safetensors, key: [k]}", "key must be text"),
        ("a: {path: o.npy, key: k}", "npy has no keys"),
        ("a: {print: true, key: k}", "needs a 'path'"),
        ("a: o.bin, b: o.bin", "also the output 'a'"),
        ("a: o.safetensors, b: soft.npy", "also the output 'a'"),
    ],
)
def test_refusals(cpu, outputs, cause):
    os.symlink("o.safetensors", cpu.folder / "soft.npy")
    job = f"params: {{name: k}}\noperations: {{a: arange(3), b: a}}\noutputs: {{{outputs}}}"
    result = cpu.command("check", cpu.write(job).name, "--set", "name=caf\udce9")
    assert result.returncode == 2
    assert result.stderr.startswith("job.yaml:3:") and cause in result.stderr


@pytest.mark.parametrize(
    ("dataset", "output", "cause"),
    [
        ("in/*/x?.npy", "in/a/x2.npy", "also the input 'x'"),
        (["in/a/x1.npy", "in/a/x2.npy"], "link/x2.npy", "also the input 'x'"),
        ("in/*/x?.npy", "in/a/x3.npy", "next run"),
        ("in/*/x?.npy", "link/x3.npy", "next run"),
        ("link/*", "in/a/sum.csv", "next run"),
        ("in/*/x?.npy", "out/../in/new/x1.npy", "next run"),
        (["in/a/x1.npy", "in/a/*2.npy"], "in/a/y2.npy", "next run"),
        ("in/*/x?.npy", "in/a/y.npy", None),
        ("in/*/x?.npy", "in/a/new/x1.npy", None),
        ("in/*/x?.npy", "out/a/x1.npy", None),
        ("in/a/*.npy", "in/a/.hidden.npy", None),
    ],
)
def test_outputs_keep_clear_of_globs_and_lists(cpu, dataset, output, cause):
    folder = cpu.folder / "run[1]"
    (folder / "in/a").mkdir(parents=True)
    (folder / "link").symlink_to("in/a")
    for name in ("x1", "x2"):
        np.save(folder / f"in/a/{name}.npy", X[:2])
    job = cpu.write(
        {"datasets": {"x": {"path": dataset}}, "outputs": {"x": output}}, "run[1]/j.yaml"
    )
    if cause:
        result = cpu.run(job)
        assert result.returncode == 2 and cause in result.stderr
    else:
        assert [cpu.succeed(job)["outputs"]["x"]["shape"] for _ in range(2)] == [[4, 3]] * 2


SEVERAL = {
    "small": "out/small.npy",
    "raw": "out/a.bin",
    "kept": "out/a.safetensors",
    "n": "out/a.safetensors",
    "table": {"path": "out/a.csv", "columns": ["third"]},
}


# The operations take 0.4, 0.8 and 0.8 MB and the text 1.4 MB, so each limit stops another stage.
@pytest.mark.parametrize(
    ("limit", "name"),
    [(300_000, "a.bin"), (600_000, "a.safetensors"), (1_000_000, "a.safetensors"),
     (1_250_000, "a.csv"), (None, "expectation failed")],
)  # fmt: skip
def test_a_full_disk_or_a_failure_leaves_the_old_files(cpu, limit, name):
    old = dict.fromkeys(["small.npy", "a.bin", "a.safetensors", "a.csv"], b"old")
    (out := cpu.folder / "out").mkdir()
    for file_name, data in old.items():
        (out / file_name).write_bytes(data)
    operations = {"small": "arange(3)", "n": "arange(100000)", "raw": "int32(n)"}
    operations |= {"kept": "raw[raw > 0]", "third": "n / 3"}
    job = {"operations": operations, "outputs": SEVERAL, "expect": ["max(n) < 0"]}

    def limit_files():
        if limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    result = cpu.run(job, "--threads", 4, preexec_fn=limit_files)
    assert result.returncode == (4 if limit else 1) and name in result.stderr
    assert contents(out) == old
