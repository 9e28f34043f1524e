"""The contract's exact arithmetic, in fractions."""

import math
from fractions import Fraction

import numpy as np


def canonical(array):
    """With every NaN as NumPy's own, which is what a computed one must be."""
    array = np.array(array)
    for part in [array.real, array.imag] if array.dtype.kind == "c" else [array]:
        if part.dtype.kind == "f":
            part[np.isnan(part)] = np.nan
    return array


def round_once(value, dtype):
    """The float of `dtype` nearest to a fraction, ties to even."""
    info, make = np.finfo(dtype), np.dtype(dtype).type
    size = abs(Fraction(value))
    if size == 0:
        return make(0)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(size / unit) * unit
    result = make(math.inf if rounded >= 2**info.maxexp else float(rounded))
    return -result if value < 0 else result


def exact_sum(values, dtype, divisor=1):
    """The sum of floats or integers, divided, and rounded once."""
    values = np.ravel(values).tolist()
    unusual = [value for value in values if not math.isfinite(value)]
    if unusual or divisor == 0:
        return canonical(np.array(sum(unusual) if unusual else math.nan, dtype))[()]
    # Every float is a whole number of 2^-1074.
    total = sum((n << 1074) // d for n, d in (value.as_integer_ratio() for value in values))
    return round_once(Fraction(total, divisor << 1074), dtype)
