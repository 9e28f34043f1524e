"""The contract's exact arithmetic, in fractions."""

import math
from fractions import Fraction

import numpy as np


def canonical(array):
    """Returns a copy in which every NaN has the bits of NumPy's own, as a computed one must."""
    array = np.array(array)
    for part in [array.real, array.imag] if array.dtype.kind == "c" else [array]:
        if part.dtype.kind == "f":
            part[np.isnan(part)] = np.nan
    return array


def round_ratio(numerator, denominator, dtype):
    """The float of `dtype` nearest to a ratio of integers, ties to even. `denominator` > 0."""
    info, size = np.finfo(dtype), abs(numerator)
    exponent = size.bit_length() - denominator.bit_length()
    exponent -= size << max(-exponent, 0) < denominator << max(exponent, 0)
    unit = max(exponent, info.minexp) - info.nmant
    divisor = denominator << max(unit, 0)
    units, rest = divmod(size << max(-unit, 0), divisor)
    units += 2 * rest + units % 2 > divisor
    result = math.inf if units.bit_length() + unit > info.maxexp else math.ldexp(units, unit)
    return info.dtype.type(-result if numerator < 0 else result)


def round_once(value, dtype):
    """The float of `dtype` nearest to a fraction, ties to even."""
    return round_ratio(*Fraction(value).as_integer_ratio(), dtype)


def round_root(numerator, denominator, dtype):
    """The float of `dtype` nearest to the square root of a ratio, ties to even."""
    # A root of at least 64 bits, and one more bit that says whether it is inexact.
    shift = max(0, denominator.bit_length() - numerator.bit_length()) // 2 + 66
    root = math.isqrt((numerator << 2 * shift) // denominator)
    inexact = root * root * denominator != numerator << 2 * shift
    return round_ratio(2 * root + inexact, 2 << shift, dtype)


def exact_sum(values, dtype, divisor=1):
    """The sum of floats or integers, divided, and rounded once."""
    values = np.ravel(values).tolist()
    unusual = [value for value in values if not math.isfinite(value)]
    if unusual or divisor == 0:
        return canonical(np.array(sum(unusual) if unusual else math.nan, dtype))[()]
    # Every float is a whole number of 2^-1074.
    total = sum((n << 1074) // d for n, d in (value.as_integer_ratio() for value in values))
    return round_once(Fraction(total, divisor << 1074), dtype)
