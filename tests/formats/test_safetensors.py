"""Reading safetensors, with the format's own library on the other side."""

import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support.sources import assert_reads, every_type, refusal

NAME = "a.safetensors"


def write(runner, header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    (runner.folder / NAME).write_bytes(len(text).to_bytes(8, "little") + text + data)


def tensor(begin, end, **keys):
    return {"dtype": "U8", "shape": [end - begin], "data_offsets": [begin, end], **keys}


def test_every_type(runner):
    arrays = every_type(without=["complex128"])
    arrays["bfloat16"] = np.linspace(-3, 3, 50).astype(ml_dtypes.bfloat16)
    arrays['a "scalar" é\n'] = np.array(2.5)
    arrays["empty"] = np.zeros((0, 3), "int32")
    save_file(arrays, runner.folder / NAME, metadata={"long": "é{" * 50000})
    cases = [({"path": NAME, "key": key}, values) for key, values in arrays.items()]
    assert_reads(runner, cases, chunk_sizes=(None,))


def test_public_file(cpu, shared_data):
    path = shared_data / "safetensors/silero_vad_16k.safetensors"
    cases = [({"path": str(path), "key": key}, values) for key, values in load_file(path).items()]
    assert len(cases) == 15
    assert_reads(cpu, cases, chunk_sizes=(None,))


def test_the_only_tensor_whatever_the_extension(cpu):
    save_file({"w": np.arange(5)}, cpu.folder / "model.bin")
    assert_reads(cpu, [({"path": "model.bin"}, np.arange(5))])


def test_a_header_of_many_windows(cpu):
    arrays = {f"layer.{i}.é": np.full(2, i) for i in range(3000)}
    save_file(arrays, cpu.folder / NAME)
    assert_reads(cpu, [({"path": NAME, "key": "layer.2999.é"}, np.full(2, 2999))])


def test_an_unknown_type_spoils_only_its_tensor(cpu):
    write(cpu, {"a": tensor(0, 2, dtype="F8_E4M3"), "b": tensor(2, 3, note=1)}, b"\1\2\3")
    assert_reads(cpu, [({"path": NAME, "key": "b"}, np.array([3], "uint8"))])
    assert "'a': its dtype is not supported" in refusal(cpu, path=NAME, key="a")


def test_keys(cpu):
    save_file({"weight": np.arange(2), "bias": np.arange(2)}, cpu.folder / NAME)
    assert "give 'key' as one of 'bias', 'weight'" in refusal(cpu, path=NAME)
    assert "did you mean 'weight'?" in refusal(cpu, path=NAME, key="wieght")
    assert "it holds 'bias', 'weight'" in refusal(cpu, path=NAME, key="something else")


ONE = json.dumps(tensor(0, 2))


@pytest.mark.parametrize(
    "header, cause",
    [
        ({"a": tensor(0, 3), "b": tensor(2, 4)}, "'a' and 'b' overlap"),
        ({"a": tensor(0, 1), "b": tensor(2, 4)}, "gap before the tensor 'b'"),
        ({"a": tensor(0, 2**40)}, "truncated"),
        ({"a": tensor(0, 3)}, "longer than its header says"),
        ({"a": tensor(0, 4, dtype="F64")}, "takes 32 bytes, but its offsets span 4"),
        ({"a": tensor(0, 4, shape=[2**40, 2**40])}, "2^48"),
        ({"a": tensor(0, 4, shape=[4] + [1] * 8)}, "8 dimensions"),
        ({"a": tensor(0, 4, shape=[-4])}, "'shape'"),
        ({"a": tensor(0, 4, shape=[4.0])}, "'shape'"),
        ({"a": tensor(0, 4, shape=[1] * 20000)}, "far too long"),
        ({"a": tensor(0, 4, data_offsets=[4, 0])}, "'data_offsets'"),
        ({"a": tensor(0, 4, dtype=None)}, "'dtype'"),
        ({"a": {"dtype": "U8", "shape": [4]}}, "lacks 'data_offsets'"),
        ({"a\0b": tensor(0, 4)}, "zero byte"),
        (f'{{"a": {ONE}, "a": {json.dumps(tensor(2, 4))}}}', "two tensors are named 'a'"),
        (f'{{"a": {ONE},}}', "expected a quoted name"),
        (f'{{"a": {ONE}}} x', "goes on"),
        ('{"a": {"shape": [1', "ends inside a value"),
        ("[]", "byte 8: the header's JSON is damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_headers(cpu, header, cause):
    write(cpu, header, b"1234")
    message = refusal(cpu, path=NAME)
    assert f"{NAME}, byte " in message
    assert cause in message


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b"\x10\0\0", "truncated"),
        (b"\x10\0\0\0\0\0\0\0{}", "truncated inside its header"),
        (b"version https://git-lfs", "not a safetensors file"),
        (b"\2\0\0\0\0\0\0\0{}", "holds no arrays"),
    ],
)
def test_bad_files(cpu, content, cause):
    (cpu.folder / NAME).write_bytes(content)
    assert cause in refusal(cpu, path=NAME)
