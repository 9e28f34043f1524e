"""Oracles for histogram, bincount and the quantiles."""

import numpy as np

from support.exact import canonical, exact_sum
from support.runner import assert_same_bits


def exact_bincount(indices, weights, length, dtype=np.float64):
    sums = np.zeros((length, *weights.shape[1:]), dtype)
    for index in np.unique(indices):
        own = weights[indices == index]
        for column in np.ndindex(weights.shape[1:]):
            sums[index, *column] = exact_sum(own[:, *column], dtype)
    return sums


def assert_same_numbers(actual, expected, what=""):
    """NumPy leaves the order of -0.0 and 0.0 open, and keeps a NaN's bits."""
    actual, expected = np.array(actual), canonical(expected)
    actual[actual == 0] = expected[expected == 0] = 0
    assert_same_bits(actual, expected, what)
