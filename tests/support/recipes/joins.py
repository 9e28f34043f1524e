"""concatenate, stack, pad and take: NumPy's bits."""

import numpy as np

from support.random_job import ALL_TYPES, INTEGERS, Step
from support.runner import assert_same_bits


def step_for(text, operands):
    """The text is NumPy's too, and no shape depends on the values."""

    def compute(values):
        return eval(text, {**vars(np), **values})

    sample = compute({array.name: np.zeros(array.shape, array.dtype) for array in operands})
    return Step(
        text,
        sample.dtype,
        sample.shape,
        lambda values, result: assert_same_bits(result, compute(values)),
    )


def join(name, parts, axis):
    return step_for(f"{name}([{', '.join(part.name for part in parts)}], axis={axis})", parts)


def concatenate(job):
    first = job.pick(ranks=(1, 2, 3))
    axis = job.integer(-len(first.shape), len(first.shape) - 1)
    parts = [first]
    for _ in range(job.choose([1, 0, 2, 9])):
        shape = list(first.shape)
        shape[axis] = job.choose([shape[axis], 0, 1, 3])
        parts.append(job.pick([first.dtype.name, "bool"], shape))
    return join("concatenate", parts, job.choose([axis, axis, None]))


def stack(job):
    first = job.pick()
    others = [job.pick([first.dtype.name], first.shape) for _ in range(job.integer(0, 3))]
    return join("stack", [first, *others], job.integer(-len(first.shape) - 1, len(first.shape)))


def pad(job):
    mode = job.choose(["reflect", "constant", "edge", "symmetric", "wrap"])
    x = job.pick(ranks=(1, 2, 3), empty=mode == "constant")
    widths = [(job.integer(0, 6), job.integer(0, 6)) for _ in x.shape]
    constants = ", constant_values=(1, 0)" if mode == "constant" else ""
    return step_for(f"pad({x.name}, {widths}, '{mode}'{constants})", [x])


def take(job):
    table = job.pick(ALL_TYPES, ranks=(1, 2, 3), empty=False)
    axis = job.choose([0, None, -1, len(table.shape) // 2])
    length = min(int(np.prod(table.shape)) if axis is None else table.shape[axis], 127)
    dtype = np.dtype(job.choose(INTEGERS))
    random = np.random.default_rng(job.integer(0, 2**16))
    shape = job.choose([(7,), (), (0,), (3, 2), (70,)])
    lowest = -length if dtype.kind == "i" else 0
    indices = job.dataset(np.asarray(random.integers(lowest, length, shape, dtype)))
    return step_for(f"take({table.name}, {indices.name}, axis={axis})", [table, indices])


RECIPES = {"concatenate": concatenate, "stack": stack, "pad": pad, "take": take}
