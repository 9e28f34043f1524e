"""Globs and lists of files, joined or stacked."""

import resource

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.sources import assert_reads, refusal, sum_job


def save_all(runner, **arrays):
    for name, values in arrays.items():
        np.save(runner.folder / f"{name}.npy", values)


def test_natural_order_joined_and_stacked(runner):
    parts = [np.arange(6.0).reshape(2, 3) + 10 * i for i in range(12)]
    save_all(runner, **{f"p{i}": part for i, part in enumerate(parts)})
    listed = [parts[i] for i in (9, 10, 11, 9)]
    cases = [
        ({"path": "p*.npy"}, np.concatenate(parts)),
        ({"path": "p*.npy", "stack": True}, np.stack(parts)),
        ({"path": ["p9.npy", "p1[01].npy", "p9.npy"]}, np.concatenate(listed)),
        ({"path": "p3.npy", "stack": True}, parts[3][None]),
    ]
    assert_reads(runner, cases)


@pytest.mark.parametrize("dtype", ["int16", "float16", "complex64"])
def test_formats_layouts_and_byte_orders_mix(cpu, dtype):
    values = (np.arange(150).reshape(-1, 3) * (1 + 2j if dtype == "complex64" else 1)).astype(dtype)
    parts = np.split(values, [7, 7, 20, 21, 40])
    other = values.dtype.newbyteorder(">")
    np.save(cpu.folder / "p0.npy", parts[0].astype(other))
    np.save(cpu.folder / "p1.npy", parts[1])
    np.savez_compressed(cpu.folder / "p2.npz", x=parts[2].astype(other), y=[1])
    save_file({"x": parts[3]}, cpu.folder / "p3.safetensors")
    np.save(cpu.folder / "p4.npy", np.asfortranarray(parts[4]))
    parts[5].tofile(cpu.folder / "p5.bin")
    keys = {"key": "x", "dtype": dtype, "shape": [-1, 3]}
    backwards = {"path": ["p5.*", "p2.*"], **keys}
    cases = [({"path": "p*", **keys}, values), (backwards, np.concatenate([parts[5], parts[2]]))]
    assert_reads(cpu, cases)


def test_tables_must_agree_on_their_columns(cpu):
    for i in range(12):
        (cpu.folder / f"t{i}.csv").write_text(f"T,v\n{i},1\n" if i % 2 else f"t;v\n{i};1\n")
    (cpu.folder / "u.csv").write_text("v,t\n1,12\n")
    table = np.array([[i, 1.0] for i in range(13)])
    by_position = {"path": "u.csv", "skip_rows": 1, "header": False, "stack": True}
    cases = [({"path": "t*.csv"}, table[:12]), ({"path": "*.csv", "columns": ["t", "v"]}, table)]
    assert_reads(cpu, [*cases, (by_position, table[None, 12:, ::-1])])
    assert "t0.csv has the columns 't', 'v', but u.csv has 'v', 't'" in refusal(cpu, path="*.csv")
    assert "the columns 't', but u.csv has 'v'" in refusal(cpu, path="*.csv", columns=0)


def test_scalars_stack(cpu):
    save_all(cpu, a=1.5, b=2.5)
    assert_reads(cpu, [({"path": "?.npy", "stack": True}, np.array([1.5, 2.5]))])
    assert "a.npy holds a scalar" in refusal(cpu, path="?.npy")


def test_wildcards_in_real_names(cpu):
    folder = cpu.folder / "run[1]"
    folder.mkdir()
    for name, value in {"a[1]": 1, "a1": 20, ".hidden": 300}.items():
        np.save(folder / f"{name}.npy", [value])
    for path, total in {"a[1].npy": 1, "*.npy": 21}.items():
        job = cpu.write(sum_job(path=path), "run[1]/job.yaml")
        assert cpu.succeed(job)["results"] == {"s": total}


@pytest.mark.parametrize(
    "other, keys, cause",
    [
        (np.zeros((2, 3), "int8"), {}, "but p5.npy is int8 of shape (2, 3); their types"),
        (np.zeros((2, 4)), {}, "p0.npy is float64 of shape (2, 3), but p5.npy"),
        (np.zeros((2, 3, 1)), {}, "may differ only on axis 0"),
        (np.zeros((1, 3)), {"stack": True}, "their shapes must be equal"),
        (np.array([{}]), {}, "p5.npy, byte 20"),
        (np.zeros((2, 3)), {"key": "x"}, "'key' does not apply"),
    ],
)
def test_the_first_file_that_disagrees_is_named(cpu, other, keys, cause):
    save_all(cpu, **{f"p{i}": np.zeros((2, 3)) if i < 5 else other for i in range(20)})
    assert cause in refusal(cpu, path="p*.npy", **keys)


def test_bad_patterns(cpu):
    save_all(cpu, deep=np.zeros([1] * 8))
    assert "no file matches gone/*.npy" in refusal(cpu, path=["deep.npy", "gone/*.npy"])
    assert "subfolders" in refusal(cpu, path="**/*.npy")
    assert "8 dimensions" in refusal(cpu, path="deep.npy", stack=True)


def test_every_file_is_recorded_and_protected(cpu):
    save_all(cpu, p1=[1], p2=[2, 3])
    job = sum_job(path="p*.npy")
    paths = [(cpu.folder / name).resolve() for name in ("p1.npy", "p2.npy")]
    assert cpu.succeed(job)["inputs"] == [
        {"dataset": "x", "path": str(p), "size": p.stat().st_size, "mtime_ns": p.stat().st_mtime_ns}
        for p in paths
    ]
    result = cpu.run({**job, "outputs": {"s": "p2.npy"}})
    assert result.returncode == 2
    assert "also the input 'x'" in result.stderr


@pytest.mark.threads
def test_threads_share_files_that_are_opened_again(sim):
    parts = [np.asfortranarray(np.arange(600).reshape(-1, 3) + i) for i in range(40)]
    save_all(sim, **{f"p{i}": part for i, part in enumerate(parts)})
    cases = [({"path": "p*.npy"}, np.concatenate(parts))]
    assert_reads(sim, cases, "--threads", 8, chunk_sizes=("3KiB",))


def test_more_files_than_descriptors(cpu):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    for i in range(1100):
        if i % 10:
            np.save(cpu.folder / f"p{i}.npy", [i])
        else:
            np.savez_compressed(cpu.folder / f"p{i}.npz", [i])
    job = sum_job(path="p*")
    job["operations"]["s"] = "sum(x == arange(1100))"
    record = cpu.succeed(job, preexec_fn=few_descriptors)
    assert record["results"] == {"s": 1100}
    (summary,) = record["inputs"]
    assert summary["files"] == 1100
    assert summary["size"] == sum(path.stat().st_size for path in cpu.folder.glob("p*"))
    assert summary["last_path"].endswith("/p1099.npy")
    np.save(cpu.folder / "p501.npy", [501])
    assert cpu.succeed(job)["inputs"][0]["fingerprint"] != summary["fingerprint"]
