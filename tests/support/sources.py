"""Reads datasets from files through the program."""

import numpy as np

from support.random_job import ALL_TYPES, make_values
from support.runner import assert_same_bits


def every_type(shape=(37, 3, 5), without=()):
    random = np.random.default_rng(1)
    types = [np.dtype(name) for name in [*ALL_TYPES, "float16"]]
    return {t.name: make_values(random, t, shape, "wide") for t in types if t.name not in without}


def as_read(array):
    """The array as a job sees it: in native byte order, with 16-bit floats widened."""
    narrow = array.dtype.name in ("float16", "bfloat16")
    return np.array(array, "float32" if narrow else array.dtype.newbyteorder("="), order="C")


def assert_reads(runner, cases, *options, chunk_sizes=(None, 99)):
    """Each case is a dataset and the array that it must give."""
    datasets = {f"x{i}": dataset for i, (dataset, _) in enumerate(cases)}
    operations = {f"y{name}": name for name in datasets}
    results = runner.evaluate(operations, datasets, *options, chunk_sizes=chunk_sizes)
    for (dataset, expected), actual in zip(cases, results.values(), strict=True):
        assert_same_bits(actual, as_read(expected), str(dataset))


def refusal(runner, **dataset):
    return runner.refuse({"y": "x"}, {"x": dataset})


def sum_job(**dataset):
    return {"datasets": {"x": dataset}, "operations": {"s": "sum(x)"}, "outputs": {"s": "print"}}
