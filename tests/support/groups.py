"""Groups of elements that test the limits of the estimates in kernels/reduce/estimate.h."""

import numpy as np


def float_groups(random, dtype, count, size):
    """Returns `count` rows of `size` floats. Each row is of one family, drawn at random."""
    info, shape = np.finfo(dtype), (count, size)

    def noise():
        return random.normal(size=shape)

    def power(low, high, columns=1):
        return np.ldexp(1.0, random.integers(low, high, (count, columns)))

    def near_ties():
        """The sum is a tie, or beside one by an element far below the others."""
        rows = np.zeros(shape)
        rows[:, 0] = 1 + random.integers(0, 4, count) * float(info.eps)
        rows[:, 1:2] = float(info.eps) / 2
        rows[:, 2:3] = random.integers(-1, 2, (count, 1)) * power(-140, -info.nmant)
        return random.permuted(rows, axis=1) * random.choice([1, -1, size], (count, 1))

    def cancelling():
        rows = noise() * power(-60, 60, size)
        rows[:, size - size // 3 :] = -rows[:, : size // 3]
        return rows

    def special():
        values = [np.nan, np.inf, -np.inf, 0.0, -0.0, info.max, -info.max, info.smallest_subnormal]
        return np.where(random.random(shape) < 1.5 / size, random.choice(values, shape), noise())

    families = [
        noise,
        near_ties,
        cancelling,
        special,
        lambda: random.integers(-3, 4, shape),
        # These have about half a float's bits, so that their variances are often ties.
        lambda: np.round(noise() * power(info.nmant // 2 - 3, info.nmant // 2 + 3)),
        lambda: noise()[:, :1] + noise() * power(-info.nmant - 3, 0),
        lambda: np.where(random.random(shape) < 0.5, noise()[:, :1], noise()[:, :1]),
        lambda: np.where(random.random(shape) < 0.2, random.choice([0, np.nan]), 1e6 + noise()),
        lambda: np.where(random.random(shape) < 0.5, np.nan, noise()),
        lambda: random.choice([0.0, -0.0], shape),
        lambda: noise() * power(info.minexp - info.nmant, info.maxexp, size),
        lambda: noise() * power(info.minexp - info.nmant, info.minexp + 60),
        lambda: noise() * power(info.minexp // 2 - 40, info.minexp // 2 + 80),
        lambda: noise() * power(info.maxexp // 2 - 4, info.maxexp // 2 + 2),
        lambda: noise() * power(info.maxexp - 4, info.maxexp),
    ]
    rows, chosen = np.empty(shape, dtype), random.integers(0, len(families), count)
    with np.errstate(over="ignore", under="ignore"):
        for number, family in enumerate(families):
            rows[chosen == number] = family()[chosen == number]
    return rows


def integer_groups(random, dtype, count, size):
    """Returns rows of any spread around 0, around 2^53, and at the ends of the type."""
    if dtype == "bool":
        return random.random((count, size)) < random.random((count, 1))
    bits = 8 * np.dtype(dtype).itemsize
    centres = random.choice(np.array([0, 2**53, 2**64 - 2**53, 2 ** (bits - 1)], "u8"), (count, 1))
    shifts = random.integers(64 - bits, 64, (count, 1))
    spread = random.integers(-(2**63), 2**63, (count, size)) >> shifts
    one_sided = np.where(random.random((count, 1)) < 0.5, np.abs(spread), spread)
    return (centres + one_sided.astype("u8")).astype(dtype)


def hard_groups(random, dtype, outer, size, inner):
    """Returns an array (outer, size, inner), whose groups lie along axis 1."""
    draw = float_groups if np.dtype(dtype).kind == "f" else integer_groups
    rows = draw(random, dtype, outer * inner, size)
    return np.ascontiguousarray(rows.reshape(outer, inner, size).transpose(0, 2, 1))
