"""Operators, elementwise functions and casts."""

import math
import operator
from functools import partial

import numpy as np

from support import elementwise as oracle
from support.exact import canonical
from support.random_job import ALL_TYPES, COMPLEXES, FLOATS, INTEGERS, REALS, Array, Step
from support.runner import assert_same_bits

NUMBERS = ALL_TYPES[1:]
# Any two of these have an integer type in common.
BITS = [name for name in ["bool", *INTEGERS] if name != "uint64"]


def broadcasts(shape, other):
    fits = all(1 in pair or pair[0] == pair[1] for pair in zip(shape[::-1], other[::-1]))  # noqa: B905
    return fits and math.prod(np.broadcast_shapes(shape, other)) <= 8000


def companion(job, shape, dtypes):
    """An array that broadcasts with `shape`."""
    earlier = [x for x in job.arrays if x.dtype.name in dtypes and broadcasts(shape, x.shape)]
    if earlier and job.integer(0, 3):
        return job.choose(earlier)
    lengths = [job.choose([n, n, 1 if n > 1 else 3]) for n in shape]
    lengths = tuple(lengths[job.choose([0, 0, job.integer(0, len(shape))]) :])
    return job.fresh(dtypes, lengths if broadcasts(shape, lengths) else shape)


def pair(job, dtypes):
    """An array, and either another or a weak scalar, in either order."""
    a = job.pick(dtypes)
    weak = [0, 1, 3, 100] + [0.1, -2.5] * ("float64" in dtypes) + [2j] * ("complex64" in dtypes)
    b = companion(job, a.shape, dtypes) if job.integer(0, 3) else job.choose(weak)
    return job.choose([(a, b), (b, a)])


def text_of(form, operands):
    return form.format(*(x.name if isinstance(x, Array) else f"({x})" for x in operands))


def values_of(values, operands):
    return [values[x.name] if isinstance(x, Array) else x for x in operands]


def examples_of(operands):
    return [np.ones(x.shape, x.dtype) if isinstance(x, Array) else x for x in operands]


def exact(form, function, *operands):
    def check(values, result):
        assert_same_bits(result, canonical(function(*values_of(values, operands))))

    with np.errstate(all="ignore"):
        example = np.asarray(function(*examples_of(operands)))
    return Step(text_of(form, operands), example.dtype, example.shape, check)


def inexact(form, function, dtype, *operands):
    """Computed in `dtype`. Of a complex operand, `abs` is real."""

    def check(values, result):
        given = [np.asarray(x).astype(dtype) for x in values_of(values, operands)]
        oracle.assert_elementary(result, function, *given)

    shape = np.broadcast_shapes(*(np.shape(x) for x in examples_of(operands)))
    result_type = np.finfo(dtype).dtype if function is np.abs else dtype
    return Step(text_of(form, operands), result_type, shape, check)


def float_type(function, *operands):
    """Where NumPy gives float16, the result is float32."""
    with np.errstate(all="ignore"):
        return np.promote_types(function(*examples_of(operands)).dtype, np.float32)


def infix(symbol, dtypes, job):
    return exact(f"{{}} {symbol} {{}}", oracle.OPERATORS[symbol], *pair(job, dtypes))


def prefix_or_infix(symbol, function, dtypes, job):
    if job.integer(0, 3) == 0:
        return exact(symbol + "{}", function, job.pick(NUMBERS))
    return infix(symbol, dtypes, job)


def unary(name, dtypes, job, function=None):
    form = job.choose([name + "({})"] + ["{}." + name] * (name in ("real", "imag")))
    return exact(form, function or getattr(np, name), job.pick(dtypes))


def rounded_once(name, job):
    """Exact for real operands; complex ones have a formula of their own."""
    function = getattr(np, name)
    x = job.pick(NUMBERS if name == "sign" else ALL_TYPES)
    if x.dtype.kind == "c" and name != "rint":
        return inexact(name + "({})", function, x.dtype, x)
    dtype = float_type(function, x) if name in ("sqrt", "rint") else x.dtype
    return exact(name + "({})", lambda values: function(values.astype(dtype)), x)


def elementary(name, job):
    x = job.pick(REALS if name == "erf" else ALL_TYPES)
    function = oracle.ELEMENTARY.get(name, oracle.erf)
    return inexact(name + "({})", function, float_type(np.exp, x), x)


def polar(name, job):
    function, operands = getattr(np, name), pair(job, REALS)
    return inexact(name + "({}, {})", function, float_type(function, *operands), *operands)


def power(job):
    x = job.pick(NUMBERS)
    if x.dtype.kind in "iu":
        exponent = companion(job, x.shape, [x.dtype.name])
        return exact("{} ** ({} & 7)", lambda a, b: a ** (b & 7), x, exponent)
    if job.integer(0, 1):
        return exact("{} ** 2", oracle.square, x)
    if x.dtype.kind == "c":
        return inexact("{} ** 0.5", np.sqrt, x.dtype, x)
    # A file, since an earlier step might be a constant with a meaning of its own.
    exponent = job.fresh(FLOATS, x.shape)
    return inexact("{} ** {}", np.power, np.result_type(x.dtype, exponent.dtype), x, exponent)


def where(job):
    a, b = pair(job, ALL_TYPES)
    shape = np.broadcast_shapes(*(np.shape(x) for x in examples_of((a, b))))
    return exact("where({}, {}, {})", np.where, companion(job, shape, REALS), a, b)


def clip(job):
    x = job.pick(REALS)
    high = companion(job, x.shape, REALS)
    return exact(
        "clip({}, {}, {})",
        lambda a, low, b: oracle.minimum(oracle.maximum(a.astype(np.result_type(a, b)), low), b),
        *(x, 1, high),
    )


def single(name, job):
    """Python's `and`, `or` and `not`."""
    a = job.pick(REALS, ranks=(0,))
    if name == "not":
        return exact("not {}", np.logical_not, a)
    b = job.pick([a.dtype.name], ranks=(0,))
    choose = {"and": lambda a, b: np.where(a, b, a), "or": lambda a, b: np.where(a, a, b)}[name]
    return exact(f"{{}} {name} {{}}", choose, a, b)


def cast(name, job):
    dtype = {"int": "int64", "float": "float64"}.get(name, name)
    x = job.pick(ALL_TYPES if name in ["bool", *COMPLEXES] else REALS)
    return exact(name + "({})", partial(oracle.cast, dtype=dtype), x)


def each(names, recipe, *arguments):
    return {name: partial(recipe, name, *arguments) for name in names.split()}


RECIPES = {
    "+": partial(prefix_or_infix, "+", operator.pos, ALL_TYPES),
    "-": partial(prefix_or_infix, "-", operator.neg, NUMBERS),
    **each("* / == != < <= > >=", infix, ALL_TYPES),
    **each("// %", infix, REALS),
    **each("& | ^ << >>", infix, BITS),
    "~": lambda job: exact("~{}", np.invert, job.pick(["bool", *INTEGERS])),
    "**": power,
    **each("and or not", single),
    "where": where,
    "minimum": lambda job: exact("minimum({}, {})", oracle.minimum, *pair(job, REALS)),
    "maximum": lambda job: exact("maximum({}, {})", oracle.maximum, *pair(job, REALS)),
    "clip": clip,
    "square": partial(unary, "square", ALL_TYPES, function=oracle.square),
    **each("isnan isfinite real imag conj", unary, ALL_TYPES),
    **each("floor ceil", unary, REALS),
    **each("abs sign sqrt rint", rounded_once),
    **each(" ".join([*oracle.ELEMENTARY, "erf"]), elementary),
    **each("arctan2 hypot", polar),
    **each(" ".join([*ALL_TYPES, "float16 bfloat16 int float"]), cast),
}
