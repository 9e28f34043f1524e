"""topk, argtopk, sort, cumsum and softmax."""

import numpy as np

from support import ordering
from support.random_job import ALL_TYPES, REALS, Step
from support.runner import assert_same_bits


def pick_with_axis(job, dtypes):
    x = job.pick(dtypes, ranks=(1, 2, 3))
    return x, job.choose([-1, *range(len(x.shape))])


def exact_step(text, x, oracle):
    model = oracle(np.zeros(x.shape, x.dtype))

    def check(values, result):
        assert_same_bits(result, oracle(values[x.name]))

    return Step(text, model.dtype, model.shape, check)


def top(name, oracle):
    def recipe(job):
        x, axis = pick_with_axis(job, REALS)
        k = min(job.choose([3, 1, 10, 40, 1000, 0]), x.shape[axis])
        return exact_step(f"{name}({x.name}, {k}, axis={axis})", x, lambda a: oracle(a, k, axis))

    return recipe


def along_axis(name, oracle, dtypes):
    def recipe(job):
        x, axis = pick_with_axis(job, dtypes)
        return exact_step(f"{name}({x.name}, axis={axis})", x, lambda a: oracle(a, axis))

    return recipe


def softmax(job):
    x, axis = pick_with_axis(job, REALS)

    def check(values, result):
        ordering.assert_softmax(result, values[x.name], axis)

    return Step(f"softmax({x.name}, axis={axis})", ordering.softmax_dtype(x.dtype), x.shape, check)


RECIPES = {
    "topk": top("topk", ordering.topk),
    "argtopk": top("argtopk", ordering.argtopk),
    "sort": along_axis("sort", ordering.sort, REALS),
    "cumsum": along_axis("cumsum", ordering.cumsum, ALL_TYPES),
    "softmax": softmax,
}
