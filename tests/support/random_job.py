"""The pieces of a random job. A recipe (support/recipes/) adds one step to it.

Each step is judged from the values that the program itself gave its operands, so that an
operation's allowed error does not blur the checks of the steps after it.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("GPUBATCH_EXAMPLES", "0"))

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
REALS = ["bool", *INTEGERS, *FLOATS]
ALL_TYPES = [*REALS, *COMPLEXES]


def job_settings(quick_examples):
    """The same few jobs in every run, or as many new ones as GPUBATCH_EXAMPLES asks for."""
    return settings(
        max_examples=EXAMPLES or quick_examples,
        derandomize=not EXAMPLES,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        print_blob=True,
        suppress_health_check=list(HealthCheck),
    )


@dataclass
class Array:
    name: str
    dtype: np.dtype
    shape: tuple


@dataclass
class Step:
    """`check(values, result)` asserts that the result is right; `values` has all arrays by name.
    A step with no shape has a length that depends on the data, and no later step uses it."""

    text: str
    dtype: np.dtype
    shape: tuple | None
    check: Callable


def special_values(dtype):
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0.0, 1.0, np.inf, info.max, info.tiny, info.smallest_subnormal, 0.5, info.eps]
        return np.array([np.nan, *sizes, *(-size for size in sizes)], dtype)
    info = np.iinfo(dtype)
    return np.array([0, 1, 2, info.min, info.max, info.max - 1, max(info.min, -1)], dtype)


def make_values(random, dtype, shape, style):
    """`style` is "small" (with many ties), "ordinary", "wide" or "special"."""
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind == "c":
        values = np.empty(shape, dtype)
        values.real = make_values(random, values.real.dtype, shape, style)
        values.imag = make_values(random, values.real.dtype, shape, style)
        return values
    if style == "wide":
        count = int(np.prod(shape))
        values = np.frombuffer(random.bytes(count * dtype.itemsize), dtype).reshape(shape)
        return np.where(np.isfinite(values), values, dtype.type(1))
    if dtype.kind == "f" and style != "small":
        values = np.array(random.normal(0, 3, shape), dtype)
    else:
        reach = 4 if style == "small" else 100
        values = np.array(random.integers(0 if dtype.kind == "u" else -reach, reach, shape), dtype)
    if style == "special":
        special = random.choice(special_values(dtype), shape)
        values = np.where(random.random(shape) < 0.2, special, values)
    return values


@dataclass
class RandomJob:
    """`datasets` are arrays, to be saved; `declared` are entries of the job's own `datasets`."""

    draw: Callable
    datasets: dict = field(default_factory=dict)
    declared: dict = field(default_factory=dict)
    steps: dict = field(default_factory=dict)
    arrays: list = field(default_factory=list)

    def __post_init__(self):
        # Hypothesis's own first draws are all the simplest, and a quick run has only those.
        self.random = self.draw(st.randoms(use_true_random=True))

    def choose(self, choices):
        return self.random.choice(list(choices))

    def integer(self, low, high):
        """A random integer from `low` to `high`, both included."""
        return self.random.randint(low, high)

    def shape(self, ranks=(0, 1, 2, 3), empty=True):
        """A shape of at most about 2,000 elements, often empty, one row, or with an odd tail."""
        lengths, room = [], 2000
        for _ in range(self.choose(ranks)):
            options = [n for n in (5, 1, 2, 3, 17, 33, 70, 131, 601) if n <= room]
            lengths.append(self.choose(options * 3 + [0] * empty))
            room //= max(lengths[-1], 1)
        return tuple(lengths)

    def dataset(self, values):
        """Adds a file with these values."""
        array = Array(f"d{len(self.datasets)}", values.dtype, values.shape)
        self.datasets[array.name] = values
        self.arrays.append(array)
        return array

    def declare(self, dataset):
        """Adds a generated dataset, and returns its name for a step to use."""
        name = f"g{len(self.declared)}"
        self.declared[name] = dataset
        return name

    def fresh(self, dtypes, shape, styles=("ordinary", "small", "wide", "special")):
        random = np.random.default_rng(self.integer(0, 2**16))
        dtype = np.dtype(self.choose(dtypes))
        return self.dataset(make_values(random, dtype, shape, self.choose(styles)))

    def pick(self, dtypes=ALL_TYPES, shape=None, ranks=(0, 1, 2, 3), empty=True):
        """An operand with any values: mostly an earlier array that suits, else a new dataset."""
        suitable = [
            array
            for array in reversed(self.arrays)
            if array.dtype.name in dtypes
            and (len(array.shape) in ranks if shape is None else array.shape == tuple(shape))
            and (empty or 0 not in array.shape)
            and np.prod(array.shape) <= 4000
        ]
        # The latest make long chains, and the large ones make many chunks.
        weights = [(1 + min(np.prod(x.shape), 20)) / 2**age for age, x in enumerate(suitable[:9])]
        if suitable and self.integer(0, 5):
            return self.random.choices(suitable[:9], weights)[0]
        return self.fresh(dtypes, self.shape(ranks, empty) if shape is None else tuple(shape))

    def add(self, step):
        name = f"s{len(self.steps)}"
        self.steps[name] = step
        if step.shape is not None:
            self.arrays.append(Array(name, np.dtype(step.dtype), tuple(step.shape)))

    def verify(self, results):
        """Checks every step, given the arrays that the program made for them."""
        values = {**self.datasets, **results}
        for name, step in self.steps.items():
            result = results[name]
            try:
                assert result.dtype == step.dtype
                assert step.shape is None or result.shape == tuple(step.shape)
                with np.errstate(all="ignore"):
                    step.check(values, result)
            except AssertionError as error:
                error.add_note(f"in step {name}: {step.text}")
                raise
