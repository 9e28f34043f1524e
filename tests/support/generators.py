"""The formulas of docs/random.md and docs/jobs.md."""

import math

import numpy as np

from support.elementwise import cast
from support.runner import assert_same_bits

LOW = 2**32 - 1


def philox(counter, key):
    """Philox4x32-10 of four counter words and two key words: integers, or arrays of uint64."""
    (a, b, c, d), (first, second) = counter, key
    for _ in range(10):
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = right >> 32 ^ b ^ first, right & LOW, left >> 32 ^ d ^ second, left & LOW
        first, second = first + 0x9E3779B9 & LOW, second + 0xBB67AE85 & LOW
    return a, b, c, d


def words(seed, index):
    block = index >> 2
    outputs = philox((block & LOW, block >> 32, 0 * block, 0 * block), (seed & LOW, seed >> 32))
    return np.choose((index & 3).astype(int), outputs)


def pairs(seed, index):
    return words(seed, 2 * index) | words(seed, 2 * index + 1) << 32


def uniform(index, dtype, seed, low=0, high=1):
    low, high = dtype.type(low), dtype.type(high)
    if dtype == "float32":
        u = (words(seed, index) >> 8) / 2**24
    else:
        u = (pairs(seed, index) >> 11) / 2**53
    return np.minimum(low + (high - low) * u.astype(dtype), np.nextafter(high, low))


def integers(index, dtype, seed, high, low=0):
    if high - low <= 2**32:
        draws, bits = pairs(seed, index).astype(object), 64
    else:
        lower, upper = (pairs(seed, 2 * index + half).astype(object) for half in (0, 1))
        draws, bits = lower + (upper << 64), 128
    return (low + (draws * (high - low) >> bits)).astype(dtype)


def arange(index, dtype, start=0, step=1):
    whole = isinstance(start, int) and isinstance(step, int)
    return cast(start + step * index.astype(np.int64 if whole else np.float64), dtype)


def box_muller(index, dtype, seed):
    """The radius and the standard normal, in extended precision."""
    even, odd = index >> 1 << 1, index | 1
    if dtype == "float32":
        a = np.minimum((words(seed, even).astype(dtype) + 0.5) / 2**32, 1 - 2**-24)
        b = (words(seed, odd) >> 8 | 1) / 2**24
    else:
        a, b = ((pairs(seed, each) >> 11 | 1) / 2**53 for each in (even, odd))
    radius = np.sqrt(-2 * np.log(a.astype(np.longdouble)))
    angle = 8 * np.arctan(np.longdouble(1)) * b
    return radius, radius * np.where(index & 1, np.sin(angle), np.cos(angle))


EXACT = {
    "full": lambda index, dtype, value: np.full(index.shape, value, dtype),
    "bits": lambda index, dtype, seed: words(seed, index).astype(dtype),
    "arange": arange,
    "uniform": uniform,
    "integers": integers,
}


def assert_generated(result, dataset, first=0):
    """Asserts that `result` is the dataset's elements from the flat index `first` on."""
    keys = {key: dataset[key] for key in dataset.keys() - {"generate", "shape", "dtype"}}
    index = np.arange(first, first + math.prod(result.shape), dtype=np.uint64)
    dtype = np.dtype(dataset.get("dtype", result.dtype))
    if dataset["generate"] != "normal":
        expected = EXACT[dataset["generate"]](index, dtype, **keys)
        assert_same_bits(result.ravel(), expected, str(dataset))
        return
    mean, deviation = dtype.type(keys.get("mean", 0)), dtype.type(keys.get("std", 1))
    radius, z = box_muller(index, dtype, keys["seed"])
    # Two epsilons for z, and half of one for each of the two roundings after it.
    allowed = np.finfo(dtype).eps * (3 * deviation * radius + abs(mean) / 2)
    assert result.dtype == dtype
    assert np.all(abs(result.ravel() - (mean + deviation * z)) <= allowed), dataset
