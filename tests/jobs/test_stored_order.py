"""A reduction of a transposed array, or of a file in Fortran order, reads it as it lies."""

import random

import numpy as np
import pytest
from support.plans import plan_of, sparse
from support.random_job import EXAMPLES, make_values
from support.runner import assert_same_bits

GIB = 2**30
KINDS = ("sum", "mean", "std", "nanmean", "nansum", "min", "nanmax", "any", "argmax", "argmin")


def random_reduction(draw, rank):
    kind = draw.choice(KINDS)
    axis = tuple(sorted(draw.sample(range(rank), draw.randint(1, rank))))
    axis = draw.choice([axis[0], axis[0], None]) if kind.startswith("arg") else axis
    operand = draw.choice(["X", "X * X", "X[::-1]", "X[..., 1:]", "X - max(X, 0)", "X - X[::-1]"])
    return f"{kind}({operand}, axis={axis}, keepdims={draw.random() < 0.3})"


def test_the_order_changes_no_bit(runner):
    """The plain file, whose reductions the other tests compare with NumPy, is the reference."""
    for seed in range(EXAMPLES or {"cpu": 30, "sim": 1, "gpu": 2}[runner.backend]):
        draw = random.Random(seed)
        shape = draw.choice([(67, 83), (17, 21, 13), (25, 1, 16, 12), (9, 8, 7, 11)])
        dtype = np.dtype(draw.choice(["float32", "float64", "int16"]))
        x = make_values(
            np.random.default_rng(seed), dtype, shape, draw.choice(["special", "small"])
        )
        order = draw.sample(range(x.ndim), x.ndim)
        datasets = {
            "x": x,
            "f": np.asfortranarray(x.astype(dtype.newbyteorder(draw.choice("<>")))),
            "t": np.ascontiguousarray(x.transpose(order)),
        }
        forms = {"x": "x", "f": "f", "t": f"transpose(t, {tuple(np.argsort(order).tolist())})"}
        texts = [random_reduction(draw, x.ndim) for _ in range(8 if runner.backend == "cpu" else 2)]
        operations = {
            f"{name}{i}": text.replace("X", form)
            for i, text in enumerate(texts)
            for name, form in forms.items()
        }
        results = runner.evaluate(operations, datasets, chunk_sizes=(draw.choice([None, 500]),))
        for name, text in operations.items():
            assert_same_bits(results[name], results[f"x{name[1:]}"], f"{seed}: {text}")


def test_values_of_an_archive_in_fortran_order(cpu):
    x = np.asfortranarray(np.random.default_rng(1).integers(0, 999, (16, 50, 7)))
    np.savez(cpu.folder / "x.npz", other=x + 1, x=x)
    operations = {"a": "sum(x)", "b": "max(x, axis=2)", "c": "argmax(x)", "d": "sum(x[x > 500])"}
    results = cpu.evaluate(operations, {"x": {"path": "x.npz", "key": "x"}})
    for name, text in operations.items():
        assert_same_bits(results[name], np.asarray(eval(text, {**vars(np), "x": x})), text)


@pytest.mark.parametrize("text", ["sum(x.T, axis=0)", "std((x * 2).T - 1)", "max(x.T * x.T)"])
def test_nothing_is_transposed_for_a_reduction(cpu, text):
    job = cpu.job_for({"y": text}, sparse(cpu, (2**16, 2**16)))
    plan = plan_of(cpu, job, "--devices=cpu", "--threads=2", "--host-memory=64MiB")
    assert plan["scratch"]["bytes"] == 0
    assert (len(plan["passes"]), plan["bytes"]["read"]) == (1, 16 * GIB)


def test_a_file_in_fortran_order_streams_along_its_last_axis(cpu):
    """A row is spread over the whole file, and would not fit the budget."""
    np.lib.format.open_memmap(cpu.folder / "x.npy", "w+", "float32", (300, 2**22), True)
    job = cpu.job_for({"y": "std(x, axis=1)"}, {"x": {"path": "x.npy"}})
    plan = plan_of(cpu, job, "--devices=cpu", "--threads=1", "--host-memory=8MiB")
    assert [each["chunks"] > 300 for each in plan["passes"]] == [True]
