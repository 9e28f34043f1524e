"""Raw binary, as NumPy's tofile writes it."""

import ml_dtypes
import numpy as np
import pytest
from support.sources import assert_reads, every_type, refusal


def test_offset_shape_and_byte_order(runner):
    values = np.arange(-300, 300, dtype=">i2")
    (runner.folder / "a.bin").write_bytes(b"odd" + values.tobytes())
    raw = {"path": "a.bin", "dtype": ">i2", "offset": 3}
    shapes = [[-1, 2], [4, -1, 3], [20, 30]]
    cases = [({**raw, "shape": shape}, values.reshape(shape)) for shape in shapes]
    cases.append(({**raw, "offset": "3 + 2 * 599", "shape": []}, values[-1:].reshape(())))
    assert_reads(runner, [(raw, values), *cases])


def test_every_type_by_name_and_by_code(cpu):
    brain = np.linspace(-3, 3, 50).astype(ml_dtypes.bfloat16)
    arrays = {"bfloat16": brain}
    for name, values in every_type([50]).items():
        arrays[name] = values
        for order in "<>":
            ordered = values.astype(values.dtype.newbyteorder(order))
            arrays[ordered.dtype.str] = ordered
    cases = []
    for i, (dtype, values) in enumerate(arrays.items()):
        values.tofile(cpu.folder / f"{i}.raw")
        cases.append(({"path": f"{i}.raw", "dtype": dtype}, values))
    assert_reads(cpu, cases)


def test_format_overrides_content_and_extension(cpu):
    (cpu.folder / "a.iq").write_bytes(b"PK\3\4")
    dataset = {"path": "a.iq", "format": "raw", "dtype": "uint8"}
    assert_reads(cpu, [(dataset, np.frombuffer(b"PK\3\4", "uint8"))])


@pytest.mark.parametrize(
    "size, keys, cause",
    [
        (8, {}, "give 'dtype'"),
        (0, {"dtype": "int8"}, "a.bin, byte 0: the file is empty"),
        (7, {"dtype": "int16"}, "a.bin, byte 6: the file is truncated"),
        (8, {"dtype": "int16", "shape": [-1, 3]}, "multiple of 6 bytes, but 8"),
        (8, {"dtype": "int16", "shape": [2**40]}, "shorter"),
        (8, {"dtype": "int16", "shape": [3]}, "byte 6: the file is longer"),
        (8, {"dtype": "int16", "shape": [-1, -1]}, "only one length"),
        (8, {"dtype": "int16", "shape": [-2]}, "negative"),
        (8, {"dtype": "int16", "shape": [0, -1]}, "any length"),
        (8, {"dtype": "int16", "offset": 9}, "ends before the offset 9"),
        (8, {"dtype": "int16", "offset": -1}, "offset cannot be negative"),
        (8, {"dtype": "int16", "offset": 2**63}, "offset is too large"),
        (8, {"dtype": ">i3"}, "unknown dtype '>i3'"),
        (8, {"dtype": "int16", "key": "a"}, "'key' does not apply to a.bin"),
        (8, {"format": "rwa"}, "did you mean 'raw'?"),
    ],
)
def test_refusals(cpu, size, keys, cause):
    (cpu.folder / "a.bin").write_bytes(bytes(size))
    assert cause in refusal(cpu, path="a.bin", **keys)
