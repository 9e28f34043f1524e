"""The elementwise operations: NumPy's, with the contract's rules where it has its own."""

import operator

import mpmath
import numpy as np

from support.exact import canonical
from support.runner import assert_same_bits


def to_bfloat16(x):
    if x.dtype != "float32":
        x = x.astype(np.float64)
    exponent = np.maximum(np.frexp(x)[1], -125) - 8
    return np.ldexp(np.rint(np.ldexp(x.astype(np.float64), -exponent)), exponent)


def cast(x, dtype):
    """`dtype` may be a storage type, whose values are held as float32."""
    x = np.asarray(x)
    if x.dtype.kind == "c" and dtype not in ("bool", "complex64", "complex128"):
        x = x.real
    with np.errstate(all="ignore"):
        if str(dtype) in ("float16", "bfloat16"):
            stored = x.astype(np.float16) if dtype == "float16" else to_bfloat16(x)
            return canonical(np.asarray(stored).astype(np.float32))
        if x.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
            return canonical(x.astype(dtype))
    limits = np.iinfo(dtype)
    values = np.nan_to_num(x).ravel().tolist()
    clipped = [min(max(int(value), limits.min), limits.max) for value in values]
    return np.array(clipped, dtype).reshape(x.shape)


def assert_within_ulps(result, true, ulps=2):
    """`true` is in extended precision. Zeros, infinities and NaN must be exactly right."""
    info, result, true = np.finfo(result.dtype), result.ravel(), np.ravel(true)
    with np.errstate(all="ignore"):
        exponent = np.maximum(np.frexp(true)[1] - 1, info.minexp) - info.nmant
        near = abs(result - true) <= np.ldexp(np.longdouble(ulps), exponent)
        rounded = canonical(true.astype(result.dtype))
    near &= (true != 0) & np.isfinite(true) & (np.signbit(result) == np.signbit(true))
    assert_same_bits(result, np.where(near, result, rounded))


def erf(x):
    def one(value):
        if value == 0 or value != value:
            return value
        mantissa, exponent = mpmath.frexp(mpmath.erf(value))
        leading = float(mantissa)
        return np.ldexp(np.longdouble(leading) + float(mantissa - leading), exponent)

    with mpmath.workprec(70):
        return np.array([one(value) for value in np.ravel(x).astype(float).tolist()], np.longdouble)


def widen(x):
    return np.asarray(x).astype(np.clongdouble if np.iscomplexobj(x) else np.longdouble)


def assert_elementary(result, function, *operands):
    """Returns how many elements it compared: all real ones, but only some complex ones."""
    operands = np.broadcast_arrays(*(widen(x) for x in operands))
    if result.dtype.kind == "f":
        assert_within_ulps(result, function(*operands))
        return result.size
    # Elsewhere NumPy is no oracle. tests/unit/test_complex.c has the whole range, against MPC.
    usual = np.all([(abs(x) > 0.1) & (abs(x) < 20) for x in operands], axis=0)
    true = function(*(x[usual] for x in operands))
    finite = np.isfinite(true.astype(result.dtype))
    error = abs(result[usual] - true) / (abs(true) + 2**-8)
    assert np.all(error[finite] <= 4 * np.finfo(result.dtype).eps)
    return np.count_nonzero(finite)


def join(real, imaginary):
    return np.stack([real, imaginary], -1).view(np.result_type(real, 1j))[..., 0]


def promote(a, b):
    dtype = np.result_type(a, b)
    return np.broadcast_arrays(np.asarray(a, dtype), np.asarray(b, dtype))


def multiply(a, b):
    a, b = promote(a, b)
    if a.dtype.kind != "c":
        return a * b
    return join(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def divide(a, b):
    if np.result_type(a, b).kind != "c":
        return a / b
    (x, y), (u, v) = ((z.real, z.imag) for z in promote(a, b))
    flat, steep = v / u, u / v
    flat_scale, steep_scale = 1 / (u + v * flat), 1 / (v + u * steep)
    quotient = np.where(
        abs(u) >= abs(v),
        join((x + y * flat) * flat_scale, (y - x * flat) * flat_scale),
        join((x * steep + y) * steep_scale, (y * steep - x) * steep_scale),
    )
    return np.where((u == 0) & (v == 0), join(x / abs(u), y / abs(u)), quotient)


def minimum(a, b):
    a, b = promote(a, b)
    return np.where((a == b) & np.signbit(a), a, np.where(a == b, b, np.minimum(a, b)))


def maximum(a, b):
    a, b = promote(a, b)
    return np.where((a == b) & np.signbit(a), b, np.where(a == b, a, np.maximum(a, b)))


def square(x):
    return multiply(x, x) if np.iscomplexobj(x) else np.square(x)


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": multiply,
    "/": divide,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
ELEMENTARY = {
    name: getattr(np, name)
    for name in ("exp", "log", "log2", "log10", "log1p", "expm1", "sin", "cos", "tanh")
}
