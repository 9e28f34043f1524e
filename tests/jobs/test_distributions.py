"""histogram, bincount, quantile, percentile and median, against NumPy and exact sums."""

import json

import numpy as np
import pytest
from support.distributions import assert_same_numbers, exact_bincount
from support.exact import canonical
from support.random_job import make_values
from support.runner import assert_same_bits

NUMPY = {
    **{name: getattr(np, name) for name in dir(np) if not name.startswith("_")},
    "histogram": lambda *arguments, **keywords: np.histogram(*arguments, **keywords)[0],
}
BUDGETS = ("--host-memory", "256MiB", "--device-memory", "256MiB")
slow = pytest.mark.slow


def values(dtype, shape, style="ordinary"):
    return make_values(np.random.default_rng(5), np.dtype(dtype), shape, style)


def agree(runner, expressions, datasets, *options, chunk_sizes=(None,), same=assert_same_bits):
    """Each expression means the same to NumPy."""
    operations = {f"r{i}": text for i, text in enumerate(expressions)}
    results = runner.evaluate(operations, datasets, *options, chunk_sizes=chunk_sizes)
    for name, text in operations.items():
        with np.errstate(all="ignore"):
            same(results[name], canonical(eval(text, {**NUMPY, **datasets})), text)


def around_edges(dtype, low, high, bins):
    edges = np.linspace(low, high, bins + 1).astype(dtype)
    beside = [np.nextafter(edges, dtype(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([edges, *beside, np.array([np.nan, np.inf, -np.inf], dtype)])


def test_histogram_counts_by_numpys_edges(runner):
    datasets = {
        "a": around_edges(np.float32, -0.7, 2.3, 9000),
        "b": around_edges(np.float64, -0.7, 2.3, 9000),
        "c": np.array([1, 2, 3, 4, np.nan]),
    }
    expressions = [f"histogram({x}, {n}, range=(-0.7, 2.3))" for x in "ab" for n in (1, 30, 9000)]
    expressions += [
        "histogram(c, 2, range=(1, 4))",
        "histogram(c, 3, range=(2, 2))",
        "histogram(c[:0], 3, range=(0, 1))",
        "histogram(b, [-inf, -0.5, 0, 0, 0.01, 0.02, 0.03, 1, 2.3, 2.3])",
        "histogram(a, 9000, range=(float32(-0.7), 2.3))",
        "histogram(b, 9000, range=(float32(-0.7), float32(2.3)))",
        "histogram(a[:9001], 777)",
    ]
    agree(runner, expressions, datasets, chunk_sizes=(None, "50KiB"))


@slow
def test_histogram_of_computed_ranges_and_selections(cpu):
    datasets = {"x": values("float32", (301, 7)), "k": values("int16", 999)}
    expressions = [
        "histogram(x, 777)",
        "histogram(k, 199)",
        "histogram(k, 50, range=(-100, 100))",
        "histogram(x, 40, range=(min(x) / 2, max(x)))",
        "histogram(x[x > 1], 33)",
        "histogram(x[x > 100], 3)",
        "histogram(k[k > 7], 5, weights=k[k > 7])",
        "histogram(x, arange(5) ** 2)",
        "histogram(x, 9, range=(-2, 2), density=True)",
        "histogram(x[:0])",
    ]
    agree(cpu, expressions, datasets, chunk_sizes=(None, 999))


def test_bincount_sums_exactly(runner):
    i = np.random.default_rng(1).integers(0, 6, 700) ** 4
    datasets = {
        "i": i,
        "w": values("float64", 700, "wide"),
        "v": values("float32", (700, 3)),
        "s": np.where(i < 100, values("float64", 700, "special"), 1e-310),
    }
    operations = {f"by_{w}": f"bincount(i, {w}, 700)" for w in "wvs"}
    operations["counts"] = "bincount(i, minlength=5000)"
    operations["nothing"] = "bincount(i[:0], v[:0], 2)"
    results = runner.evaluate(operations, datasets, chunk_sizes=(None, "8KiB"))
    for w in "wvs":
        assert_same_bits(results[f"by_{w}"], exact_bincount(i, datasets[w], 700), w)
    assert_same_bits(results["counts"], np.bincount(i, minlength=5000))
    assert_same_bits(results["nothing"], np.zeros((2, 3)))


@slow
def test_weights_of_selections_and_histograms(runner):
    i, v = values("int8", 900), values("float32", (900, 2), "wide")
    operations = {
        "kept": "bincount(i[i >= 0], weights=v[i >= 0], minlength=100)",
        "binned": "histogram(i, 4, range=(0, 100), weights=v[:, 0])",
    }
    results = runner.evaluate(operations, {"i": i, "v": v}, chunk_sizes=(None, 999))
    i, v = i[i >= 0], v[i >= 0]
    assert_same_bits(results["kept"], exact_bincount(i, v, 100))
    assert_same_bits(results["binned"], exact_bincount(i // 25, v[:, 0], 4, np.float32))


def test_every_way_to_select(runner):
    x = values("float32", (18, 1100))
    with_nan = np.where(np.arange(x.size).reshape(x.shape) == 7, -np.float32(np.nan), x)
    expressions = [
        "median(x)",
        "median(y)",
        "median(reshape(y[:15], (-1, 1)), axis=0)",
        "median(y, axis=0)",
        "median(y, axis=1)",
        "median(z, axis=0)",
    ]
    datasets = {"x": x, "y": with_nan, "z": np.append(with_nan, x).reshape(-1, 2)}
    agree(runner, expressions, datasets, chunk_sizes=(None, "30KiB"))


@slow
@pytest.mark.parametrize(
    ("dtype", "style"),
    [("float64", "wide"), ("int64", "wide"), ("uint16", "wide"), ("int8", "small")],
)
def test_quantiles_of_each_width(runner, dtype, style):
    q = [0.5, 1, 0.001, 0.5, 0, 0.50001, 0.77]
    expressions = [f"quantile(x, {q})", f"quantile(x[:50], {q})", f"quantile(x[:3001], {q})"]
    agree(runner, expressions, {"x": values(dtype, 17001, style)}, chunk_sizes=(None, "9KiB"))


@slow
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float32", "float64"])
def test_types_axes_and_special_values(cpu, dtype):
    x = values(dtype, (5, 4, 6), "special")
    finite = np.where(np.isnan(x), x.dtype.type(1), x)
    calls = ["median({}", "quantile({}, [1, 0]"]
    if dtype != "bool":
        calls += [f"quantile({{}}, {q}" for q in (0.3, 0.9, 1.0, [0.25, 0.5], "float32([0.7])")]
        calls += ["percentile({}, 99", "percentile({}, arange(3) * 50"]
    options = [f"axis={axis}" for axis in (None, 0, 1, -1, (0, 2), (1, 2), ())]
    options += ["axis=1, keepdims=True", "keepdims=True"]
    expressions = [f"{c.format(name)}, {o})" for c in calls for o in options for name in "xy"]
    agree(cpu, expressions, {"x": x, "y": finite}, chunk_sizes=(None, 64), same=assert_same_numbers)


@slow
def test_long_lanes_and_many_columns(cpu):
    datasets = {
        "long": values("float32", (2, 70001, 2)),
        "wide": values("int16", (300, 25, 24), "wide"),
        "ties": values("float32", (20000, 40), "small"),
    }
    expressions = [
        "quantile(long, [0.1, 0.6], axis=1)",
        "quantile(long, arange(1001) / 1000)",
        "median(long, axis=(0, 1))",
        "median(wide, axis=0)",
        "quantile(wide * wide[0], [0.2, 0.8], axis=0)",
        "median(wide[1:], axis=0)",
        "median(ties, axis=0)",
        "median(reshape(ties, (40, -1)), axis=1)",
    ]
    agree(cpu, expressions, datasets, chunk_sizes=(None, "200KiB"))


@slow
def test_quantiles_of_selections(cpu):
    x = values("float32", (9000, 2))
    x[::7, 0] = np.nan
    expressions = [
        "median(x[x > 1])",
        "quantile(x[x > 1], [0.05, 1])",
        "median(x[x[:, 0] > 1], axis=0)",
        "median(x[x[:, 0] > 1], axis=1)",
    ]
    agree(cpu, expressions, {"x": x}, chunk_sizes=(None, "20KiB"))


def test_zeros_extremes_and_nothing(cpu):
    datasets = {
        "z": np.array([-0.0, -0.0]),
        "big": np.full(3, 3e38, np.float32),
        "one": np.ones(()),
    }
    expressions = ["median(z)", "median(z[:1])", "median(big)", "median(big[1:])", "median(one)"]
    expressions += [f"quantile({x}, {q})" for x in ("z", "z[:1]") for q in (0, 0.0, 0.5, 1.0)]
    expressions += ["quantile(z, [])", "median(big[:0, None], axis=1)"]
    agree(cpu, expressions, datasets)
    operations = {"a": "median(z[:0])", "b": "median(z[z > 0])", "c": "quantile(both, [0, 1])"}
    results = cpu.evaluate(operations, {**datasets, "both": np.array([0.0, -0.0])})
    assert_same_bits(results["a"], np.nan)
    assert_same_bits(results["b"], np.nan)
    assert_same_bits(results["c"], [-0.0, 0.0])


def plan_of(cpu, expression, shape, dtype):
    """Of a file with holes, which takes no room."""
    np.lib.format.open_memmap(cpu.folder / "x.npy", "w+", dtype, shape)
    job = cpu.write(cpu.job_for({"r": expression}, {"x": {"path": "x.npy"}}))
    result = cpu.command("check", job, "--json", *BUDGETS)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("expression", "shape", "dtype", "reads"),
    [
        ("median(x)", (2**30,), "float32", 2),
        ("median(x[x > 0])", (2**20, 2**10), "float32", 2),
        ("quantile(x, [0.25, 0.75])", (2, 2**30), "int16", 1),
        ("median(x)", (2**29,), "float64", 4),
        ("median(x, axis=0)", (2**24, 64), "float32", 3),
        ("median(x, axis=0)", (2**10, 2**10, 2**10), "float32", 1),
        ("quantile(x, 0.9, axis=1)", (2**10, 2**10, 2**10), "float32", 1),
        ("median(x, axis=1)", (2**20, 2**10), "float32", 1),
        ("histogram(x, 1000)", (2, 2**29), "float32", 2),
    ],
)
def test_large_arrays_take_few_reads(cpu, expression, shape, dtype, reads):
    plan = plan_of(cpu, expression, shape, dtype)
    assert round(plan["bytes"]["read"] / 2**32) == reads


def test_a_value_for_each_row_is_not_computed_for_each_block_of_columns(cpu):
    plan = plan_of(cpu, "median(x - max(x, 1, keepdims=True), axis=0)", (64, 2**18), "float32")
    assert plan["bytes"]["read"] <= 2 * 2**26


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("bincount(i, minlength=3)", "an index out of range at element [2]"),
        ("bincount(i, minlength=9)", "an index out of range at element [3]"),
        ("bincount(i[i != 5], minlength=3)", "an index out of range at element [3]"),
        ("bincount(i)", "minlength is required"),
        ("bincount(x, minlength=3)", "1-D array of integers"),
        ("bincount(i, x[1:], 9)", "(n,) or (n, d) for indices (4,), not (3,)"),
        ("bincount(i[i > 0], x, 9)", "the same mask"),
        ("bincount(i, x * 1j, 9)", "weights must be real"),
        ("histogram(x, 0, (0, 1))", "from 1 to 2^24, not 0"),
        ("histogram(x, 2**24 + 1, (0, 1))", "from 1 to 2^24"),
        ("histogram(x, 3, (1, 0))", "finite and ascend, not (1.0, 0.0)"),
        ("histogram(x, 3, (0, inf))", "finite and ascend"),
        ("histogram(x, 3, 1)", "two real numbers"),
        ("histogram(x)", "range that is not finite"),
        ("histogram(x, 99, (1, 1.000001))", "too many bins"),
        ("histogram(x, 99, (x[0], x[0] + 1e-6))", "too many bins"),
        ("histogram(x, [0, 2, 1])", "edges that do not ascend, at bin 1"),
        ("histogram(x, i)", "edges that do not ascend at element [2]"),
        ("histogram(x, [0, 1], (0, 1))", "only when bins is a number"),
        ("histogram(x, weights=i[1:])", "the data's shape (4,), not (3,)"),
        ("histogram(x * 1j)", "no order"),
        ("median(x * 1j)", "no order"),
        ("median(x, axis=1)", "axis 1 is out of range"),
        ("quantile(x, [0.5, 50])", "from 0 to 1, not 50.0"),
        ("percentile(x, nan)", "from 0 to 100, not nan"),
        ("quantile(x, x)", "a q out of range at element [1]"),
        ("quantile(x, [[0.5]])", "a real number or a list"),
        ("quantile(x, 0.5, method='nearest')", "method must be one of 'linear'"),
        ("quantile(x > 0, 0.5)", "bools cannot be interpolated"),
        ("quantile(x[:0], 0.5)", "quantile of nothing"),
        ("quantile(x[x > 9], 0.5)", "quantile of nothing"),
    ],
)
def test_bad_input(cpu, expression, message):
    datasets = {"x": np.array([1, 2, 3, np.nan], np.float32), "i": np.array([0, 2, 5, -1])}
    assert message in cpu.refuse({"r": expression}, datasets)


@pytest.mark.gpu
def test_at_a_size_that_fills_a_gpu(gpu):
    random = np.random.default_rng(2)
    x = random.standard_normal((4096, 4096), np.float32)
    i = random.integers(0, 300, x.size, np.int32)
    expressions = [
        "median(x)",
        "median(x[x > 1])",
        "quantile(float64(x), [0.01, 0.5])",
        "median(x, axis=0)",
        "median(x, axis=1)",
        "median(reshape(x, (-1, 16)), axis=0)",
        "median(reshape(x, (-1, 16)), axis=1)",
        "histogram(x, 100, range=(-3, 3))",
        "histogram(x, 100000)",
        "bincount(i, minlength=300)",
        # NumPy's own sums of these are exact.
        "bincount(i, rint(reshape(x, -1) * 1e6), 300)",
    ]
    agree(gpu, expressions, {"x": x, "i": i})
