"""Writing HDF5 files, read back by h5py."""

import h5py
import numpy as np
import pytest
from support.runner import assert_same_bits

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]


def job_writing(runner, arrays, operations, outputs):
    return {**runner.job_for(operations, arrays), "outputs": outputs}


def test_keys_and_groups_in_one_file(runner):
    x = np.random.default_rng(1).normal(size=(9000, 3))
    operations = {"twice": "2 * x", "top": "max(x)", "some": "x[x > 1]", "none": "x[x > 99]"}
    keys = {"twice": "/entry/data/twice", "top": "entry/größte", "some": "some", "none": "none"}
    outputs = {name: {"path": "a.h5", "key": key} for name, key in keys.items()}
    job = job_writing(runner, {"x": x}, operations, {**outputs, "x": "a.h5"})
    runner.succeed(job, "--chunk-size", "32KiB")
    expected = {"twice": 2 * x, "top": x.max(), "some": x[x > 1], "none": x[x > 99], "x": x}
    with h5py.File(runner.folder / "a.h5") as file:
        assert set(file) == {"entry", "some", "none", "x"}
        for name, array in expected.items():
            assert_same_bits(file[keys.get(name, name)][()], array, name)


def test_every_type_reads_back(cpu):
    arrays = {f"x_{np.dtype(code)}": np.arange(-3, 3).astype(code) for code in DTYPES}
    outputs = dict.fromkeys(arrays, "a.h5")
    narrow = {name: {"path": "a.h5", "dtype": name[2:]} for name in ("x_float16", "x_bfloat16")}
    job = job_writing(cpu, arrays, dict.fromkeys(narrow, "x_float32"), {**outputs, **narrow})
    cpu.succeed(job)
    expected = {**arrays, **dict.fromkeys(narrow, arrays["x_float32"])}
    with h5py.File(cpu.folder / "a.h5") as file:
        for name, array in arrays.items():
            assert_same_bits(file[name][()], array, name)
        assert file["x_float16"].dtype == np.float16
        for name in narrow:
            assert file[name].id.get_storage_size() == 12
            assert_same_bits(file[name].astype("f4")[()], expected[name], name)
    datasets = {name: {"path": "a.h5", "key": name} for name in expected}
    for name, array in cpu.evaluate({f"y{x}": x for x in datasets}, datasets).items():
        assert_same_bits(array, expected[name[1:]], name)


def test_the_file_holds_no_times(cpu):
    job = job_writing(cpu, {"x": np.arange(5)}, {"y": "x"}, {"y": {"path": "a.h5", "key": "g/y"}})
    cpu.succeed(job)
    first = (cpu.folder / "a.h5").read_bytes()
    with h5py.File(cpu.folder / "a.h5") as file:
        for key in ("/", "g", "g/y"):
            assert h5py.h5g.get_objinfo(file.id, key.encode()).mtime == 0
    (cpu.folder / "a.h5").unlink()
    cpu.succeed(job, "--chunk-size", 16)
    assert (cpu.folder / "a.h5").read_bytes() == first


@pytest.mark.parametrize(
    "key, cause",
    [
        *((key, "is no HDF5 key") for key in ("/", "b/", "b//c", "b/./c", ".")),
        *((key, "clash") for key in ("a", "/a/x", "a/x/y")),
    ],
)
def test_keys_that_are_refused(cpu, key, cause):
    outputs = {"x": {"path": "a.h5", "key": "a/x"}, "y": {"path": "a.h5", "key": key}}
    result = cpu.run(job_writing(cpu, {"x": np.arange(5)}, {"y": "x + 1"}, outputs))
    assert result.returncode == 2
    assert cause in result.stderr
    assert not (cpu.folder / "a.h5").exists()
