"""x[mask] and argwhere, into outputs, elementwise functions and reductions."""

import json
import statistics

import numpy as np
import pytest
from support.runner import assert_same_bits, digests


def compare(runner, expressions, datasets, chunk_sizes=(None, 64)):
    operations = {f"r{i}": text for i, text in enumerate(expressions)}
    results = runner.evaluate(operations, datasets, chunk_sizes=chunk_sizes)
    for name, text in operations.items():
        assert_same_bits(results[name], eval(text, {**vars(np), **datasets}), text)


def whole_numbers(shape, dtype=np.float64):
    """NumPy sums these exactly too."""
    return np.random.default_rng(1).integers(-50, 50, shape).astype(dtype)


def test_outputs_keep_order_and_bits(runner):
    random = np.random.default_rng(0)
    bits = random.integers(0, 2**32, (2100, 3), np.uint32)
    bits[::5] |= 0x7F800000
    mask = random.random(bits.shape) < 0.4
    mask[600:1400] = False
    compare(runner, ["x[m]", "x[m[:, 0]]", "argwhere(m)"], {"x": bits.view(np.float32), "m": mask})


@pytest.mark.slow
def test_every_element_size_and_rows_longer_than_a_block(runner):
    datasets = {f"x{t}": whole_numbers((2049, 2), t) for t in ("b1", "i2", "f8", "c16")}
    expressions = [f"{name}[m]" for name in datasets]
    datasets |= {"m": whole_numbers(2049) > -40, "wide": whole_numbers((3, 33001), "f8")}
    compare(runner, [*expressions, "wide[[True, False, True]]", "xf8[:, :0][m]"], datasets)


def test_edge_shapes_and_forms(cpu):
    expressions = [
        *(f"x[{mask}]" for mask in ("x > 99", "x < 99", "x[..., 0] > 0", "x[:, 0, 0] > 0, 1:, 2")),
        *(f"argwhere({mask})" for mask in ("x", "x[:, 0, 0]", "x[:0]", "max(x) > 0", "x > 99")),
        "argwhere(x[None, None, None, None, None] > 0)",
        "x[:0][x[:0] > 0]",
        "x[:1][x[:1, 0, 0] < 99]",
        "x[max(x) > 0]",
        "x[max(x) < 0]",
        "x[x[..., 0] > 0][:, ::-2]",
        "x[x[..., 0] > 0][..., 1]",
        "x[x > 0][:, None] * [1, 2]",
        "x[x > 0][x[x > 0] < 9]",
        "x[x[..., 0] > 0][x[x[..., 0] > 0] < 9]",
        "x[argwhere(x[:, 0, 0] > 0)[:, 0]]",
    ]
    compare(cpu, expressions, {"x": whole_numbers((301, 5, 4))})


def test_elementwise_functions_stay_selections(cpu):
    expressions = [
        "sqrt(x[x > 0]) * 2 + y[x > 0]",
        "where(x[m] > y[m], x[m], 0.5)",
        "-int8(x[m]) // [1, 2, 3]",
        "clip(y[m], max=max(x) - 9)",
        "x[m] - max(x[m], axis=0, keepdims=True)",
        "isnan(y[m])",
        "(x[m] * 1j).imag",
        "sum(y[m], dtype=x[m].dtype) + x[m].ndim",
    ]
    x = whole_numbers((1500, 3))
    compare(cpu, expressions, {"x": x, "y": x[::-1].astype(np.int32), "m": x[:, 0] > 0})


def reductions_of(selection, names, axes):
    return [f"{name}({selection}, axis={axis})" for name in names.split() for axis in axes]


@pytest.mark.slow
def test_reductions(runner):
    x = whole_numbers((701, 3))
    x[x[:, 0] <= 0, 1:] = np.nan, np.inf
    expressions = reductions_of("x[x[:, 0] > 0]", "sum mean min", (None, 0, 1))
    compare(runner, expressions, {"x": x}, (None, 999))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float64"])
def test_every_reduction_on_every_axis(cpu, dtype):
    x = whole_numbers((40, 5, 2, 3), dtype)
    names = "sum mean min max any all nansum nanmean nanmin nanmax"
    expressions = reductions_of("x[m]", names, (None, 0, 1, (0, 2), (1, 2), "0, keepdims=True"))
    expressions += ["argmax(x[m], axis=-1)", "max(x[x < 0.5])", "min(x[x > 0])", "all(x[x > 0])"]
    compare(cpu, expressions, {"x": x, "m": whole_numbers((40, 5)) > 0}, (999,))


def test_moments_count_only_what_is_kept(cpu):
    x = whole_numbers(999)
    x[::7] = np.nan
    operations = {
        "var": "var(x[x > 0], ddof=1)",
        "std": "nanstd(x[~(x <= 0)])",
        "mean": "nanmean(x[~(x <= 0)] * 1j)",
        "least": "nanmin(x[~(x <= 0)])",
        "none": "stack([sum(x[x > 99]), mean(x[x > 99]), var(x[x > 99]), nanmax(x[isnan(x)])])",
    }
    results, kept = cpu.evaluate(operations, {"x": x}), list(x[x > 0])
    np.testing.assert_array_max_ulp(results["var"], statistics.variance(kept), 2)
    np.testing.assert_array_max_ulp(results["std"], statistics.pstdev(kept), 2)
    assert (results["mean"], results["least"]) == (statistics.mean(kept) * 1j, min(kept))
    assert_same_bits(results["none"], [0, np.nan, np.nan, np.nan])


def test_guards_see_only_what_is_kept(cpu):
    datasets = {"n": np.array([2, -1, 3, -9, 0]), "big": np.array([[1, 2], [2**62, 2**62]])}
    compare(cpu, ["2 ** n[n >= 0]", "n[n[n > -5]]", "sum(big[big[:, 0] < 5], axis=1)"], datasets)
    assert "integer power at element [3]" in cpu.refuse({"y": "2 ** n[n != -1]"}, datasets)
    assert "integer power at element [1]" in cpu.refuse({"y": "+(2 ** n)[n >= 0]"}, datasets)


def test_an_output_is_like_that_of_a_dense_array(cpu):
    x = whole_numbers((5000, 3), np.float32)
    job = cpu.job_for({"s": "x[x[:, 0] > 45]", "t": "s", "u": "s"}, {"x": x, "d": x[x[:, 0] > 45]})
    job["outputs"] = {
        "s": {"path": "out/s.npy", "print": True},
        "t": "print",
        "u": {"path": "out/u.npy", "dtype": "float16"},
        "d": "out/d.npy",
    }
    record, kept = cpu.succeed(job, "--chunk-size", 1), x[x[:, 0] > 45]
    assert digests(record)["s"] == digests(record)["t"] == digests(record)["d"]
    assert record["results"]["s"] == record["results"]["t"] == kept.tolist()
    assert record["outputs"]["u"]["shape"] == list(kept.shape)
    out = cpu.folder / "out"
    assert (out / "s.npy").read_bytes() == (out / "d.npy").read_bytes()
    assert_same_bits(np.load(out / "u.npy"), kept.astype(np.float16))
    assert sorted(path.name for path in out.iterdir()) == ["d.npy", "s.npy", "u.npy"]
    assert f"float32 {kept.shape}" in cpu.command("run", "job.yaml", "--devices", "cpu").stdout


def test_megabytes_from_several_workers(cpu):
    job = cpu.job_for({"i": "arange(1500000)", "s": "i[i % 1000 < 900]"}, {})
    del job["outputs"]["i"]
    cpu.succeed(job, "--devices", "cpu,cpu,cpu")
    i = np.arange(1500000)
    assert_same_bits(np.load(cpu.folder / "out/s.npy"), i[i % 1000 < 900])


def test_check_shows_an_unknown_length_and_needs_little_memory(cpu):
    job = {
        "datasets": {"x": {"generate": "normal", "shape": [10**11, 3], "seed": 1}},
        "operations": {"s": "x[x[:, 0] > 0]", "w": "argwhere(x > 0)", "t": "std(x[x > 0])"},
        "outputs": {"s": "s.npy", "w": "w.npy", "t": "print"},
    }
    command = ["check", cpu.write(job), "--host-memory", "64MiB", "--devices", "cpu"]
    assert "(?, 3)" in cpu.command(*command).stdout
    assert json.loads(cpu.command(*command, "--json").stdout)["steps"]["w"]["shape"] == [None, 2]


def test_the_limit_of_print_holds_for_what_is_kept(cpu):
    job = {
        "params": {"n": 10000},
        "operations": {"i": "arange(50000)", "s": "i[i < n]"},
        "outputs": {"s": "print"},
    }
    assert cpu.succeed(job)["results"]["s"] == list(range(10000))
    result = cpu.run(job, "--set", "n=10001", "--chunk-size", 1)
    assert result.returncode == 2
    assert "print takes up to 10,000 elements, and 's' has more" in result.stderr


@pytest.mark.parametrize(("expected", "status"), [("s > 0", 0), ("s > 1", 1), ("s[s > 9] < 0", 0)])
def test_expectations(cpu, expected, status):
    job = {"operations": {"i": "arange(5)", "s": "i[i > 0]"}, "expect": [expected]}
    assert cpu.run(job).returncode == status


@pytest.mark.parametrize("byte", [8, 2048 * 4, 2048 * 4 + 7], ids=["element", "count", "sign"])
def test_a_mismatch_names_the_step(sim, byte):
    job = sim.job_for({"kept": "x[m]"}, {"x": np.ones(4096, "f4"), "m": np.ones(4096, bool)})
    result = sim.run(job, "--devices", "0", environment={"GPUSIM_WRONG": f"0:{byte}"})
    assert result.returncode == 3
    assert "in step 'kept'" in result.stderr
    assert not list((sim.folder / "out").iterdir())


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("len(x[m])", "write sum(mask)"),
        ("x[m].shape", "write sum(mask)"),
        ("reshape(x[m], -1)", "not a selection of float64 and shape (?, 3); select last"),
        ("concatenate([x[m], x])", "known length"),
        ("x[m] and 1", "known length"),
        ("x[m][0]", "as in s[:, 0]"),
        ("x[x > 0][..., 0]", "as in s[:, 0]"),
        ("x[m][:, [0]]", "select last"),
        ("x[m][m]", "two masks of the whole array"),
        ("x[m] + x", "select from both"),
        ("x[m] + x[~m]", "the same mask"),
        ("x[m] + x[m][:, 0]", "as many axes"),
        ("x[m] + [1, 2]", "do not broadcast"),
        ("x[x[0] > 0]", "(3,) cannot mask a float64 array of shape (2, 3)"),
        ("x[:, x[0] > 0]", "must be the first index"),
        ("sum(x[x > 0], axis=1)", "axis 1 is out of range"),
        ("argmin(x[m])", "write argmin(where(mask, x, inf))"),
        ("min(x[x > 9])", "step 'y' meets min of nothing"),
        ("nanmax(x[m & ~m], axis=0)", "step 'y' meets max of nothing"),
    ],
)
def test_bad_input(cpu, expression, cause):
    datasets = {"x": np.ones((2, 3)), "m": np.array([True, False])}
    assert cause in cpu.refuse({"y": expression}, datasets)


@pytest.mark.gpu
def test_at_a_size_that_fills_a_gpu(gpu):
    expressions = ["x[x > 0]", "x[x[:, 0] > 40]", "argwhere(x > 47)", "sum(int64(x[x > 0]))"]
    compare(gpu, expressions, {"x": whole_numbers((4_000_037, 5), np.float32)}, (None,))


def test_a_mask_that_is_one_constant(cpu):
    x = np.arange(3)
    results = cpu.evaluate({"all": "x[bool(1)]", "none": "x[bool(0)]"}, {"x": x})
    assert_same_bits(results["all"], x[np.True_])
    assert_same_bits(results["none"], x[np.False_])
