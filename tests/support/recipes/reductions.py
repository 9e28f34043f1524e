"""Every reduction, over any axes."""

from functools import partial

import numpy as np

from support.elementwise import join
from support.exact import canonical
from support.random_job import ALL_TYPES, REALS, Step
from support.reductions import EXTREMES, REDUCTIONS, reduce_exactly, result_type
from support.runner import assert_same_bits


def choose_axis(job, name, rank):
    single = [job.integer(-rank, rank - 1)] * 3 if rank else []
    several = tuple(job.random.sample(range(rank), job.integer(0, rank)))
    return job.choose([None, *single] + [several] * (not name.startswith("arg")))


def reduce(name, job):
    dtypes = ALL_TYPES if name in ("sum", "mean", "any", "all") else REALS
    x = job.pick(dtypes, ranks=(0, 1, 1, 2, 2, 3, 3, 4, 5), empty=name not in EXTREMES)
    keywords = {"axis": choose_axis(job, name, len(x.shape)), "keepdims": job.choose([False, True])}
    if name.endswith(("var", "std")):
        keywords["ddof"] = job.integer(0, 2)
    # A sum that does not fit would fail the job.
    shifted = name.endswith("sum") and x.dtype.name in ("int64", "uint64")

    def check(values, result):
        operand = np.asarray(values[x.name] >> 16 if shifted else values[x.name])
        if result.dtype.kind == "c":
            parts = (reduce_exactly(name, p, **keywords) for p in (operand.real, operand.imag))
            assert_same_bits(result, canonical(join(*parts)))
        else:
            assert_same_bits(result, reduce_exactly(name, operand, **keywords))

    shape = np.sum(np.zeros(x.shape), keywords["axis"], keepdims=keywords["keepdims"]).shape
    arguments = "".join(f", {key}={value}" for key, value in keywords.items())
    text = f"{name}({x.name}{' >> 16' * shifted}{arguments})"
    return Step(text, result_type(name, x.dtype), shape, check)


RECIPES = {name: partial(reduce, name) for name in REDUCTIONS}
