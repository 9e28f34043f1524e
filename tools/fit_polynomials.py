#!/usr/bin/env python3
"""Derive the constants and polynomials of kernels/elementary/.

Writes constants.h and polynomials.h there and prints each fit's error. With --check it writes
nothing and fails if the files differ. Released results depend on every bit of both files.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp

Real = Any  # mpmath's numbers carry no type information.
Function = Callable[[Real], Real]

FOLDER = Path(__file__).resolve().parent.parent / "kernels" / "elementary"
PRECISION = {"f32": 24, "f64": 53}
NODES = 160
REWEIGHTINGS = 12
mp.prec = 320


@dataclass(frozen=True)
class Fit:
    """P(x) ~ target(x) on an interval. `weight` turns an error in P into one in the result."""

    name: str
    comment: str
    terms: dict[str, int]
    interval: tuple[float, float]
    target: Function
    weight: Function


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def split(value: Real, *widths: int) -> list[Real]:
    """Parts with the given numbers of bits, whose sum approaches the value."""
    parts: list[Real] = []
    for bits in widths:
        parts.append(rounded(value - sum(parts), bits))
    return parts


def exp_tail(r: Real) -> Real:
    return (mp.expm1(r) - r) / r**2


def atanh_tail(z: Real) -> Real:
    return (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def turn(z: Real) -> Real:
    return 2 * mp.pi * mp.sqrt(z)


def erfc_fit(suffix: str, terms: int, end: float) -> Fit:
    return Fit(
        "log_erfc",
        "log(erfc(1 + x)) = P(x)",
        {suffix: terms},
        (0, end),
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x),
    )


# Each interval has a margin for the rounding in its argument reduction.
HALF_LN2 = (-0.3467, 0.3467)
FRACTION = (-0.293, 0.4143)
RATIO_SQUARED = (0, 0.02944)
EIGHTH_TURN_SQUARED = (0, 0.636)

FITS = [
    Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        {"f32": 5, "f64": 10},
        HALF_LN2,
        exp_tail,
        lambda x: x**2 / mp.exp(x),
    ),
    Fit(
        "expm1",
        "expm1(x) = x + x^2 P(x)",
        {"f32": 6, "f64": 11},
        HALF_LN2,
        exp_tail,
        lambda x: x**2 / mp.expm1(x),
    ),
    Fit(
        "log1p",
        "log1p(x) = x + x^2 P(x)",
        {"f32": 9},
        FRACTION,
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
    ),
    Fit(
        "reciprocal",
        "1 / x = P(x)",
        {"f64": 3},
        (1.707, 2.4143),
        lambda x: 1 / x,
        lambda x: x,
    ),
    Fit(
        "atanh",
        "2 atanh(s) = 2 s + s^3 P(s^2)",
        {"f64": 7},
        RATIO_SQUARED,
        lambda z: 2 * atanh_tail(z),
        lambda z: z / 2,
    ),
    Fit(
        "precise_atanh",
        "atanh(s) = s + s^3 / 3 + s^5 P(s^2)",
        {"f64": 8},
        RATIO_SQUARED,
        lambda z: (atanh_tail(z) - mp.mpf(1) / 3) / z,
        lambda z: z**2,
    ),
    Fit(
        "short_log2",
        "log2(1 + x) = x P(x)",
        {"f64": 13},
        FRACTION,
        lambda x: mp.log(1 + x, 2) / x,
        lambda x: x / mp.log(1 + x, 2),
    ),
    Fit(
        "short_exp2",
        "2^x = 1 + x P(x)",
        {"f64": 6},
        (-0.5, 0.5),
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
    ),
    Fit(
        "sin",
        "sin(r) = r + r^3 P(r^2)",
        {"f32": 3, "f64": 6},
        EIGHTH_TURN_SQUARED,
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.sinc(mp.sqrt(z)),
    ),
    Fit(
        "cos",
        "cos(r) = 1 + r^2 P(r^2)",
        {"f32": 4, "f64": 7},
        EIGHTH_TURN_SQUARED,
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
    ),
    Fit(
        "sin_turns",
        "sin(2 pi r) = 2 pi r + r^3 P(r^2)",
        {"f32": 3, "f64": 6},
        (0, 1 / 64),
        lambda z: 2 * mp.pi * (mp.sinc(turn(z)) - 1) / z,
        lambda z: z / (2 * mp.pi * mp.sinc(turn(z))),
    ),
    Fit(
        "cos_turns",
        "cos(2 pi r) = 1 + r^2 P(r^2)",
        {"f32": 4, "f64": 7},
        (0, 1 / 64),
        lambda z: (mp.cos(turn(z)) - 1) / z,
        lambda z: z / mp.cos(turn(z)),
    ),
    Fit(
        "arctan",
        "arctan(q) = q + q^3 P(q^2)",
        {"f32": 5, "f64": 12},
        (0, 0.25),
        lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z,
    ),
    Fit(
        "erf",
        "erf(a) = a + a P(a^2)",
        {"f32": 7, "f64": 12},
        (0, 1),
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
    ),
    erfc_fit("f32", 7, 3),
    erfc_fit("f64", 19, 5),
]


def least_squares(nodes: list[Real], values: list[Real], masses: list[Real], terms: int) -> Any:
    """The normal equations; the working precision absorbs their poor conditioning."""
    moments, right, column = [], [], masses
    for _ in range(2 * terms - 1):
        moments.append(mp.fsum(column))
        right.append(mp.fdot(column, values))
        column = [entry * x for entry, x in zip(column, nodes, strict=True)]
    return mp.matrix([moments[i : i + terms] for i in range(terms)]), mp.matrix(right[:terms])


def solve(fit: Fit, suffix: str) -> tuple[list[Real], Real]:
    """Near-minimax coefficients, lowest power first, and their worst weighted error."""
    terms = fit.terms[suffix]
    low, high = map(mp.mpf, fit.interval)
    angles = [mp.mpf(2 * i + 1) / (2 * NODES) for i in range(NODES)]
    nodes = [low + (high - low) * (1 + mp.cospi(angle)) / 2 for angle in angles]
    values = [fit.target(x) for x in nodes]
    weights = [fit.weight(x) for x in nodes]

    def errors(coefficients: list[Real]) -> list[Real]:
        return [
            abs(weight * (mp.polyval(coefficients[::-1], x) - value))
            for x, value, weight in zip(nodes, values, weights, strict=True)
        ]

    # Lawson's iteration: moving mass to where the error is large tends to the minimax fit.
    masses = [weight**2 for weight in weights]
    for _ in range(REWEIGHTINGS):
        trial = list(mp.lu_solve(*least_squares(nodes, values, masses, terms)))
        masses = [mass * error for mass, error in zip(masses, errors(trial), strict=True)]
        total = mp.fsum(masses)
        masses = [mass / total for mass in masses]

    # Round one coefficient at a time, so that the later ones make up for it.
    matrix, right = least_squares(nodes, values, masses, terms)
    coefficients: list[Real] = []
    for i in range(terms):
        free = mp.lu_solve(matrix[i:terms, i:terms], right[i:terms, 0:1])
        coefficients.append(rounded(free[0], PRECISION[suffix]))
        right -= matrix[:, i] * coefficients[i]
    return coefficients, max(errors(coefficients))


def literal(value: Real, suffix: str) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if suffix == 'f32' else ''}"


def polynomial_source(fit: Fit, suffix: str) -> str:
    coefficients, error = solve(fit, suffix)
    accuracy = f"2^{float(mp.log(error, 2)):.1f}"
    print(f"{fit.name}_{suffix}: {len(coefficients)} terms, error {accuracy}")
    real, fma = ("float", "fmaf") if suffix == "f32" else ("double", "fma")
    terms = [literal(value, suffix) for value in reversed(coefficients)]
    table = []
    if suffix == "f64":
        name = f"{fit.name}_coefficients"
        table = [f"PORTABLE_COEFFICIENTS double {name}[{len(terms)}] = {{"]
        table += ["    " + ", ".join(terms[i : i + 3]) + "," for i in range(0, len(terms), 3)]
        table += ["};"]
        terms = [f"{name}[{i}]" for i in range(len(terms))]
    first, *middle, last = terms
    lines = [
        f"// {fit.comment}, within {accuracy}.",
        *table,
        f"PORTABLE {real} {fit.name}_polynomial_{suffix}({real} x) {{",
        f"    {real} sum = {first};",
        *(f"    sum = {fma}(sum, x, {value});" for value in middle),
        f"    return {fma}(sum, x, {last});",
        "}",
    ]
    return "\n".join(lines)


def constants_source() -> str:
    # A high part is short where its product with a small integer has to be exact. A double of 21
    # bits also fits in a GPU instruction.
    constants = [
        ("LN2", mp.ln2, (21, 24), (21, 53)),
        ("LOG2_E", 1 / mp.ln2, (24, 24), (53, 53)),
        ("LOG10_E", 1 / mp.ln10, (24, 24), (53, 53)),
        ("LOG10_2", mp.log10(2), (16, 24), (21, 53)),
        ("ONE_THIRD", mp.mpf(1) / 3, (24, 24), (53, 53)),
        ("QUARTER_PI", mp.pi / 4, (21, 24), (50, 53)),
        ("HALF_PI", mp.pi / 2, (24, 24, 24), (53, 53, 53)),
        ("TWO_PI", 2 * mp.pi, (24, 24), (53, 53)),
        ("TWO_OVER_PI", 2 / mp.pi, (24,), (53,)),
    ]
    lines = [
        "// A constant is the sum of its parts. BY_TYPE picks the float32 or the float64 form."
    ]
    for name, value, single, double in constants:
        labels = (["HIGH"], ["HIGH", "LOW"], ["HIGH", "MIDDLE", "LOW"])[len(single) - 1]
        for label, a, b in zip(labels, split(value, *single), split(value, *double), strict=True):
            lines.append(
                f"#define {name}_{label} BY_TYPE({literal(a, 'f32')}, {literal(b, 'f64')})"
            )
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = [f"0x{(bits >> 64 * i) % 2**64:016x}," for i in reversed(range(count))]
    lines += ["", "// 2 / pi in binary. The point follows the first word."]
    lines.append(f"PORTABLE_TABLE uint64_t two_over_pi_words[{count}] = {{")
    lines += ["    " + " ".join(words[i : i + 4]) for i in range(0, count, 4)]
    return "\n".join([*lines, "};"])


def header(name: str, body: str) -> str:
    guard = f"GPUBATCH_KERNELS_ELEMENTARY_{name.upper()}_H"
    return (
        "// tools/fit_polynomials.py writes this file. Released results depend on all its bits.\n"
        f'#ifndef {guard}\n#define {guard}\n\n#include "kernels/portable.h"\n\n{body}\n\n#endif\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check
    polynomials = [polynomial_source(fit, suffix) for fit in FITS for suffix in fit.terms]
    functions = "\n\n".join(["// clang-format off", *polynomials, "// clang-format on"])
    for name, body in ("constants", constants_source()), ("polynomials", functions):
        path = FOLDER / f"{name}.h"
        if not check:
            path.write_text(header(name, body))
        elif path.read_text() != header(name, body):
            print(f"{path} differs from what this script derives", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
