"""Generated datasets follow the formulas of docs/random.md, and their distributions."""

import numpy as np
import pytest
from scipy import stats
from support.generators import assert_generated, philox
from support.runner import digests

SEED = 0xFEDCBA9876543210
GENERATORS = [
    {"generate": "bits", "dtype": "uint32"},
    {"generate": "uniform", "dtype": "float32"},
    {"generate": "uniform", "dtype": "float64", "low": -0.1, "high": 7},
    # So narrow that rounding would often reach `high`.
    {"generate": "uniform", "dtype": "float32", "low": 2**24 - 3, "high": 2**24},
    {"generate": "normal", "dtype": "float32", "mean": 20, "std": 5},
    {"generate": "normal", "dtype": "float64"},
    {"generate": "integers", "dtype": "bool", "high": 2},
    {"generate": "integers", "dtype": "int8", "low": -128, "high": 100},
    {"generate": "integers", "dtype": "uint32", "high": 2**32},
    {"generate": "integers", "dtype": "int64", "low": -5, "high": 2**32 - 4},
    {"generate": "integers", "dtype": "uint64", "high": 2**64},
]


def seeded(shape):
    return {
        f"g{at}": {**keys, "seed": SEED + at, "shape": shape} for at, keys in enumerate(GENERATORS)
    }


# Counter, key and output of Philox4x32-10, from the file kat_vectors of Random123
# (D. E. Shaw Research, BSD-3-Clause).
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000  00000000 00000000  6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff  ffffffff ffffffff  408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344  a4093822 299f31d0  d16cfe09 94fdcceb 5001e420 24126ea1",
]


def test_the_known_answers_of_philox(cpu):
    vectors = [[int(word, 16) for word in line.split()] for line in KNOWN_ANSWERS]
    for vector in vectors:
        assert list(philox(vector[:4], vector[4:6])) == vector[6:]
    # Only the first has a counter that a dataset reaches.
    datasets = {"w": {"generate": "bits", "shape": [4], "seed": 0}}
    assert cpu.evaluate({"y": "w"}, datasets)["y"].tolist() == vectors[0][6:]


def test_every_generator_follows_its_formula(runner):
    datasets = seeded([333, 3])
    datasets["count"] = {"generate": "arange", "shape": [333, 3], "start": 5, "step": -3}
    datasets["ramp"] = {"generate": "arange", "shape": [333], "step": 0.1, "dtype": "float32"}
    operations = {f"y_{name}": name for name in datasets}
    results = runner.evaluate(operations, datasets, chunk_sizes=(None, 1))
    for name, dataset in datasets.items():
        assert_generated(results[f"y_{name}"], dataset)


@pytest.mark.slow
@pytest.mark.parametrize("first", [2**32 - 9, 2**34 - 9, 2**48 - 21])
def test_far_elements_depend_only_on_their_index(runner, first):
    datasets = seeded([2**48])
    operations = {f"y_{name}": f"{name}[{first}:{first + 21}]" for name in datasets}
    results = runner.evaluate(operations, datasets)
    for name, dataset in datasets.items():
        assert_generated(results[f"y_{name}"], dataset, first)


def test_the_streams_keep_their_bits(cpu):
    datasets = seeded([10_000])
    record = cpu.succeed(cpu.job_for({f"y_{name}": name for name in datasets}, datasets))
    pinned = "12b8f1 da5ae7 7a3ce4 055584 b94f86 39bbcc b7df57 101cac 9a4704 847a7e 15d0cd"
    assert [digest[:6] for digest in digests(record).values()] == pinned.split()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distributions(cpu, dtype):
    shape = [200_000]
    datasets = {
        "u": {"generate": "uniform", "shape": shape, "dtype": dtype, "seed": 1},
        "z": {"generate": "normal", "shape": shape, "dtype": dtype, "seed": 2},
        "k": {"generate": "integers", "shape": shape, "low": 3, "high": 40, "seed": 3},
    }
    u, z, k = cpu.evaluate({f"y_{name}": name for name in datasets}, datasets).values()
    assert (k.min(), k.max()) == (3, 39)
    chances = [
        stats.kstest(u, "uniform").pvalue,
        stats.kstest(z, "norm").pvalue,
        stats.normaltest(z).pvalue,
        stats.chisquare(np.bincount(k - 3)).pvalue,
        stats.pearsonr(u[1:], u[:-1]).pvalue,
        stats.pearsonr(z[::2] ** 2, z[1::2] ** 2).pvalue,
        stats.pearsonr(u, z).pvalue,
    ]
    assert min(chances) > 0.001
