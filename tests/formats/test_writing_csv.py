"""CSV outputs, read back by pandas and NumPy."""

import csv

import numpy as np
import pandas as pd
import pytest
from support.runner import assert_same_bits


def write(runner, output, operations=None, *options, **datasets):
    """Runs a job whose one output is `x`, and returns the path of its file."""
    job = runner.job_for(operations or {}, datasets)
    runner.succeed({**job, "outputs": {"x": {"path": "x.csv", **output}}}, *options)
    return runner.folder / "x.csv"


def hard_floats(dtype):
    """Random bits, short decimals, and both sides of every power of two and of ten."""
    random, info = np.random.default_rng(0), np.finfo(dtype)
    with np.errstate(over="ignore"):
        tens = np.array([float(f"1e{power}") for power in range(-323, 309)]).astype(dtype)
    twos = np.ldexp(dtype(1), np.arange(info.minexp - info.nmant, info.maxexp))
    edges = np.concatenate([tens, twos, np.array([0, info.max, 7.0385307e-26], dtype)])
    with np.errstate(over="ignore"):
        edges = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf)])
    bits = np.frombuffer(random.bytes(20000 * info.bits // 8), dtype)
    short = (random.integers(0, 10**6, 5000) / 10.0 ** random.integers(0, 9, 5000)).astype(dtype)
    tiny = np.arange(200, dtype=f"u{info.bits // 8}").view(dtype)
    return np.concatenate([edges, -edges, bits[~np.isnan(bits)], short, tiny, [dtype("nan")]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_read_back_to_the_same_bits(cpu, dtype):
    x = hard_floats(dtype)
    path = write(cpu, {}, x=x)
    assert_same_bits(np.loadtxt(path, dtype, skiprows=1), x)
    assert_same_bits(pd.read_csv(path, dtype=dtype).x.to_numpy(), x)
    dataset = {"path": path.name, "columns": "x", "dtype": x.dtype.name}
    assert_same_bits(cpu.evaluate({"y": "x"}, {"x": dataset})["y"], x)


def test_float64_is_spelled_as_in_python(cpu):
    x = hard_floats(np.float64)
    assert write(cpu, {}, x=x).read_text().split() == ["x", *map(repr, x.tolist())]


def test_float32_has_the_fewest_digits(cpu):
    x = hard_floats(np.float32)[:-1]
    written = write(cpu, {}, x=x).read_text().split()[1:]
    others = {
        text for text, value in zip(written, x, strict=True) if float(text) != float(str(value))
    }
    # Its shortest form, read through float64, gives the next float32.
    assert others == {"7.0385307e-26", "-7.0385307e-26"}


def test_integers_and_booleans(cpu):
    columns = {"flag": np.array([True, False, True, False])}
    for dtype in (f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)):
        columns[f"a_{dtype}"] = np.array([np.iinfo(dtype).min, 10, 100, np.iinfo(dtype).max], dtype)
    path = write(cpu, {"columns": list(columns)}, **columns)
    table = pd.read_csv(path, dtype={name: array.dtype for name, array in columns.items()})
    assert list(table) == list(columns)
    for name, array in columns.items():
        assert_same_bits(table[name].to_numpy(), array, name)
    datasets = {
        name: {"path": path.name, "columns": name, "dtype": array.dtype.name}
        for name, array in columns.items()
    }
    read = cpu.evaluate({f"read_{name}": name for name in columns}, datasets)
    for name, array in columns.items():
        assert_same_bits(read[f"read_{name}"], array, name)


@pytest.mark.parametrize(
    "headings",
    [["nan"], ["NA"], ["null", "None"], ["1", "2"], ["a;b"], ["time (s)"], ["#"], ["a", "b"]],
)
def test_gpubatch_tells_the_header_from_the_rows(cpu, headings):
    path = write(cpu, {"columns": dict.fromkeys(headings, "n")}, {"n": "arange(3) + 10"})
    read = cpu.evaluate({"y": "x"}, {"x": {"path": path.name}})["y"]
    assert read.tolist() == [[row] * len(headings) for row in (10, 11, 12)]


@pytest.mark.parametrize(
    ("x", "text"),
    [
        (np.float32(2), "x\n2.0\n"),
        (np.array([1, 2]), "x\n1\n2\n"),
        (np.array([[0.5, -0.0], [np.nan, -np.inf]]), "x_0,x_1\n0.5,-0.0\nnan,-inf\n"),
        (np.ones((1, 1), bool), "x_0\n1\n"),
        (np.ones(0), "x\n"),
        (np.ones((0, 2)), "x_0,x_1\n"),
    ],
)
def test_shapes(cpu, x, text):
    assert write(cpu, {}, x=x).read_bytes() == text.encode()


@pytest.mark.threads
@pytest.mark.parametrize("shape", [(30011, 7), (3, 40009)])
def test_blocks_land_in_order(cpu, shape):
    x = np.arange(np.prod(shape)).reshape(shape)
    lines = [[f"x_{i}" for i in range(shape[1])], *x.tolist()]
    expected = "".join(",".join(map(str, line)) + "\n" for line in lines).encode()
    for threads in (1, 5):
        assert write(cpu, {}, None, "--threads", threads, x=x).read_bytes() == expected


def test_columns_of_selections(runner):
    v = np.random.default_rng(0).normal(size=40000).astype("float32")
    count = int((v > 0).sum())
    operations = {"t": "arange(len(v))[v > 0]", "high": "v[v > 0]", "n": f"uint16(arange({count}))"}
    job = runner.job_for(operations, {"v": v})
    job["outputs"] = {"events": {"path": "e.csv", "columns": ["t", "n", "high"]}, "t": "t.npy"}
    outputs = runner.succeed(job, "--chunk-size", "64KiB")["outputs"]
    table = pd.read_csv(runner.folder / "e.csv")
    assert_same_bits(table.t.to_numpy(), np.flatnonzero(v > 0))
    assert_same_bits(table.n.to_numpy(), np.arange(count))
    assert_same_bits(table.high.to_numpy().astype("float32"), v[v > 0])
    assert list(outputs) == ["events.t", "events.n", "events.high", "t"]
    assert outputs["events.t"] == {**outputs["t"], "path": str(runner.folder / "e.csv")}
    assert (outputs["events.n"]["dtype"], outputs["events.n"]["shape"]) == ("uint16", [count])


def test_selections_of_unequal_lengths_leave_the_old_file(cpu):
    (out := cpu.folder / "out").mkdir()
    (out / "e.csv").write_text("old")
    result = cpu.run(
        "operations: {n: arange(9), a: 'n[n > 1]', b: 'n[n > 2]'}\n"
        "outputs: {e: {path: out/e.csv, columns: [a, b]}}"
    )
    assert result.returncode == 2 and result.stderr.startswith("job.yaml:2:21:")
    assert "'a' has 7 rows and 'b' has 6" in result.stderr
    assert [path.read_text() for path in out.iterdir()] == ["old"]


def test_headings_stay_text_in_a_spreadsheet(cpu):
    guarded = ["=1+1", "+x", "-x", "@SUM(A1)", " =A1", '=A1&",x"', "\uff1dA1", "#N/A", "'x", "TRUE"]
    guarded += ["false ", "NaN", "007", "1e5", "1,5", "50%", "$3", "€3", "(3)", "1/2", "9 am"]
    guarded += ["2026-03-01T10:00Z", "SEPT2", "MARCH1", "1-Mar", "Dec 25"]
    plain = ["ID", "time (s)", "a,b", "a;b", 'say "a"', "e5", "t1", "2theta", "may", "mar_1"]
    plain += ["decay1", "a-b", "温度1", "truth"]
    path = write(cpu, {"columns": dict.fromkeys(plain + guarded, "n")}, {"n": "arange(1)"})
    expected = plain + [f"'{name}" for name in guarded]
    with path.open(encoding="utf-8") as file:
        assert list(csv.reader(file)) == [expected, ["0"] * len(expected)]
    assert list(pd.read_csv(path)) == expected
    assert path.read_bytes().startswith(b'"ID",')


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("a: {path: o.csv, dtype: float16}", "cannot hold float16"),
        ("a: {path: o.csv, dtype: bfloat16}", "cannot hold bfloat16"),
        ("a: {path: o.csv, dtype: complex64}", "real() and imag()"),
        ("cube: o.csv", "up to 2 dimensions"),
        ("hollow: o.csv", "needs a column"),
        ("a: o.csv, b: o.csv", "list both under 'columns'"),
        ("a: {path: o.csv, key: k}", "csv has no keys"),
        ("e: {path: o.csv, columns: [a, b]}", "'a' has 3 rows and 'b' has 2"),
        ("e: {path: o.csv, columns: [a, cube]}", "'cube' is 3-D"),
        ("e: {path: o.csv, columns: [a, cubes]}", "did you mean 'cube'?"),
        ("e: {path: o.csv, columns: [a, a]}", "already has the heading 'a'"),
        ("e: {path: o.csv, columns: []}", "is empty"),
        ("e: {path: o.csv, columns: a}", "a list of names"),
        ("e: {path: o.csv, columns: [[a]]}", "a column must be text"),
        ('e: {path: o.csv, columns: {"\\t=A1": a}}', "control character"),
        ("e: {path: o.csv, columns: [a], dtype: int8}", "keeps its own type"),
        ("e: {path: o.npy, columns: [a]}", "npy has no columns"),
        ("e: {print: true, columns: [a]}", "needs a 'path'"),
        ("e.a: {path: o.csv, columns: [a]}", "cannot name an output"),
    ],
)
def test_refusals(cpu, outputs, cause):
    operations = "a: arange(3), b: arange(2), cube: 'a[:, None, None]', hollow: 'cube[:, 0, :0]'"
    job = cpu.write(f"operations: {{{operations}}}\noutputs: {{{outputs}}}")
    result = cpu.command("check", job.name)
    assert result.returncode == 2
    assert result.stderr.startswith("job.yaml:2:") and cause in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["(n, 4)", "(4, n)"])
def test_memory_is_flat(cpu, shape):
    job = f"""
        params: {{n: 0}}
        datasets: {{x: {{generate: arange, shape: [4 * n], dtype: int32}}}}
        operations: {{y: "reshape(x, {shape})"}}
        outputs: {{y: y.csv}}
    """
    options = ["--chunk-size", "1MiB", "--threads", 2]
    small, large = (cpu.succeed(job, "--set", f"n={n}", *options) for n in (150_000, 1_500_000))
    assert (cpu.folder / "y.csv").stat().st_size > 40 << 20
    assert large["peak_host_bytes"] < small["peak_host_bytes"] + (8 << 20)


def test_single_values_as_columns_give_one_row(cpu):
    operations = {"x": "arange(2)", "m": "mean(x)", "d": "std(x) * 4", "n": "len(x)"}
    table = {"path": "o.csv", "columns": ["m", "d", "n"]}
    cpu.succeed({"operations": operations, "outputs": {"e": table}})
    assert (cpu.folder / "o.csv").read_text() == "m,d,n\n0.5,2.0,2\n"
