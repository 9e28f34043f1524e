"""The contract's rules for the cases where hardware differs."""

import numpy as np
import pytest
from support.elementwise import cast
from support.random_job import INTEGERS
from support.runner import assert_same_bits

# Quiet and signalling, of either sign, with payloads.
NANS = {
    "float32": np.array([0x7FC00001, 0xFFC00000, 0x7F800001, 0xFFBFFFFF], "u4"),
    "float64": np.array([0x7FF8 << 48 | 1, 0xFFF8 << 48, 0x7FF << 52 | 1, 2**64 - 2], "u8"),
}
COMPUTED = [
    *("x + 0", "x * 1", "x - x", "x / 1", "-x", "abs(x)", "sqrt(x)", "floor(x)", "exp(x)", "x % 2"),
    *("maximum(x, 1)", "clip(x, 0, 1)", "where(isnan(x), -x, 0)", "(x * 1)[::-1]"),
    *("zero / zero", "sqrt(zero - 1)", "zero * inf", "imag(x * 1j)"),
]
COPIED = ["x", "+x", "x[::-1][::-1]", "where(isnan(x), x, x + 1)", "real(x)", "reshape(x, -1)"]


@pytest.mark.parametrize("dtype", NANS)
def test_computed_nans_are_numpys_and_copies_keep_their_bits(runner, dtype):
    x = np.tile(NANS[dtype].view(dtype), 25)
    other = "float32" if dtype == "float64" else "float64"
    expected = dict.fromkeys(COPIED, x) | dict.fromkeys(COMPUTED, np.full(100, np.nan, dtype))
    expected[f"{other}(x)"] = np.full(100, np.nan, other)
    expected |= {f"{name}(x)": np.array(np.nan, dtype) for name in ("sum", "max")}
    operations = {f"y{at}": text for at, text in enumerate(expected)}
    results = runner.evaluate(operations, {"x": x, "zero": np.zeros(100, dtype)})
    for name, text in operations.items():
        assert_same_bits(results[name], expected[text], text)


@pytest.mark.parametrize("dtype", NANS)
def test_casts_truncate_and_saturate(runner, dtype):
    powers = np.array([2.0**bits for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64)], dtype)
    near = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), powers + 0.5]
    x = np.concatenate([*near, np.array([0, np.inf, np.nan], dtype)])
    x = np.append(x, -x)
    results = runner.evaluate({name: f"{name}(x)" for name in INTEGERS}, {"x": x})
    for name, result in results.items():
        assert_same_bits(result, cast(x, name), name)


def test_storage_types_round_once_with_ties_to_even(runner):
    ties = np.array([1 + 2.0**-11, 1 + 3 * 2.0**-11, 1 + 2.0**-8, 1 + 3 * 2.0**-8, 65520, 2.0**-25])
    ties = np.append(ties, [2.0**-134, 3 * 2.0**-134, (2 - 2.0**-8) * 2.0**127])
    x = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    results = runner.evaluate({name: f"{name}(x)" for name in ("float16", "bfloat16")}, {"x": x})
    for name, result in results.items():
        assert_same_bits(result, cast(x, name), name)


def test_integer_division_by_zero_and_by_minus_one(runner):
    low = -(2**63)
    datasets = {"a": np.array([7, low, low, -7, 0]), "b": np.array([0, -1, 0, 2, 0])}
    results = runner.evaluate({"quotient": "a // b", "rest": "a % b"}, datasets)
    assert results["quotient"].tolist() == [0, low, 0, -4, 0]
    assert results["rest"].tolist() == [0, 0, 0, 1, 0]


def test_a_negative_integer_power_names_its_first_element(runner):
    exponents = np.ones(5000, "int32")
    exponents[[1234, 1235, 4999]] = -1
    message = runner.refuse({"y": "2 ** e"}, {"e": exponents}, "--chunk-size", "1KiB")
    assert "negative integer power" in message
    assert "1234" in message
