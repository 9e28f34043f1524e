"""x[mask] and argwhere: NumPy's bits."""

import numpy as np

from support.random_job import Step
from support.runner import assert_same_bits


def subscript(job):
    x = job.pick()
    mask = job.pick(["bool"], x.shape[: len(x.shape) - job.integer(0, len(x.shape))])

    def check(values, result):
        assert_same_bits(result, values[x.name][values[mask.name]])

    return Step(f"{x.name}[{mask.name}]", x.dtype, None, check)


def argwhere(job):
    x = job.pick()

    def check(values, result):
        assert_same_bits(result, np.argwhere(values[x.name]))

    return Step(f"argwhere({x.name})", np.dtype("int64"), None, check)


RECIPES = {"[]": subscript, "argwhere": argwhere}
