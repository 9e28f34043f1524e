"""`@` and `convolve`, with oracles that follow the contract's order of operations."""

import ctypes
import ctypes.util

import numpy as np

from support.exact import canonical, exact_sum
from support.random_job import ALL_TYPES, Step
from support.runner import assert_same_bits

BLOCK = 4096
LIBRARY_FMA = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(
    ("fma", ctypes.CDLL(ctypes.util.find_library("m")))
)


def fused(a, b, c):
    """a * b + c, rounded once."""
    if c.dtype == np.float64:
        return np.asarray(np.frompyfunc(LIBRARY_FMA, 3, 1)(a, b, c), np.float64)
    # The product is exact in float64. Rounding the sum to odd keeps its side of every float32 tie.
    product = a.astype(np.float64) * b
    total = product + c
    added = total - product
    error = (product - (total - added)) + (c - added)
    moves = np.isfinite(total) & (error != 0) & (total.view(np.int64) % 2 == 0)
    odd = np.nextafter(total, np.copysign(np.inf, error))
    return np.where(moves, odd, total).astype(np.float32)


def add_terms(count, add_term, shape, dtype):
    """`add_term(sums, t)` adds term t in place."""
    blocks = np.zeros((-(-count // BLOCK), *shape), dtype)
    for term in range(count):
        add_term(blocks[term // BLOCK], term)
    if len(blocks) == 1:
        return blocks[0] + 0
    cells = [exact_sum(blocks[(..., *index)], dtype) for index in np.ndindex(shape)]
    return np.array(cells, dtype).reshape(shape)


def multiply_reals(a, b):
    left, right = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b

    def add_term(sums, term):
        sums[...] = fused(left[..., :, term, None], right[..., None, term, :], sums)

    stack = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    result = add_terms(a.shape[-1], add_term, (*stack, left.shape[-2], right.shape[-1]), a.dtype)
    return result.reshape(np.matmul(a, b).shape)


def convolve_reals(x, taps):
    """The convolution in NumPy's mode "full"."""
    if x.ndim == 1 and len(x) < len(taps):
        x, taps = taps, x
    length, last = x.shape[-1], len(taps) - 1

    def add_term(sums, term):
        reached = sums[..., last - term :][..., :length]
        reached[...] = fused(x, taps[last - term, None], reached)

    return add_terms(len(taps), add_term, (*x.shape[:-1], length + last), x.dtype)


def by_parts(product, a, b):
    with np.errstate(all="ignore"):
        if a.dtype.kind == "f":
            return canonical(product(a, b))
        real = product(a.real, b.real) - product(a.imag, b.imag)
        result = np.array(real, a.dtype)
        result.imag = product(a.real, b.imag) + product(a.imag, b.real)
        return canonical(result)


def matmul(a, b):
    dtype = np.result_type(a, b)
    if dtype.kind in "biu":
        return np.matmul(a, b)
    return by_parts(multiply_reals, a.astype(dtype), b.astype(dtype))


def convolve(x, taps, mode="full"):
    dtype = np.result_type(x, taps)
    if dtype.kind in "biu":
        return np.apply_along_axis(np.convolve, -1, x, taps, mode)
    full = by_parts(convolve_reals, x.astype(dtype), taps.astype(dtype))
    count = len(np.convolve(np.ones(x.shape[-1]), np.ones(len(taps)), mode))
    return full[..., (full.shape[-1] - count) // 2 :][..., :count]


def matmul_recipe(job):
    a = job.pick(ranks=(2, 1, 3))
    transposed = len(a.shape) == 2 and job.choose([False, True])
    terms, columns = a.shape[0 if transposed else -1], job.choose([3, 1, 7, 18])
    form = job.choose(["matrix", "transposed", "vector", "stack"])
    shapes = {
        "matrix": (terms, columns),
        "transposed": (columns, terms),
        "vector": (terms,),
        "stack": (a.shape[0] if len(a.shape) == 3 else 2, terms, columns),
    }
    b = job.pick(job.choose([[a.dtype.name], ALL_TYPES]), shapes[form])

    def operands(left, right):
        return left.T if transposed else left, right.T if form == "transposed" else right

    def check(values, result):
        assert_same_bits(result, matmul(*operands(values[a.name], values[b.name])))

    like = np.matmul(*operands(np.zeros(a.shape, a.dtype), np.zeros(b.shape, b.dtype)))
    text = f"{a.name}{'.T' * transposed} @ {b.name}{'.T' * (form == 'transposed')}"
    return Step(text, like.dtype, like.shape, check)


def convolve_recipe(job):
    x = job.pick(ranks=(1, 2, 3), empty=False)
    taps = job.pick(job.choose([[x.dtype.name], ALL_TYPES]), (job.choose([3, 1, 2, 5, 17]),))
    mode = job.choose(["full", "same", "valid"])

    def check(values, result):
        assert_same_bits(result, convolve(values[x.name], values[taps.name], mode))

    count = len(np.convolve(np.ones(x.shape[-1]), np.ones(taps.shape), mode))
    text = f"convolve({x.name}, {taps.name}, mode='{mode}')"
    return Step(text, np.result_type(x.dtype, taps.dtype), (*x.shape[:-1], count), check)


RECIPES = {"@": matmul_recipe, "convolve": convolve_recipe}
