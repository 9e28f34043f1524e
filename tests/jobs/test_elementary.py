"""Elementary functions through whole jobs: within 2 ULP, with C99's special cases."""

import re

import mpmath
import numpy as np
import pytest
from support import elementwise as oracle
from support.exact import canonical
from support.random_job import FLOATS, make_values, special_values
from support.runner import assert_same_bits

UNARY = {**oracle.ELEMENTARY, "erf": oracle.erf}
BINARY = {"arctan2(a, b)": np.arctan2, "hypot(a, b)": np.hypot, "a ** b": np.power}


def read_validation_set(path, dtype):
    rows = re.findall(rf"(?m)^np.{dtype},(\w+),(\w+)", path.read_text())
    bits = np.array(
        [[int(word, 16) for word in row] for row in rows], f"u{np.dtype(dtype).itemsize}"
    )
    return bits.view(dtype).T


@pytest.mark.parametrize("dtype", FLOATS)
def test_numpys_validation_set(hardware, shared_data, dtype):
    paths = {
        name: shared_data / f"umath/umath-validation-set-{name}.csv" for name in oracle.ELEMENTARY
    }
    sets = {name: read_validation_set(path, dtype) for name, path in paths.items()}
    results = hardware.evaluate(
        {name: f"{name}(x_{name})" for name in sets},
        {f"x_{name}": arguments for name, (arguments, _) in sets.items()},
    )
    for name, (_, expected) in sets.items():
        assert len(expected) > 100
        # A result that the set rounds to zero may be a subnormal or two.
        tiny = abs(results[name]) <= 2 * np.finfo(dtype).smallest_subnormal
        flushed = np.where((expected == 0) & (results[name] != 0) & tiny, expected, results[name])
        oracle.assert_within_ulps(flushed, oracle.widen(expected))


def arguments(dtype, seed):
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    ordinary = make_values(random, dtype, (300,), "ordinary")
    wide = make_values(random, dtype, (300,), "wide")
    return np.concatenate([wide, ordinary, np.rint(ordinary), 1 + ordinary / 999, 99 * ordinary])


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_whole_range_and_all_pairs_of_special_values(hardware, dtype):
    special = np.append(special_values(np.dtype(dtype)), np.array([2, -2, 3, -3], dtype))
    grids = np.meshgrid(special, special)
    a, b = (np.append(grid, arguments(dtype, seed)) for seed, grid in enumerate(grids))
    b[grids[1].size :] = np.roll(b[grids[1].size :], 150)
    functions = {f"{name}(a)": function for name, function in UNARY.items()} | BINARY
    results = hardware.evaluate(
        {f"y{at}": text for at, text in enumerate(functions)}, {"a": a, "b": b}
    )
    with np.errstate(all="ignore"):
        for result, (text, function) in zip(results.values(), functions.items(), strict=True):
            oracle.assert_elementary(result, function, *([a, b] if text in BINARY else [a]))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_at_ordinary_arguments(hardware, dtype):
    """Random jobs compare only such arguments, and may draw none."""
    random = np.random.default_rng(1)
    size, angle = random.uniform(0.2, 10, 500), random.uniform(-np.pi, np.pi, 500)
    z = (size * np.exp(1j * angle)).astype(dtype)
    functions = {**oracle.ELEMENTARY, "sqrt": np.sqrt, "sign": np.sign}
    results = hardware.evaluate({name: f"{name}(z)" for name in functions}, {"z": z})
    for name, function in functions.items():
        assert oracle.assert_elementary(results[name], function, z) == z.size, name


def test_huge_and_awkward_angles_against_mpmath(runner):
    angles = np.array([1e22, 2.0**1023, 6381956970095103 * 2.0**797, 2.0**40, np.pi, 355, 1e-300])
    results = runner.evaluate({"sin": "sin(x)", "cos": "cos(x)"}, {"x": angles})
    with mpmath.workprec(1300):
        for name, result in results.items():
            for angle, value in zip(angles, result, strict=True):
                assert abs(value - getattr(mpmath, name)(angle)) <= 2 * abs(np.spacing(value))


def test_constant_exponents_are_exact_operations(cpu):
    x = np.append(arguments("float32", 1), special_values(np.dtype("float32")))
    results = cpu.evaluate({"a": "x ** 2", "b": "x ** 0.5", "c": "x ** -1"}, {"x": x})
    with np.errstate(all="ignore"):
        for result, expected in zip(results.values(), (x * x, np.sqrt(x), 1 / x), strict=True):
            assert_same_bits(result, canonical(expected))
