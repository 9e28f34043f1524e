"""Reductions over many small groups are exact, whether or not an estimate proves their results."""

import functools

import numpy as np
import pytest
from support.groups import hard_groups
from support.random_job import FLOATS, INTEGERS
from support.reductions import reduce_exactly
from support.runner import assert_same_bits

# Each (outer, size, inner) takes another way through kernels/reduce/batches_simd.c, but the last,
# which is a reduction over axis 0.
SHAPES = [(300, 2, 1), (70, 4, 3), (2, 3, 70), (66, 17, 1), (9, 300, 1), (2, 67, 17), (1, 4, 200)]
COMMON = ["mean", "var", "std", "min", "argmax"]


@functools.cache
def cases(dtype, names, shapes):
    """Returns a job's operations and datasets, and the exact results."""
    random = np.random.default_rng(1)
    operations, datasets, expected = {}, {}, {}
    for at, shape in enumerate(shapes):
        x = datasets[f"x{at}"] = hard_groups(random, dtype, *shape)
        for name in names:
            ddof = int(name == "nanvar")
            operations[f"{name}{at}"] = f"{name}(x{at}, axis=1{', ddof=1' * ddof})"
            expected[f"{name}{at}"] = reduce_exactly(name, x, axis=1, ddof=ddof)
    return operations, datasets, expected


def assert_exact(runner, dtype, names, shapes):
    operations, datasets, expected = cases(dtype, tuple(names), tuple(shapes))
    for step, result in runner.evaluate(operations, datasets).items():
        assert_same_bits(result, expected[step], operations[step])


@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_hard_floats_in_every_instruction_set(cpu, dtype, level):
    cpu.environment["GPUBATCH_SIMD"] = level
    assert_exact(cpu, dtype, [*COMMON, "sum", "nanmean", "nanvar", "nanstd", "nanmax"], SHAPES)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_hard_integers(cpu, dtype):
    assert_exact(cpu, dtype, COMMON + ["sum"] * (np.dtype(dtype).itemsize < 8), SHAPES)


@pytest.mark.parametrize("dtype", [*FLOATS, "int64"])
def test_hard_groups_on_a_gpu(cuda, dtype):
    assert_exact(cuda, dtype, ["mean", "nanstd"], [(300, 2, 1), (70, 4, 3), (20, 67, 1)])


def test_long_groups_of_which_only_the_last_need_exact_sums(cpu):
    """The CPU starts with estimates, and changes to exact states in the middle of a row."""
    x = np.random.default_rng(2).normal(size=(60, 65, 3))
    x[30:] *= 1e-300
    result = cpu.evaluate({"y": "std(x, axis=1)"}, {"x": x})["y"]
    assert_same_bits(result, reduce_exactly("std", x, axis=1))
