"""The contract's order and softmax, from NumPy's parts."""

import math

import numpy as np

from support.exact import canonical


def ranks(x):
    """Integers in the order of the elements: -0.0 below 0.0, and all NaNs equal and largest."""
    rank = np.unique(x, return_inverse=True, equal_nan=True)[1].reshape(x.shape)
    return 2 * rank - ((x == 0) & np.signbit(x)) if x.dtype.kind == "f" else rank


def sort(x, axis=-1):
    return np.take_along_axis(x, np.argsort(ranks(x), axis, kind="stable"), axis)


def argtopk(x, k, axis=-1):
    return np.argsort(-ranks(x), axis, kind="stable").take(np.arange(k), axis)


def topk(x, k, axis=-1):
    return np.take_along_axis(x, argtopk(x, k, axis), axis)


def cumsum(x, axis=-1, dtype=None):
    with np.errstate(all="ignore"):
        return canonical(np.cumsum(x, axis, dtype))


def softmax_dtype(dtype):
    return np.result_type(dtype, np.float32)


def assert_softmax(actual, x, axis=-1):
    """The subtraction rounds in the result's type; all after it is judged in a wider one."""
    x = x.astype(softmax_dtype(x.dtype))
    assert (actual.dtype, actual.shape) == (x.dtype, x.shape)
    with np.errstate(all="ignore"):
        powers = np.exp((x - x.max(axis, keepdims=True, initial=-math.inf)).astype(np.longdouble))
        expected = powers / powers.sum(axis, keepdims=True)
    info = np.finfo(x.dtype)
    # 2 ULP in the numerator, 2 in the terms of the sum, and two roundings.
    np.testing.assert_allclose(actual, expected, 5 * info.eps, 3 * info.smallest_subnormal)
    assert actual.tobytes() == canonical(actual).tobytes()
