"""topk, argtopk, sort, cumsum and softmax."""

import numpy as np
import pytest
from support import ordering
from support.random_job import REALS, make_values
from support.runner import assert_same_bits

ORACLES = {name: getattr(ordering, name) for name in ("topk", "argtopk", "sort", "cumsum")}
BUDGETS = ["--host-memory", "256MiB", "--device-memory", "256MiB"]


def values(dtype, shape, style="special"):
    """Special floats include NaNs of either sign, each with a payload of its own."""
    random, dtype = np.random.default_rng(shape), np.dtype(dtype)
    x = make_values(random, dtype, shape, style)
    if dtype.kind == "f" and style == "special":
        bits = x.view(f"u{dtype.itemsize}")
        noise = np.frombuffer(random.bytes(x.nbytes), bits.dtype).reshape(shape)
        bits[np.isnan(x)] |= noise[np.isnan(x)]
    return x


def check(runner, expressions, datasets, chunk_sizes=(None, 20_000)):
    """Each expression is also Python, with the oracles for functions."""
    operations = {f"r{i}": text for i, text in enumerate(expressions)}
    results = runner.evaluate(operations, datasets, chunk_sizes=chunk_sizes)
    for name, text in operations.items():
        assert_same_bits(results[name], eval(text, {**ORACLES, **datasets}), text)


def tops(name, *ks):
    return [f"{function}({name}, {k})" for k in ks for function in ("topk", "argtopk")]


def test_ties_zeros_and_nans(runner):
    x = np.array([0.0, np.nan, -0.0, np.inf, -np.nan, 0.0, -np.inf], np.float32)
    operations = {"tied": "argtopk(t, 2)", "order": "argtopk(x, 7)", "sorted": "sort(x)"}
    results = runner.evaluate(operations, {"t": np.float32([3, 2, 3, 2, 1, 1]), "x": x})
    assert results["tied"].tolist() == [0, 2]
    assert results["order"].tolist() == [1, 4, 3, 0, 5, 2, 6]
    assert_same_bits(results["sorted"], x[[6, 2, 0, 5, 3, 1, 4]])


def test_sort_around_every_size_of_tile(runner):
    shapes = [(300, 1), (300, 7), (131, 10), (37, 128), (9, 129), (3, 1792), (3, 1793), (9001,)]
    datasets = {f"x{i}": values("float32", shape) for i, shape in enumerate(shapes)}
    check(runner, [f"sort({name})" for name in datasets], datasets)


def test_topk_by_filter_and_by_sort(runner):
    datasets = {
        "short": values("float32", (131, 10)),
        "medium": values("float32", (9, 129), "small"),
        "long": values("float32", (3, 7001)),
        "plain": values("float32", (3, 7001), "ordinary"),
    }
    expressions = [*tops("short", 1, 10), *tops("medium", 8, 129), *tops("long", 10, 33, 2000)]
    check(runner, [*expressions, *tops("plain", 10, 257, 7001)], datasets)


@pytest.mark.slow
def test_topk_of_rows_that_defeat_a_threshold(runner):
    rising = np.arange(4200, dtype=np.uint32)
    last = np.where(rising == 4199, 1, 0).astype(np.uint32)
    x = np.stack([rising, rising[::-1], rising // 50, 0 * rising, ~(0 * rising), last])
    check(runner, tops("x", 1, 32, 100, 256, 300), {"x": x}, chunk_sizes=(None,))


@pytest.mark.slow
def test_every_real_type(runner):
    datasets = {f"x_{dtype}": values(dtype, (2, 2100)) for dtype in REALS}
    datasets |= {f"y_{dtype}": values(dtype, (2, 50), "wide") for dtype in REALS}
    expressions = [text for name in datasets for text in [f"sort({name})", *tops(name, 5)]]
    expressions += [f"argtopk(x_{dtype}, 1900)" for dtype in REALS]
    check(runner, expressions, datasets, chunk_sizes=(None,))


@pytest.mark.slow
@pytest.mark.parametrize("level", ["baseline", "avx2"])
def test_narrower_instruction_sets(cpu, level):
    cpu.environment["GPUBATCH_SIMD"] = level
    test_every_real_type(cpu)


def test_topk_of_one_row_in_uneven_blocks(runner):
    x = values("float32", (3 * 2**18 + 2,), "ordinary")
    x[[0, 2**18, 2**18 + 1, 2**19 + 1, 2**19 + 2, -1]] = 99
    check(runner, tops("x", 10), {"x": x}, chunk_sizes=(None, 64))


@pytest.mark.slow
def test_topk_of_several_rows_in_uneven_blocks(runner):
    length = 2**22 + 1
    ends = [0, 2**21, 2**21 + 1, length - 1]
    x = np.zeros((2, length), np.int8)
    x[0, ends], x[1, ends] = [1, 2, 3, 4], [7, 7, 8, 7]
    operations = {"top": "topk(int64(x), 5)", "at": "argtopk(int64(x), 5)"}
    results = runner.evaluate(operations, {"x": x}, chunk_sizes=(64,))
    assert results["top"].tolist() == [[4, 3, 2, 1, 0], [8, 7, 7, 7, 0]]
    assert results["at"].tolist() == [[*ends[::-1], 1], [ends[2], 0, ends[1], ends[3], 1]]


@pytest.mark.slow
def test_topk_streams_a_row_beyond_the_budget(cpu):
    x = {"generate": "arange", "shape": [50_000_000], "dtype": "int32"}
    operations = {"top": "topk(-abs(x - 41234567), 3)", "at": "argtopk(-abs(x - 41234567), 3)"}
    results = cpu.evaluate(operations, {"x": x}, "--host-memory", "32MiB")
    assert results["top"].tolist() == [0, -1, -1]
    assert results["at"].tolist() == [41234567, 41234566, 41234568]


def test_cumsum(runner):
    datasets = {
        "short": values("float32", (300, 5)),
        "long": values("float32", (2, 9001), "ordinary"),
        "pairs": values("complex128", (3, 2200), "ordinary"),
        "few": values("int64", (300, 64), "wide"),
        "piece": values("int64", (9, 65), "wide"),
        "pieces": values("uint64", (2, 70_001), "wide"),
        "zeros": np.float32([[-0.0, -0.0, 0.0, -0.0]]),
    }
    check(runner, [f"cumsum({name}, axis=-1)" for name in datasets], datasets)


@pytest.mark.slow
def test_cumsum_types_and_tiles_of_several_long_rows(runner):
    dtypes = ["bool", "int8", "uint16", "float64", "complex64"]
    datasets = {f"x_{dtype}": values(dtype, (70,)) for dtype in dtypes}
    expressions = [f"cumsum({name})" for name in datasets]
    expressions += [f"cumsum(x_int8, dtype='{dtype}')" for dtype in ("int8", "bool", "float64")]
    datasets["many"] = values("float32", (1025, 2115), "ordinary")
    check(runner, [*expressions, "cumsum(many, axis=1)"], datasets, chunk_sizes=("64MiB",))


@pytest.mark.slow
def test_other_axes_and_empty_arrays(runner):
    datasets = {
        "x": values("float32", (5, 6, 7)),
        "none": np.zeros((0, 4), np.float32),
        "hollow": np.zeros((4, 0), np.float32),
    }
    expressions = ["topk(x, 2, axis=0)", "argtopk(x, 3, axis=-2)", "sort(x, axis=1)"]
    expressions += ["cumsum(x, axis=0)", "sort(x)[1:] > sort(x)[:-1]", "sort(none)", "sort(hollow)"]
    expressions += ["cumsum(hollow, axis=1)", *tops("x", 0), *tops("none", 2), *tops("hollow", 0)]
    check(runner, expressions, datasets, chunk_sizes=(None, 64))


def test_no_axis_means_all_elements(cpu):
    x = values("float64", (5, 6), "ordinary")
    operations = {"s": "sort(x, None)", "t": "argtopk(x, 4, None)", "p": "softmax(x, None)"}
    results = cpu.evaluate(operations, {"x": x})
    assert_same_bits(results["s"], np.sort(x, None))
    assert_same_bits(results["t"], ordering.argtopk(x.ravel(), 4))
    ordering.assert_softmax(results["p"], x, None)


def test_softmax(runner):
    x = values("float32", (40, 10), "ordinary")
    x[0] += 1e4
    x[1, 0], x[2, 0], x[3, 0], x[4] = -np.inf, np.inf, np.nan, -np.inf
    written = "exp(x - max(x, axis=-1, keepdims=True))"
    operations = {"p": "softmax(x)", "q": f"{written} / sum({written}, axis=-1, keepdims=True)"}
    results = runner.evaluate(operations, {"x": x}, chunk_sizes=(None, 64))
    ordering.assert_softmax(results["p"], x)
    assert_same_bits(results["p"], results["q"])


def test_softmax_types_and_axes(cpu):
    cases = {
        "long": (values("float64", (3, 700), "ordinary"), -1),
        "first": (values("int8", (50, 3)), 0),
        "middle": (values("int32", (4, 5, 6), "small"), 1),
        "hollow": (np.zeros((4, 0)), -1),
    }
    operations = {f"p_{name}": f"softmax({name}, {axis})" for name, (_, axis) in cases.items()}
    results = cpu.evaluate(operations, {name: x for name, (x, _) in cases.items()})
    for name, (x, axis) in cases.items():
        ordering.assert_softmax(results[f"p_{name}"], x, axis)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("topk(x, 4)", "k must be from 0 to the length of the axis, 3, not 4"),
        ("argtopk(x, -1)", "not -1"),
        ("topk(x, 1.5)", "k must be an integer"),
        ("topk(x, 1, axis=2)", "axis 2 is out of range for the shape (2, 3)"),
        ("topk(arange(2**40), 2**39)", "too large"),
        ("sort(x[0, 0])", "out of range for the shape ()"),
        ("sort(x * 1j)", "complex numbers have no order"),
        ("argtopk(x * 1j, 1)", "complex numbers have no order"),
        ("softmax(x * 1j)", "complex numbers have no order"),
        ("cumsum(x)", "write axis=-1"),
        ("cumsum(x * 1j, 1, float32)", "dtype must be complex"),
        ("sort(arange(10**9))", "does not fit"),
    ],
)
def test_refusals(cpu, expression, message):
    assert message in cpu.refuse({"y": expression}, {"x": np.ones((2, 3))}, *BUDGETS)


@pytest.mark.gpu
def test_sizes_that_fill_a_gpu(gpu):
    shapes = {"wide": [200, 1_000_003], "tall": [1_000_000, 50], "line": [30_000_001]}
    datasets = {
        name: {"generate": "normal", "shape": shape, "dtype": "float32", "seed": seed}
        for seed, (name, shape) in enumerate(shapes.items())
    }
    expressions = [*tops("wide", 10, 100), *tops("tall", 3), *tops("line", 10, 5000)]
    expressions += ["sort(tall)[:, 7]", "sort(line)[::1001]", "softmax(tall)[:, 0]"]
    expressions += ["cumsum(wide, -1)[:, -1]", "cumsum(tall, -1)[:, -1]"]
    expressions += ["cumsum(line > 0)[::1001]", "cumsum(line)[::1001]", "cumsum(tall, 0)[:, 7]"]
    job = gpu.job_for({f"r{i}": text for i, text in enumerate(expressions)}, datasets)
    job["expect"] = ["all(sort(line)[1:] >= sort(line)[:-1])", "topk(line, 10)[0] == max(line)"]
    record = gpu.succeed(job)
    assert record["validation"]["status"] == "passed"
