"""cumsum along any axis, and of arrays that are cut into blocks."""

import json

import numpy as np
import pytest
from support import ordering
from support.random_job import make_values
from support.runner import assert_same_bits


def values(dtype, shape):
    """Integers wrap. Floats start with negative zeros, and end in an infinity and then NaNs."""
    random, dtype = np.random.default_rng(shape), np.dtype(dtype)
    if dtype.kind in "iu":
        return np.frombuffer(random.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape)
    x = np.empty(shape, dtype)
    numbers = x.reshape(-1).view(x.real.dtype)
    numbers[:] = random.standard_normal(numbers.size, numbers.dtype)
    numbers[: numbers.size // 50] = -0.0
    numbers[[-numbers.size // 20, -numbers.size // 40, -numbers.size // 80]] = (
        np.inf,
        -np.inf,
        -np.nan,
    )
    return x


def ones(dtype, shape):
    return {"x": {"generate": "full", "value": 1, "shape": shape, "dtype": dtype}}


def passes(runner, job, *options):
    result = runner.command("check", runner.write(job).name, "--json", "--devices", "cpu", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["passes"]


def test_short_scans_along_every_axis(runner):
    shapes = {"float32": (3, 301, 7), "int64": (70, 33, 3), "complex128": (2, 19, 150)}
    random = np.random.default_rng(1)
    datasets = {f"x_{t}": make_values(random, np.dtype(t), s, "special") for t, s in shapes.items()}
    datasets["x_wide"] = values("float64", (5, 3, 1100))
    operations = {f"{x}_{axis}": f"cumsum({x}, {axis})" for x in datasets for axis in (0, 1)}
    results = runner.evaluate(operations, datasets, chunk_sizes=(None, 64))
    for name, x in datasets.items():
        for axis in (0, 1):
            assert_same_bits(results[f"{name}_{axis}"], ordering.cumsum(x, axis), f"{name} {axis}")


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [
        ("int64", (524_309,), 0),
        ("float64", (1_100_009,), 0),
        ("uint64", (174_767, 3), 0),
        ("complex128", (110_017, 5), 0),
        ("int64", (509, 1031), 0),
        ("float32", (2203, 1031), 0),
        pytest.param("int64", (2, 251 * 8363), 1, marks=pytest.mark.slow),
        pytest.param("complex128", (2, 181 * 179, 33), 1, marks=pytest.mark.slow),
    ],
)
def test_scans_in_blocks(runner, dtype, shape, axis):
    x = values(dtype, shape)
    operations = {"y": f"cumsum(x, {axis})"}
    assert len(passes(runner, runner.job_for(operations, {"x": x}))) > 2
    sizes = (None, 100_000) if runner.backend == "cpu" else (700_000,)
    results = runner.evaluate(operations, {"x": x}, chunk_sizes=sizes)
    assert_same_bits(results["y"], ordering.cumsum(x, axis))


def test_long_scans_among_other_steps(cpu):
    datasets = {"x": values("int16", (600_011,)), "f": values("float64", (70_001, 9))}
    expressions = [
        "cumsum(x)[1:] - cumsum(x)[:-1]",
        "cumsum(x)[::-1001]",
        "cumsum(x, dtype='int8')",
        "cumsum(x > 0)[-1]",
        "cumsum(cumsum(cumsum(cumsum(cumsum(x)))))",
        "cumsum(f[:, 1:], 0)[:, 2]",
        "cumsum(f[:, 4])",
    ]
    operations = {f"r{i}": text for i, text in enumerate(expressions)}
    results = cpu.evaluate(operations, datasets)
    for name, text in operations.items():
        assert_same_bits(results[name], eval(text, {"cumsum": ordering.cumsum, **datasets}), text)


@pytest.mark.parametrize(("shape", "axis"), [((41, 20_011), 0), ((2, 2_097_169), 1)])
def test_long_scans_that_cannot_be_cut(cpu, shape, axis):
    x = values("float64", shape)
    results = cpu.evaluate({"y": f"cumsum(x, {axis})"}, {"x": x})
    assert_same_bits(results["y"], ordering.cumsum(x, axis))


@pytest.mark.parametrize("dtype", ["int64", "float64"])
@pytest.mark.parametrize(
    ("shape", "axis"), [([16_000_057], 0), ([16_001, 1000], 0), ([2, 8_000_000], 1)]
)
def test_scans_stream_beyond_the_budget(cpu, dtype, shape, axis):
    """The 122 MiB are all ones, so each of the n sums of a line is its position."""
    operations = {"y": f"sum(cumsum(x, {axis}))"}
    results = cpu.evaluate(operations, ones(dtype, shape), "--host-memory", "16MiB")
    assert results["y"] == np.prod(shape) * (shape[axis] + 1) // 2


def test_a_scan_of_a_reduction_streams_the_reduction(cpu):
    operations = {"y": "cumsum(sum(x, axis=1))"}
    results = cpu.evaluate(operations, ones("int32", [4000, 4000]), "--host-memory", "16MiB")
    assert_same_bits(results["y"], 4000 * np.arange(1, 4001))


def test_carries_of_carries(cpu):
    """The blocks' totals are too many for one chunk, so their scan is cut in its turn."""
    job = cpu.job_for({"y": "cumsum(x, 0)[::1000, -1]"}, ones("int64", [6001, 8000]))
    assert len(passes(cpu, job)) == 5
    cpu.succeed(job)
    assert_same_bits(np.load(cpu.folder / "out/y.npy"), np.arange(1, 6002, 1000))


def test_the_passes_of_a_series_are_sampled_as_one(sim):
    """Each pass is one chunk. The series has eight stretches, and one pass joins their carries."""
    job = sim.job_for({"y": "cumsum(x)"}, ones("float64", [4_000_000]))
    for mode, checked in [("auto", 3), ("full", 10)]:
        record = sim.succeed(job, "--devices", "0", "--chunk-size", "128MiB", "--validate", mode)
        assert record["passes"] == record["validation"]["chunks_total"] == 10
        assert record["validation"]["chunks_checked"] == checked
    assert_same_bits(np.load(sim.folder / "out/y.npy"), np.arange(1.0, 4_000_001))
