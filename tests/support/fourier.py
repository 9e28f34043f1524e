"""The oracle for Fourier transforms: SciPy in long double."""

import numpy as np
import scipy.fft


def result_dtype(name, dtype):
    single = np.dtype(dtype).name in ("float32", "complex64")
    if name == "irfft":
        return np.dtype("float32" if single else "float64")
    return np.dtype("complex64" if single else "complex128")


def call_text(name, operand, **keywords):
    return f"{name}({', '.join([operand, *(f'{k}={v!r}' for k, v in keywords.items())])})"


def default_length(name, given):
    return 2 * (given - 1) if name == "irfft" else given


def assert_transform(result, name, x, n=None, axis=-1, norm=None, unbounded_rows=0):
    """Each row is within the contract's bound, allowing for underflow. `unbounded_rows` of them
    hold or could reach a non-finite value, and have no bound; None admits any number of those."""
    dtype = result_dtype(name, x.dtype)
    info = np.finfo(dtype)
    n = n or default_length(name, x.shape[axis])
    x = x.astype(info.dtype) if x.dtype.kind in "biu" else x
    wide = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    expected = getattr(scipy.fft, name)(wide, n, axis, norm)
    what = f"{name} of {x.dtype} {x.shape}, {n=}, {axis=}, {norm=}"
    assert (result.dtype, result.shape) == (dtype, expected.shape), what
    ordinary = np.abs(wide).sum(axis) < info.max / (8 * n)
    assert unbounded_rows in (None, np.count_nonzero(~ordinary)), what
    error = np.linalg.norm(result - expected, axis=axis)
    bound = 2 * info.eps * np.log2(n) * np.linalg.norm(expected, axis=axis)
    underflow = np.longdouble(info.smallest_subnormal) * 8 * n * n
    assert np.all((error <= bound + underflow)[ordinary]), f"{what}: {np.max(error / bound)} bounds"
