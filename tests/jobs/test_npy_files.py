"""Reading and writing .npy, with NumPy on the other side."""

import numpy as np
import pytest
from support.random_job import ALL_TYPES, make_values
from support.runner import assert_same_bits

PUBLIC = [
    "example_bool_standard",
    "example_c64_big_endian_fortran",
    "example_f64_big_endian_fortran",
    "example_f64_little_endian_standard",
    "rel_breitwigner_pdf_sample_data_ROOT",
    "win64python2",
]


def native(array):
    return np.array(array, array.dtype.newbyteorder("="), order="C")


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_public_files(runner, shared_data):
    paths = {name: shared_data / f"npy/{name}.npy" for name in PUBLIC}
    datasets = {f"x_{name}": {"path": str(path)} for name, path in paths.items()}
    results = runner.evaluate(
        {name: f"x_{name}" for name in paths}, datasets, chunk_sizes=(None, 99)
    )
    for name, path in paths.items():
        assert_same_bits(results[name], native(np.load(path)), name)


@pytest.mark.parametrize(
    "name, cause", [("py3-objarr", "pickle"), ("stable-loc-scale-sample-data", "structured")]
)
def test_public_files_that_hold_no_plain_array(cpu, shared_data, name, cause):
    message = cpu.refuse({"y": "x"}, {"x": {"path": str(shared_data / f"npy/{name}.npy")}})
    assert f"{name}.npy" in message
    assert cause in message


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
def test_every_type_in_every_layout(cpu, byte_order, order):
    random, datasets = np.random.default_rng(1), {}
    for dtype in map(np.dtype, [*ALL_TYPES, "float16"]):
        values = make_values(random, dtype, (37, 3, 5), "wide")
        datasets[f"x_{dtype}"] = np.array(values, dtype.newbyteorder(byte_order), order=order)
    operations = {f"y_{name}": name for name in datasets}
    results = cpu.evaluate(operations, datasets, chunk_sizes=(None, 1))
    for name, values in datasets.items():
        expected = values.astype("float32") if name == "x_float16" else native(values)
        assert_same_bits(results[f"y_{name}"], expected, name)


@pytest.mark.parametrize("header_bytes", [128, 1024])
def test_row_sums_of_a_fortran_file(cpu, header_bytes):
    header = "{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3), }".ljust(header_bytes - 11)
    start = b"\x93NUMPY\x01\x00" + (header_bytes - 10).to_bytes(2, "little")
    elements = np.array([1, 4, 2, 5, 3, 6], "<i4").tobytes()
    (cpu.folder / "x.npy").write_bytes(start + f"{header}\n".encode() + elements)
    assert cpu.evaluate({"y": "sum(x, axis=1)"}, {"x": {"path": "x.npy"}})["y"].tolist() == [6, 15]


def test_an_outputs_dtype(cpu):
    x = np.array([0.1, -2.7, 70000, 1e-8])
    job = cpu.job_for({"half": "x", "byte": "x"}, {"x": x})
    job["outputs"] = {
        "half": {"path": "half.npy", "dtype": "float16"},
        "byte": {"path": "byte.npy", "dtype": "int8", "print": True},
    }
    assert cpu.succeed(job)["results"] == {"byte": [0, -2, 127, 0]}
    assert_same_bits(np.load(cpu.folder / "half.npy"), np.array([0.1, -2.7, np.inf, 0], "float16"))
    assert_same_bits(np.load(cpu.folder / "byte.npy"), np.array([0, -2, 127, 0], "int8"))
