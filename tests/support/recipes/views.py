"""Subscripts, reshapes, transpositions, windows and an array's properties."""

import math
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from support.random_job import Step
from support.runner import assert_same_bits

NAMES = {"reshape": np.reshape, "transpose": np.transpose, "int64": np.int64}
NAMES |= {"sliding_window_view": sliding_window_view, "newaxis": None, "arange": np.arange}
ANY_RANK = range(6)


def as_in_numpy(text, x):
    """A step whose text means the same in Python."""

    def check(values, result):
        assert_same_bits(result, eval(text, NAMES, values))

    example = eval(text, NAMES, {x.name: np.zeros(x.shape, x.dtype)})
    return Step(text, example.dtype, example.shape, check)


def index_for(job, length):
    if length and job.integer(0, 7) == 0:
        return str(job.integer(-length, length - 1))
    step = job.choose([1, 1, 1, -1, -1, 2, -2, 3, -7, 17])
    ends = [job.integer(0, length // 3), job.integer(length - length // 3, length + 1)]
    ends = [job.choose([end, "", end - length if end < length else end]) for end in ends]
    return "{}:{}:{}".format(*ends[:: 1 if step > 0 else -1], step)


def subscript(job, new_axes=()):
    x = job.pick(ranks=ANY_RANK)
    items = [job.choose([":", index_for(job, n), index_for(job, n)]) for n in x.shape]
    first = job.integer(0, len(items))
    if job.integer(0, 2) == 0 or not items:
        items[first : job.integer(first, len(items))] = ["..."]
    for name in new_axes or ["None"] * (job.integer(0, 3) == 0):
        items.insert(job.integer(0, len(items)), name)
    return as_in_numpy(f"{x.name}[{', '.join(items)}]", x)


def reshape(job):
    x = job.pick(ranks=ANY_RANK)
    rest, lengths = math.prod(x.shape), []
    for _ in range(job.integer(0, 3)):
        lengths.append(job.choose(n for n in range(1, max(rest, 3) + 1) if rest % n == 0))
        rest //= lengths[-1]
    lengths.insert(job.integer(0, len(lengths)), job.choose([rest, -1]))
    return as_in_numpy(f"reshape({x.name}, {tuple(lengths)})", x)


def transpose(job):
    x = job.pick(ranks=ANY_RANK[2:])
    axes = job.random.sample(range(len(x.shape)), len(x.shape))
    return as_in_numpy(f"transpose({x.name}, {job.choose([None, *[tuple(axes)] * 3])})", x)


def windows(job):
    x = job.pick(ranks=(1, 2, 3), empty=False)
    axes = job.random.sample(range(-len(x.shape), 0), job.integer(1, min(2, len(x.shape))))
    lengths = [x.shape[axis] for axis in axes]
    sizes = [job.choose([min(n, 2), min(n, 3), max(n - 1, 1), n]) for n in lengths]
    return as_in_numpy(f"sliding_window_view({x.name}, {tuple(sizes)}, axis={tuple(axes)})", x)


def of_any_array(form, job):
    x = job.pick(ranks=ANY_RANK[1:])
    return as_in_numpy(form.format(x.name), x)


def dtype_of(job):
    x = job.pick(["int8", "uint32", "float32", "float64"])
    return as_in_numpy(f"arange(5, dtype={x.name}.dtype)", x)


RECIPES = {
    "[]": subscript,
    "newaxis": partial(subscript, new_axes=["newaxis"]),
    "reshape": reshape,
    "transpose": transpose,
    "sliding_window_view": windows,
    "T": partial(of_any_array, "{}.T"),
    "len": partial(of_any_array, "int64(len({}))"),
    "shape": partial(of_any_array, "int64({}.shape[-1])"),
    "size": partial(of_any_array, "int64({}.size)"),
    "ndim": partial(of_any_array, "int64({}.ndim)"),
    "dtype": dtype_of,
}
