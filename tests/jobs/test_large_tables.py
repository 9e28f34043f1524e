"""`take` from tables that no device holds: the host looks the entries up."""

import h5py
import numpy as np
import pytest
from support.plans import plan_of, sparse
from support.runner import assert_same_bits

MIB = 2**20
NAMES = {name: getattr(np, name) for name in ("take", "argmax", "reshape", "sum")}


@pytest.mark.parametrize("dtype", ["float32", "bool"])
@pytest.mark.parametrize(
    ("shape", "text", "reads"),
    [
        ((2**20, 2**14), "x[[0, 10, 20]]", 0),
        ((2**34,), "x[argmax(x)]", 1),
        ((2**20, 2**14), "sum(take(x, arange(1000) * 77), axis=0)", 0),
    ],
)
def test_a_few_entries_are_read_from_the_file(sim, shape, text, reads, dtype):
    plan = plan_of(sim, sim.job_for({"y": text}, sparse(sim, shape, dtype)), "--host-memory=4GiB")
    assert plan["scratch"]["bytes"] == 0
    assert plan["bytes"]["uploaded"] <= reads * 2**34 * np.dtype(dtype).itemsize + MIB


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["npy", "h5"])
def test_entries_of_a_large_file(runner, kind):
    x = np.arange(66 * 2**18, dtype=">i4").reshape(-1, 2**10)
    x[777, 5] = 2**30
    if kind == "npy":
        np.save(runner.folder / "x.npy", x)
    else:
        with h5py.File(runner.folder / "x.h5", "w") as file:
            file.create_dataset("x", data=x, chunks=(64, 2**10))
    texts = ["x[[0, -1, 20, 0]]", "take(x, argmax(x))", "x[[[3], [9000]]][:, :, 1:] * 2"]
    operations = {f"y{i}": text for i, text in enumerate(texts)}
    job = runner.job_for(operations, {"x": {"path": f"x.{kind}"}})
    assert plan_of(runner, job, "--devices=cpu")["steps"]["x"]["place"] == "streamed"
    runner.succeed(job)
    for name, text in operations.items():
        expected = np.asarray(eval(text, NAMES, {"x": x.astype("int32")}))
        assert_same_bits(np.load(runner.folder / f"out/{name}.npy"), expected, text)


@pytest.mark.parametrize("host", ["2MiB", "64MiB"])
def test_many_entries_of_a_table_past_the_budgets(runner, host):
    random = np.random.default_rng(3)
    datasets = {
        "x": random.integers(0, 999, (200_003, 3)),
        "i": random.integers(-200_003, 200_003, (30_001, 2), dtype="int32"),
    }
    texts = [
        "(x + 1)[i]",
        "take(x + 1, i[::-1])[1:]",
        "sum((x + 1)[i[i > 0]])",
        "(x + 1).T[1, ::9]",
    ]
    operations = {f"y{i}": text for i, text in enumerate(texts)}
    options = (f"--host-memory={host}", "--device-memory=2MiB", "--scratch=scratch")
    results = runner.evaluate(operations, datasets, *options)
    for name, text in operations.items():
        assert_same_bits(results[name], np.asarray(eval(text, NAMES, datasets)), text)


@pytest.mark.parametrize("index", [2**20, -(2**20) - 1])
def test_an_index_out_of_range_is_refused(cpu, index):
    job = cpu.job_for({"y": "x[i]"}, sparse(cpu, (2**20, 64)) | {"i": np.array([5, index])})
    result = cpu.run(job)
    assert result.returncode == 2
    assert "an index out of range" in result.stderr
    assert not list(cpu.folder.glob("out/*"))
