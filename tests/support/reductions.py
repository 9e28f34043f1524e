"""The reductions of real arrays in exact integers, rounded once."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from support.exact import round_ratio, round_root

MOMENTS = ["sum", "mean", "var", "std", "nansum", "nanmean", "nanvar", "nanstd"]
EXTREMES = ["min", "max", "argmin", "argmax", "nanmin", "nanmax"]
REDUCTIONS = [*MOMENTS, *EXTREMES, "any", "all"]


def as_integers(values):
    """Whole numbers, and the power of two that divides them."""
    ratios = [value.as_integer_ratio() for value in values]
    scale = max((denominator for _, denominator in ratios), default=1)
    return [numerator * (scale // denominator) for numerator, denominator in ratios], scale


def moment(name, values, dtype, ddof):
    kind = name.removeprefix("nan")
    if kind != name:
        values = [value for value in values if value == value]
    count = len(values)
    unusual = [value for value in values if not math.isfinite(value)]
    if unusual:
        total = sum(unusual)
        return total if kind in ("sum", "mean") and total == total else math.nan
    integers, scale = as_integers(filter(None, values))
    total = sum(integers)
    if kind == "sum":
        return round_ratio(total, scale, dtype) if dtype.kind == "f" else total
    if kind == "mean":
        return round_ratio(total, scale * count, dtype) if count else math.nan
    spread = count * sum(integer * integer for integer in integers) - total * total
    if count <= ddof:
        return math.inf if spread and kind == name else math.nan
    rounding = round_ratio if kind == "var" else round_root
    return rounding(spread, count * (count - ddof) * scale * scale, dtype)


def extreme(name, values):
    numbers = [value for value in values if value == value]
    if not numbers or (len(numbers) < len(values) and not name.startswith("nan")):
        return [value == value for value in values].index(False) if "arg" in name else math.nan
    choose = min if name.endswith("min") else max
    best = choose(numbers)
    at = values.index(best)
    if best == 0:
        zeros = [at for at, value in enumerate(values) if value == 0]
        at = choose(zeros, key=lambda at: math.copysign(1, values[at]))
    return at if "arg" in name else values[at]


def result_type(name, dtype):
    with np.errstate(all="ignore"):
        return getattr(np, name)(np.ones(2, dtype)).dtype


def cells_of(x, axis, keepdims):
    """The result's shape, and the list of elements behind each of its cells."""
    axes = sorted(range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim))
    kept = [each for each in range(x.ndim) if each not in axes]
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i in kept]
    reduced = math.prod(x.shape[each] for each in axes)
    return tuple(shape), x.transpose(kept + axes).reshape(math.prod(shape), reduced).tolist()


def reduce_exactly(name, x, axis=None, keepdims=False, ddof=0):
    """Raises OverflowError for an integer sum that does not fit."""
    if name in ("any", "all"):
        return np.asarray(getattr(np, name)(x != 0, axis=axis, keepdims=keepdims))
    dtype = result_type(name, x.dtype)
    shape, cells = cells_of(np.asarray(x), axis, keepdims)
    if name in EXTREMES:
        return np.array([extreme(name, cell) for cell in cells], dtype).reshape(shape)
    if x.dtype.kind != "f":
        name = name.removeprefix("nan")
    return np.array([moment(name, cell, dtype, ddof) for cell in cells], dtype).reshape(shape)
