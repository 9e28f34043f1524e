"""fft, ifft, rfft and irfft. Each short length is a kernel of its own, so the simulator gets a few
lengths that reach every path, and the CPU path, which the others must equal, gets many."""

import hashlib
import itertools

import numpy as np
import pytest
import scipy.signal
from support.fourier import assert_transform, call_text, result_dtype
from support.runner import assert_same_bits, digests

NAMES = ["fft", "ifft", "rfft", "irfft"]
PRECISIONS = ["float32", "float64"]


def noise(shape, dtype):
    random = np.random.default_rng(5)
    values = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.normal(size=shape)
    return values.astype(dtype)


def signals(shape, precision):
    return {"r": noise(shape, precision), "c": noise(shape, result_dtype("fft", precision))}


def all_four(lengths, **keywords):
    return [
        (name, "r" if name == "rfft" else "c", {"n": n, **keywords})
        for n in lengths
        for name in NAMES
    ]


def operations_of(calls):
    return {f"y{i}": call_text(name, x, **keywords) for i, (name, x, keywords) in enumerate(calls)}


def check(runner, calls, datasets, chunk_sizes=(None,)):
    """A call is a function, a dataset and keywords."""
    results = runner.evaluate(operations_of(calls), datasets, chunk_sizes=chunk_sizes)
    for (name, x, keywords), result in zip(calls, results.values(), strict=True):
        assert_transform(result, name, datasets[x], **keywords)


def test_each_kernel(runner):
    calls = [("fft", "c", {"n": 24}), ("rfft", "r", {"n": 22}), ("irfft", "c", {"n": 11})]
    calls += [("irfft", "c", {"n": 48}), ("ifft", "c", {"n": 6720})]
    check(runner, calls, signals((3, 21), "float32"), (None, 64))


@pytest.mark.slow
@pytest.mark.parametrize("precision", PRECISIONS)
def test_rows_in_shared_memory(runner, precision):
    """Every radix; the longest row that fits; a last block that is not full."""
    longest = 5120 if precision == "float32" else 2560
    calls = [("fft", "c", {"n": n}) for n in (1, 420, longest)]
    calls += [(name, "r", {"n": n}) for name in ("rfft", "irfft") for n in (2, 840)]
    check(runner, calls, signals((5, 5200), precision), (None, "100KiB"))


@pytest.mark.slow
@pytest.mark.parametrize("precision", PRECISIONS)
def test_long_rows(runner, precision):
    calls = [("fft", "c", {"n": 6720}), ("rfft", "r", {"n": 6720 * 4}), ("ifft", "c", {"n": 2579})]
    calls += [("irfft", "c", {"n": 2579 * 2}), ("fft", "c", {"n": 6300})]
    check(runner, calls, signals((2, 6721), precision))


@pytest.mark.slow
@pytest.mark.parametrize("precision", PRECISIONS)
def test_every_small_length(cpu, precision):
    check(cpu, all_four(range(1, 50)), signals((200, 50), precision))


@pytest.mark.slow
@pytest.mark.parametrize("precision", PRECISIONS)
def test_powers_and_primes(cpu, precision):
    lengths = [127, 512, 1000, 1024, 2 * 1009, 3**7, 7**4, 5**5, 4096, 32771]
    check(cpu, all_four(lengths), signals(32771, precision))


@pytest.mark.parametrize("precision", PRECISIONS)
def test_impulses_and_tones(cpu, precision):
    """Their errors do not average out as those of noise do."""
    for n in (11, 64, 105):
        rows = np.vstack([np.eye(n), np.fft.ifft(np.eye(n)) * n])
        datasets = {"r": rows.real.astype(precision)}
        datasets["c"] = rows.astype(result_dtype("fft", precision))
        check(cpu, all_four([n]), datasets)


def test_padding_truncation_and_norms(cpu):
    norms = [None, "backward", "ortho", "forward"]
    calls = [call for norm in norms for call in all_four([None, 4, 9, 14, 22, 23], norm=norm)]
    check(cpu, calls, signals((3, 7), "float64"), (None, 64))


@pytest.mark.slow
def test_axes_and_views(runner):
    datasets = signals((8, 3, 8), "float32")
    calls = [("fft", "c", {"axis": 0}), ("irfft", "c", {"axis": -2, "n": 16})]
    check(runner, calls, datasets, (None, 64))
    operations = {"all": "fft(c)", "part": "fft(c)[1::2, 1, 3:]", "row": "fft(c[2, 1])"}
    operations["flat"] = "reshape(fft(c), -1)[5:]"
    results = runner.evaluate(operations, datasets, chunk_sizes=(None, 64))
    assert_same_bits(results["part"], results["all"][1::2, 1, 3:])
    assert_same_bits(results["row"], results["all"][2, 1])
    assert_same_bits(results["flat"], results["all"].ravel()[5:])


def test_result_types_are_numpys(cpu):
    types = ["bool", "int8", "uint16", "int64", "float32", "float64", "complex64", "complex128"]
    datasets = {f"x_{dtype}": np.arange(6).astype(dtype) for dtype in types}
    calls = [(f, x, {}) for f in NAMES for x in datasets if f != "rfft" or "complex" not in x]
    check(cpu, calls, datasets)
    for name, x, _ in calls:
        assert result_dtype(name, datasets[x].dtype) == getattr(np.fft, name)(datasets[x]).dtype


def test_empty_arrays(cpu):
    operations = {"no_rows": "rfft(a)", "padded": "fft(b, n=4)", "back": "irfft(b, n=3)"}
    results = cpu.evaluate(operations, {"a": np.zeros((0, 8)), "b": np.zeros((2, 0), "float32")})
    assert_same_bits(results["no_rows"], np.zeros((0, 5), "complex128"))
    assert_same_bits(results["padded"], np.zeros((2, 4), "complex64"))
    assert_same_bits(results["back"], np.zeros((2, 3), "float32"))


@pytest.mark.slow
def test_irfft_ignores_the_first_imaginary_part_and_keeps_its_input(runner):
    x = np.array([1 + 100j, 0, 0, 0])
    results = runner.evaluate({"y": "irfft(x, n=6)", "later": "x + 0 * y[0]"}, {"x": x})
    assert_same_bits(results["y"], np.full(6, 1 / 6))
    assert_same_bits(results["later"], x)


def special_signals(precision):
    datasets = signals((7, 24), precision)
    tiny = np.finfo(precision).smallest_subnormal
    for x in datasets.values():
        x[0, 3], x[1, 2], x[2], x[3], x[4] = -np.nan, np.inf, -0.0, 1000 * tiny, 1
        x[5] = np.finfo(precision).max
    return datasets


def test_special_values_stay_in_their_rows(runner):
    datasets = special_signals("float32")
    calls = [("fft", "c", {}), ("rfft", "r", {"n": 22}), ("irfft", "c", {"n": 11})]
    results = runner.evaluate(operations_of(calls), datasets)
    for (name, x, keywords), result in zip(calls, results.values(), strict=True):
        with np.errstate(all="ignore"):
            assert_transform(result, name, datasets[x], **keywords, unbounded_rows=3)
        assert np.isnan(result[0]).all()
        assert not np.isfinite(result[1]).any()
        parts = result.view("float32")
        nans = parts[np.isnan(parts)]
        assert_same_bits(nans, np.full_like(nans, np.nan))


@pytest.mark.parametrize("precision", PRECISIONS)
def test_instruction_sets_agree(cpu, precision):
    datasets = special_signals(precision)
    datasets |= {"long_r": noise((2, 6720), precision)}
    calls = all_four([22, 24, 105, 1024]) + [(name, "long_r", {"n": 6720}) for name in NAMES]
    job = cpu.job_for(operations_of(calls), datasets)
    widest, *others = (
        digests(cpu.succeed(job, environment={"GPUBATCH_SIMD": level}))
        for level in ("avx512", "avx2", "baseline")
    )
    assert others == [widest, widest]


def test_bits_never_change(cpu):
    ramp = np.arange(1024) ** 2 % 101 - 50
    datasets = {"single": ramp.astype("float32"), "double": ramp.astype("float64")}
    keywords = [{"n": n, "norm": "ortho"} for n in (22, 23, 840, 1024)]
    calls = list(itertools.product(NAMES, datasets, keywords))
    results = cpu.evaluate(operations_of(calls), datasets)
    digest = hashlib.sha256(b"".join(result.tobytes() for result in results.values()))
    assert digest.hexdigest()[:16] == "605eea0e86802870"


@pytest.mark.slow
def test_welch_spectrum(runner):
    iq = np.random.default_rng(3).integers(-2000, 2000, (9 * 1024, 2), dtype="int16")
    window = scipy.signal.get_window("hann", 1024).astype("float32")
    frames = "reshape(float32(iq[:, 0]) + 1j * float32(iq[:, 1]), (-1, 1024))"
    operations = {"power": f"mean(abs(fft({frames} * window))**2, axis=0)"}
    power = runner.evaluate(operations, {"iq": iq, "window": window}, chunk_sizes=(None, "64KiB"))
    _, expected = scipy.signal.welch(
        iq @ [1, 1j], window=window.astype(float), noverlap=0, detrend=False, return_onesided=False
    )
    assert power["power"].dtype == np.float32
    np.testing.assert_allclose(power["power"], expected * np.sum(window**2.0), rtol=1e-5)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("fft(x, n=0)", "fft: n must be from 1 to 2^24, not 0"),
        ("ifft(x, n=2**24 + 1)", "n must be from 1 to 2^24, not 16777217"),
        ("fft(x, n=2.5)", "n must be an integer"),
        ("fft(arange(2**24 + 1))", "16777217 points are past the limit of 2^24"),
        ("fft(x[:, :0])", "an axis of length 0 gives no points"),
        ("irfft(x[:, :1])", "an axis of length 1 gives no points"),
        ("fft(x, axis=2)", "axis 2 is out of range for the shape (2, 4)"),
        ("fft(1.5)", "axis -1 is out of range for the shape ()"),
        ("fft(x, norm='orthonormal')", "norm must be one of 'backward', 'ortho', 'forward'"),
        ("rfft(x * 1j)", "x must be real, not complex128"),
    ],
)
def test_bad_input(cpu, expression, message):
    assert message in cpu.refuse({"y": expression}, {"x": np.ones((2, 4))})


def test_a_row_must_fit_the_budget(cpu):
    message = cpu.refuse({"y": "fft(x, n=2**24)"}, {"x": np.ones(4)}, "--host-memory", "256MiB")
    assert "does not fit" in message


@pytest.mark.gpu
def test_a_full_gpu(gpu):
    """Full validation compares all bits, and Parseval's theorem checks their meaning."""
    shapes = {"a": [16384, 1024], "b": [4096, 4096], "c": [2**20, 6], "d": [2000, 1009]}
    shapes |= {"e": [64, 100000], "f": [2**24], "g": [1000003]}
    datasets, operations = {}, {}
    for seed, (x, shape) in enumerate(shapes.items()):
        datasets[x] = {"generate": "normal", "shape": shape, "dtype": "float32", "seed": seed}
        operations[f"energy_{x}"] = f"sum(abs(fft({x}, norm='ortho'))**2) / sum({x}**2) - 1"
    operations["back"] = "max(abs(irfft(rfft(b)) - b))"
    operations["wide"] = "max(abs(irfft(rfft(float64(e))) - e)) * 1e8"
    for name, error in gpu.evaluate(operations, datasets).items():
        assert abs(error) < 1e-5, name
