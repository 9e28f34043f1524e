"""Memory budgets bind, whatever the size of the data."""

import json
import re

import numpy as np
import pytest
from support.runner import assert_same_bits

MIB = 2**20
SHAPE = (2**21, 32)


@pytest.fixture
def large(tmp_path):
    """256 MiB, nearly all of it a hole in the file."""
    x = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "float32", SHAPE)
    x[-1] = np.arange(32)
    x.flush()
    return {"x": {"path": "x.npy"}}


# A sanitizer's own memory would count too.
@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--chunk-size 1GiB --threads 16"])
def test_the_peak_stays_under_the_host_budget(cpu, large, options):
    operations = {"y": "max(abs(x[1:] - x[:-1]) - mean(x, axis=0), axis=1)", "top": "max(x)"}
    record = cpu.succeed(cpu.job_for(operations, large), "--host-memory", "64MiB", *options.split())
    assert MIB < record["peak_host_bytes"] <= 64 * MIB
    assert np.load(cpu.folder / "out/y.npy")[-1] == np.float32(31 - 31 / SHAPE[0])


@pytest.mark.slow
@pytest.mark.unwrapped
def test_budgets_bind_on_gpus(cuda, large):
    """The driver has host memory of its own, which a job of one element shows."""
    cuda.environment["GPUSIM_MEMORY"] = "32"
    options = ["--devices", "0", "--host-memory", "64MiB", "--device-memory", "16MiB"]
    job = cuda.job_for({"y": "max(x[:n, -1])"}, large)
    job |= {"params": {"n": 1}, "outputs": {"y": "print"}}
    idle = cuda.succeed(job, *options)
    record = cuda.succeed(job, *options, "--set", f"n={SHAPE[0]}", "--chunk-size", "1GiB")
    assert record["results"] == {"y": 31}
    assert record["peak_host_bytes"] - idle["peak_host_bytes"] <= 64 * MIB
    plan = cuda.command("check", "job.yaml", "--json", *options, "--set", f"n={SHAPE[0]}")
    assert 0 < json.loads(plan.stdout)["bytes"]["device_memory"] <= 16 * MIB


@pytest.mark.parametrize("side", ["host", "device"])
def test_what_must_fit_and_does_not_is_refused(sim, large, side):
    message = sim.refuse({"y": "x[:2] @ x.T"}, large, f"--{side}-memory", "64MiB")
    assert "does not fit" in message
    assert f"--{side}-memory" in message
    assert not (sim.folder / "out").exists()


def test_a_refusal_names_the_array_whose_rows_are_too_long(cpu):
    datasets = {"x": {"generate": "arange", "shape": [2, 2**24]}}
    message = cpu.refuse({"y": "max(abs(fft(x)))"}, datasets, "--host-memory", "64MiB")
    assert "'y' does not fit: with its array of shape" in message


@pytest.mark.slow
def test_a_few_long_rows_stream(runner):
    """No row fits the budgets. Small whole numbers make NumPy's float64 sums exact."""
    x = np.random.default_rng(1).integers(-99, 100, (3, 2**20 + 2)).astype(np.float64)
    x[1, 5] = np.nan
    folded = x.reshape(3, -1, 2)
    expected = {
        "nansum(x, axis=1)": np.nansum(x, axis=1),
        "nanmean(x + 1, axis=1)": np.nanmean(x + 1, axis=1),
        "argmax(reshape(x, (3, -1, 2)), axis=1)": folded.argmax(axis=1),
        "nanmean(x, axis=0)": np.nanmean(x, axis=0),
        "max(x[1:], axis=0)": x[1:].max(axis=0),
        "x[:, 1::2]": x[:, 1::2],
        "argmin(x, axis=0, keepdims=True)": x.argmin(axis=0, keepdims=True),
    }
    operations = {f"y{number}": text for number, text in enumerate(expected)}
    results = runner.evaluate(operations, {"x": x}, "--host-memory=8MiB", "--device-memory=8MiB")
    for name, text in operations.items():
        assert_same_bits(results[name], expected[text], text)


@pytest.mark.slow
def test_no_kernel_makes_cuda_grow_its_stacks(nvrtc):
    """CUDA reserves a stack past its default of 1 KiB for every thread, outside any budget."""
    operations = {"short": "std(x[:, :5], axis=1)", "long": "std(x, axis=1)"}
    job = nvrtc.write(nvrtc.job_for(operations, {"x": np.ones((2, 99))}))
    report = nvrtc.command("check", job, "--devices", "cpu", "--keep-kernels", "kept").stdout
    assert 0 < max(map(int, re.findall(r"(\d+) bytes of stack", report))) <= 1024


@pytest.mark.parametrize("text", ["mean(x[1:], axis=0)", "std(x, axis=0)", "median(x[1:], axis=0)"])
def test_a_stack_of_large_frames_fits_a_small_budget(cpu, text):
    x = {"generate": "uniform", "shape": [300, 2048, 2048], "dtype": "float32", "seed": 1}
    job = cpu.write(cpu.job_for({"y": text}, {"x": x}))
    result = cpu.command("check", job, "--devices", "cpu", "--host-memory", "128MiB")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("columns", [7001, 7013, 7027, 7040])
@pytest.mark.parametrize("text", ["sum(x / 3, axis=0)", "x[:2, :1000] @ x"])
def test_the_memory_that_a_refusal_asks_for_is_enough(cpu, columns, text):
    datasets = {"x": {"generate": "arange", "shape": [1000, columns]}}
    cpu.write(cpu.job_for({"y": text}, datasets))
    check = ("check", "job.yaml", "--devices", "cpu", "--host-memory")
    message = cpu.command(*check, "8MiB").stderr
    needed = re.search(r"needs ([\d.]+) MiB", message)[1]
    result = cpu.command(*check, f"{needed}MiB")
    assert result.returncode == 0, result.stderr


def test_a_refusal_names_the_largest_part(cpu):
    datasets = {"w": {"generate": "full", "value": 1.0, "shape": [100_000, 64]}}
    sums = {"y": "bincount(arange(len(w)) % 1000, w, 1000)"}
    message = cpu.refuse(sums, datasets, "--host-memory", "64MiB")
    assert "exact running states for its result of shape (1000, 64)" in message
    datasets = {"x": {"generate": "arange", "shape": [2**16, 2**8]}}
    product = {"y": "x[:2] @ x.T"}
    assert "held whole" in cpu.refuse(product, datasets, "--host-memory", "64MiB")
