"""histogram, bincount, quantile, percentile and median."""

import numpy as np

from support.distributions import assert_same_numbers, exact_bincount
from support.random_job import FLOATS, INTEGERS, REALS, Step
from support.runner import assert_same_bits


def histogram(job):
    x, bins = job.pick(REALS), job.choose([7, 1, 100, 5000])
    span = job.choose([(-3, 4), (0.1, 0.7), (-100.0, 100), (2, 2)])

    def check(values, result):
        data = values[x.name]
        data = data.astype(np.uint8) if data.dtype == bool else data
        assert_same_bits(result, np.histogram(data, bins, span)[0])

    return Step(f"histogram({x.name}, {bins}, range={span})", np.dtype(np.int64), (bins,), check)


def bincount(job):
    i, length = job.pick(INTEGERS, ranks=(1,)), job.choose([5, 1, 100])
    text = f"bincount({i.name} % {length}, minlength={length}"
    row = job.choose([(), None, (3,)])
    weights = None if row is None else job.pick([*FLOATS, "int16"], shape=(*i.shape, *row))

    def check(values, result):
        indices = (values[i.name] % length).astype(np.int64)
        if weights is None:
            assert_same_bits(result, np.bincount(indices, minlength=length))
        else:
            assert_same_bits(result, exact_bincount(indices, values[weights.name], length))

    if weights is None:
        return Step(f"{text})", np.dtype(np.int64), (length,), check)
    return Step(f"{text}, weights={weights.name})", np.dtype(np.float64), (length, *row), check)


def order_statistic(name, dtypes, choices_of_q):
    def recipe(job):
        x = job.pick(dtypes, empty=False)
        axes = [None, *range(len(x.shape))] + [(0, -1)] * (len(x.shape) > 1)
        q = [job.choose(choices_of_q)] if choices_of_q else []
        options = {"axis": job.choose(axes), "keepdims": job.choose([False, True])}
        arguments = [x.name, *map(str, q), *(f"{key}={value}" for key, value in options.items())]
        model = getattr(np, name)(np.zeros(x.shape, x.dtype), *q, **options)

        def check(values, result):
            assert_same_numbers(result, getattr(np, name)(values[x.name], *q, **options))

        return Step(f"{name}({', '.join(arguments)})", model.dtype, model.shape, check)

    return recipe


RECIPES = {
    "histogram": histogram,
    "bincount": bincount,
    "quantile": order_statistic("quantile", INTEGERS + FLOATS, [0.3, [0.99, 0.5, 0], 1, 1.0]),
    "percentile": order_statistic("percentile", INTEGERS + FLOATS, [95, [25, 75], 0.1]),
    "median": order_statistic("median", REALS, None),
}
