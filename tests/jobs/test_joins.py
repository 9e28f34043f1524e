"""concatenate, stack, pad and take give NumPy's bits."""

import numpy as np
import pytest
from support.runner import assert_same_bits

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def any_bits(dtype, shape, seed=0):
    """Floats among these are NaNs with every sort of payload."""
    data = np.random.default_rng(seed).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    values = np.frombuffer(data, dtype).reshape(shape).copy()
    if values.dtype.kind == "f":
        values.view(f"u{values.itemsize}").flat[::3] |= np.array(np.inf, dtype).view(
            f"u{values.itemsize}"
        )
    return values


def compare(runner, expressions, datasets, chunk_sizes=(None, 2000)):
    operations = {f"r{i}": text for i, text in enumerate(expressions)}
    results = runner.evaluate(operations, datasets, chunk_sizes=chunk_sizes)
    for name, text in operations.items():
        assert_same_bits(results[name], eval(text, {**vars(np), **datasets}), text)


def test_joins_and_takes_keep_every_bit(runner):
    datasets = {
        "a": any_bits("f4", (701, 3)),
        "b": any_bits("f4", (350, 3), 1),
        "i": np.random.default_rng(2).integers(-350, 350, (701, 2), np.int16),
    }
    expressions = ["concatenate([a, b, a])", "concatenate([a, a], axis=1)", "b[i]"]
    compare(runner, [*expressions, "take(a, [2, -3], axis=1)"], datasets)


@pytest.mark.slow
def test_every_element_size(runner):
    datasets = {f"x{dtype}": any_bits(dtype, (67, 5)) for dtype in ("u1", "i2", "f8", "c16")}
    forms = ["concatenate([X, X])", "stack([X, X], -1)", "X[[3, -1]]", "X[:, [4, 0]]"]
    compare(runner, [form.replace("X", x) for x in datasets for form in forms], datasets)


@pytest.mark.slow
def test_axes_types_and_empty_parts(runner):
    x = np.arange(420, dtype=np.float32).reshape(35, 3, 4)
    datasets = {"x": x, "n": x.astype(np.int8), "none": x[:0], "one": x[:1]}
    expressions = [
        "concatenate([x, n], -1)",
        "concatenate((none, one, x, none))",
        "concatenate([none, none], 1)",
        "concatenate([one, one], 1)",
        "concatenate([x])",
        "concatenate([one, 2.5, x], axis=None)",
        "concatenate([[0], n[:, 0, 0]])",
        "concatenate([x, x + 1])[::-3] * 2",
        "concatenate([x[20:], x[:20]]) - x",
        "stack([x, x], 2)",
        "stack([x, n])",
        "stack([max(x), 1.0])",
    ]
    compare(runner, expressions, datasets, (None, 64))


@pytest.mark.parametrize("count", [8, 9, 70])
def test_many_parts(cpu, count):
    parts = ", ".join(f"x[{i}:] + {i}" for i in range(count))
    columns = ", ".join(f"x + {i}" for i in range(count))
    compare(cpu, [f"concatenate([{parts}])", f"stack([{columns}], 1)"], {"x": np.arange(100)})


@pytest.mark.slow
def test_padding(runner):
    expressions = [f"pad(x, ((2, 3), (1, 2)), '{mode}')" for mode in MODES]
    compare(runner, [*expressions, "pad(x, 9, 'reflect')"], {"x": any_bits("f4", (41, 4))})


@pytest.mark.parametrize("mode", MODES)
def test_borders_of_every_width(cpu, mode):
    datasets = {f"x{n}": np.arange(1, 2 * n + 1).reshape(n, 2) for n in (1, 2, 3, 5)}
    widths = [(0, 0), (0, 1), (2, 0), (3, 4), (4, 5), (5, 6), (17, 1), (2, 23)]
    expressions = [f"pad({x}, {pair}, '{mode}')" for x in datasets for pair in widths]
    compare(cpu, expressions, datasets, (None, 1))


def test_forms_of_widths_and_constants(cpu):
    expressions = [
        "pad(x, 1, constant_values=7)",
        "pad(x, (1,), constant_values=(7, 8))",
        "pad(x, [[1, 2]], constant_values=((1, 2), (3, 4)))",
        "pad(x, ((1,), (2,)), constant_values=max(x))",
        "pad(x > 2, 1)",
        "pad(x[:0], 2)",
        "pad(x[:0], ((0, 0), (1, 1)), 'wrap')",
    ]
    compare(cpu, expressions, {"x": np.arange(6, dtype=np.int16).reshape(2, 3)})


def test_forms_of_indexing(cpu):
    datasets = {
        "x": any_bits("f8", (6, 5, 4)),
        "i": np.array([[3, 0], [-4, 1]]),
        "u": np.uint64([3]),
    }
    expressions = [
        *(f"take(x, i, axis={axis})" for axis in (None, 0, 1, -1)),
        *(
            f"x[{index}]"
            for index in ("i", "u", "[]", "i, 1:, 2", "1, i", "..., i", "None, ::2, i")
        ),
        "take(x, 7)",
        "x[(0, 1)]",
        "x[(0, 1),]",
        "x[[0, 1]]",
        "x[()]",
        "x[argmax(i)]",
        "x[:, argmax(i), 1]",
    ]
    compare(cpu, expressions, datasets, (None, 1))


def test_an_index_out_of_range_names_the_first(runner):
    indices = np.zeros((500, 2), np.int64)
    indices[[300, 301, 450], 1] = -6, 2**62, 5
    datasets = {"table": np.arange(5, dtype=np.float32), "i": indices}
    message = runner.refuse({"y": "table[i]"}, datasets, "--chunk-size", 1000)
    assert "step 'y' meets an index out of range at element [300, 1]" in message
    assert not (runner.folder / "out/y.npy").exists()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("concatenate([x, x.T])", "shapes (2, 3) and (3, 2), which may differ only on axis 0"),
        ("concatenate([x, x[0]])", "shapes (2, 3) and (3,)"),
        ("concatenate(x, x)", "as in concatenate([a, b])"),
        ("concatenate([])", "one or more"),
        ("concatenate([1, 2])", "write stack"),
        ("concatenate([x, x], 2)", "axis 2 is out of range"),
        ("concatenate([x, 'a'])", "not the string 'a'"),
        ("concatenate([arange(2**48), arange(2)])", "2^48"),
        ("stack([x, x[:1]])", "must be equal"),
        ("stack([x[None, None, None, None, None, None]])", "8 dimensions"),
        ("pad(x, -1)", "from 0 to 2^48"),
        ("pad(x, 1.5)", "must be an integer"),
        ("pad(x, (1, 2, 3))", "a pair for each of the 2 axes"),
        ("pad(x, ((1, 1), (1, 1), (1, 1)))", "a pair for each of the 2 axes"),
        ("pad(x, 2**40)", "2^48"),
        ("pad(x, 1, 'reflec')", "did you mean 'reflect'"),
        ("pad(x, 1, 'edge', constant_values=1)", "needs mode='constant'"),
        ("pad(uint8(x), 1, constant_values=-1)", "uint8"),
        ("pad(x[:0], 1, 'edge')", "axis 0 is empty"),
        ("take(x, [1.0])", "indices must be integers"),
        ("take(x, 6)", "an index out of range"),
        ("take(x, uint64([0, 2**64 - 1]))", "an index out of range at element [1]"),
        ("take(x[:0], [0], axis=0)", "every index is out of range"),
        ("x[[0], [1]]", "must be an integer or a slice"),
        ("x[None][0, :, [1]]", "index in two steps"),
    ],
)
def test_bad_input(cpu, expression, cause):
    assert cause in cpu.refuse({"y": expression}, {"x": np.ones((2, 3))})


def test_arrays_beyond_the_budget_stream(cpu):
    expressions = [
        "concatenate([x, x])",
        "stack([x, x], 1)",
        "stack([x, x + 1])",
        "x[:9][x % 9]",
        "x[:, [1, 0, 2]]",
    ]
    expressions += [f"pad(x, 2, '{mode}')" for mode in MODES]
    job = {
        "datasets": {"x": {"generate": "arange", "shape": [10**10, 4], "dtype": "int64"}},
        "operations": {f"r{i}": f"max({text})" for i, text in enumerate(expressions)},
        "outputs": {f"r{i}": "print" for i in range(len(expressions))},
    }
    result = cpu.command("check", cpu.write(job), "--host-memory", "64MiB", "--devices", "cpu")
    assert result.returncode == 0, result.stderr


@pytest.mark.gpu
def test_at_a_size_that_fills_a_gpu(gpu):
    indices = np.random.default_rng(1).integers(-4096, 4096, 2_000_003, np.int32)
    datasets = {"x": any_bits("f4", (2_000_003, 7)), "i": indices}
    expressions = ["concatenate([x, x[5:]])", "stack([i, i], 1)", "pad(x, 3, 'reflect')"]
    compare(gpu, [*expressions, "x[:4096][i]", "x[:, [6, 0]]"], datasets, (None,))
