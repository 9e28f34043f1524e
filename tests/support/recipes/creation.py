"""Constants, ranges and generated datasets."""

import math
from functools import partial

import numpy as np

from support.generators import assert_generated
from support.random_job import FLOATS, INTEGERS, REALS, Step
from support.runner import assert_same_bits


def equal_to(text, expected):
    def check(values, result):
        assert_same_bits(result, expected)

    return Step(text, expected.dtype, expected.shape, check)


def constant(name, job):
    dtype = job.choose(FLOATS)
    return equal_to(f"{dtype}({name})", np.array(getattr(math, name), dtype))


def arange(job):
    start, step = job.choose([0, -7, 1000, 0.3]), job.choose([1, 3, -2, 0.1, -1.75])
    stop = start + step * job.shape(ranks=[1])[0]
    dtype = job.choose([None, *FLOATS] + ["int32"] * isinstance(stop, int))
    text = f"arange({start}, {stop}, {step}, dtype={dtype})"
    return equal_to(text, np.arange(start, stop, step, dtype=dtype))


def integer_keys(job):
    dtype = job.choose(INTEGERS)
    limits = np.iinfo(dtype)
    low = job.choose([0, limits.min, job.integer(limits.min, limits.max)])
    high = job.choose([low + 10, limits.max + 1, job.integer(low + 1, limits.max + 1)])
    return {"dtype": dtype, "low": low, "high": min(high, limits.max + 1)}


def generated(kind, job):
    floats = {"dtype": job.choose(FLOATS)}
    seed = {"seed": job.choose([job.integer(0, 999), job.integer(0, 2**64 - 1)])}
    offset, scale = job.choose([0, -3, 0.1]), job.choose([1, 2, 0.3])
    keys = {
        "full": {"dtype": job.choose(REALS), "value": job.integer(0, 1)},
        "arange": {"dtype": job.choose(REALS), "start": offset, "step": scale},
        "bits": {"dtype": "uint32", **seed},
        "uniform": {**floats, **seed, "low": offset, "high": scale},
        "normal": {**floats, **seed, "mean": offset, "std": scale},
        "integers": {**integer_keys(job), **seed},
    }[kind]
    dataset = {"generate": kind, "shape": job.shape(), **keys}

    def check(values, result):
        assert_generated(result, dataset)

    return Step(job.declare(dataset), np.dtype(keys["dtype"]), dataset["shape"], check)


GENERATORS = ["full", "arange", "bits", "uniform", "normal", "integers"]
RECIPES = {
    **{name: partial(constant, name) for name in ("pi", "inf", "nan")},
    "arange": arange,
    **{f"generate: {kind}": partial(generated, kind) for kind in GENERATORS},
}
