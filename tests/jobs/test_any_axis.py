"""Steps along any axis run in any budget: the host gathers views, and arrays go to scratch."""

import json
import math
import os
import random

import h5py
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.plans import plan_of, sparse
from support.random_job import EXAMPLES
from support.runner import assert_same_bits, digests

MIB, GIB = 2**20, 2**30
NAMES = {name: getattr(np, name) for name in ("transpose", "reshape", "sort", "max", "int64")}
NAMES["sliding_window_view"] = sliding_window_view


def random_step(draw, name, x):
    """Returns a text that means the same in NumPy, and keeps the array about as large."""
    axis = draw.randrange(x.ndim)
    order = tuple(draw.sample(range(x.ndim), x.ndim))
    slices = [draw.choice([":", ":", "::-1", "1:", ":-2", "-2:0:-1"]) for _ in x.shape]
    slices = [text if n > 8 else ":" for text, n in zip(slices, x.shape, strict=True)]
    turned = f"transpose({name} + {name}, {order})"
    lengths = tuple(draw.sample(x.shape, x.ndim))
    return draw.choice(
        [
            turned,
            f"transpose({name}[{', '.join(slices)}], {order})",
            f"reshape({turned}, {lengths}).T",
            f"{name} - max({name}, axis={axis}, keepdims=True)",
            f"{name} + {name}[{', '.join(['::-1'] * x.ndim)}]",
            f"max(sliding_window_view({turned}, 1, axis={axis}), axis=-1)",
            f"sort({name}, axis={axis})",
        ]
    )


def random_job(runner, draw):
    shape = draw.choice([(211, 307), (61, 43, 29), (640, 3, 37), (13, 17, 19, 23), (128, 512)])
    dtype = draw.choice(["uint8", "int16", "float32", "float64"])
    x = np.random.default_rng(draw.randrange(99)).integers(0, 100, shape).astype(dtype)
    datasets = {"s0": x}
    if draw.random() < 0.3:
        with h5py.File(runner.folder / "x.h5", "w") as file:
            file.create_dataset("x", data=x, chunks=(1, *shape[1:]), compression="gzip")
        datasets = {"s0": {"path": "x.h5", "key": "x"}}
    values, operations = {"s0": x}, {}
    for step in range(1, draw.randint(2, 4) + 1):
        operations[f"s{step}"] = random_step(draw, f"s{step - 1}", values[f"s{step - 1}"])
        values[f"s{step}"] = eval(operations[f"s{step}"], NAMES, values)
    job = runner.job_for(operations, datasets)
    kept = {f"s{len(operations)}", draw.choice(list(operations))}
    job["outputs"] = {name: job["outputs"][name] for name in kept}
    return job, values


def tightest_budgets(runner, job, start):
    """Raises the budgets from `start` until the job fits, which a long row may delay."""
    devices = ["--devices", "cpu" if runner.backend == "cpu" else runner.gpus, "--validate=full"]
    for budget in (start << doublings for doublings in range(12)):
        options = [f"--host-memory={budget}", f"--device-memory={budget}", "--scratch=scratch"]
        result = runner.command("check", runner.write(job), "--json", *devices, *options)
        if result.returncode == 0:
            return options, json.loads(result.stdout)
        assert "does not fit" in result.stderr
    raise AssertionError(result.stderr)


def test_random_steps_in_less_memory_than_their_arrays(runner):
    examples = EXAMPLES or {"cpu": 40, "sim": 2, "gpu": 4}[runner.backend]
    with_scratch = 0
    for seed in range(examples):
        draw = random.Random(seed)
        job, values = random_job(runner, draw)
        options, plan = tightest_budgets(runner, job, values["s0"].nbytes // 2)
        with_scratch += plan["scratch"]["bytes"] > 0
        runner.succeed(job, *options, "--threads", draw.randint(1, 3))
        for name, path in job["outputs"].items():
            assert_same_bits(np.load(runner.folder / path), values[name], f"{job} {options}")
        assert not list(runner.folder.glob("scratch/*"))
    assert with_scratch >= examples / 2


@pytest.mark.parametrize(
    "text",
    ["fft(x, axis=0)", "median(x[:, 3:-3] * x[:, 6:], axis=0)", "topk(x * 2, 3, axis=0)"],
)
def test_routines_along_axis_0_keep_their_bits_in_scratch(runner, text):
    x = {"generate": "normal", "shape": [257, 4099], "dtype": "float32", "seed": 5}
    job = runner.job_for({"y": text}, {"x": x})
    options, plan = tightest_budgets(runner, job, 2 * MIB)
    assert plan["scratch"]["bytes"] > 0
    assert digests(runner.succeed(job, *options)) == digests(runner.succeed(job))


@pytest.mark.slow
@pytest.mark.parametrize("text", ["transpose(x, (1, 0, 2))", "transpose(x + 1, (2, 1, 0))"])
def test_a_transposition_stays_under_the_host_budget(cpu, text):
    x = np.arange(160 * 512 * 512, dtype=np.int32).reshape(160, 512, 512)
    job = cpu.job_for({"y": text}, {"x": x})
    record = cpu.succeed(job, "--host-memory=64MiB", "--scratch=scratch")
    assert MIB < record["peak_host_bytes"] <= 64 * MIB
    assert np.array_equal(np.load(cpu.folder / "out/y.npy", "r"), eval(text, NAMES, {"x": x}))


@pytest.mark.parametrize(
    ("shape", "text", "needed"),
    [
        ((1801, 2160, 2560), "transpose(x, (1, 0, 2))", 1801 * 2160 * 2560),
        ((2000, 2048, 2048), "median(x[::2], axis=0)", 1000 * 2048 * 2048),
        ((2000, 2048, 2048), "median(x[:, 100:-100, 100:-100], axis=0)", 2000 * 1848 * 1848),
        ((2000, 2048, 2048), "x[::100]", 20 * 2048 * 2048),
        ((2, 2**30), "x[:, 1:] - x[:, :-1]", 2**32),
    ],
)
def test_a_view_of_a_large_file_is_read_as_it_is_needed(sim, shape, text, needed):
    sim.environment |= {"GPUSIM_DEVICES": "8", "GPUSIM_MEMORY": "24000"}
    plan = plan_of(sim, sim.job_for({"y": text}, sparse(sim, shape)), "--host-memory=16GiB")
    assert plan["scratch"]["bytes"] == 0
    assert plan["bytes"]["host_memory"] <= 2 * GIB
    assert plan["passes"][-1]["chunks"] >= 16
    assert plan["bytes"]["uploaded"] <= 1.01 * 4 * needed


def test_arrays_are_released_after_their_last_use(cpu):
    operations = {f"s{i}": f"(s{i - 1} * 2 - 1).T" for i in range(1, 65)}
    x = {"generate": "full", "value": 1.0, "shape": [2048, 2048]}
    job = cpu.job_for(operations, {"s0": x}) | {"outputs": {"s64": "out.npy"}}
    plan = plan_of(cpu, job, "--devices=cpu", "--threads=2")
    assert len(plan["passes"]) == 65
    assert plan["bytes"]["host_memory"] <= 3 * 32 * MIB


def chain_of_means(runner, steps, size):
    operations = {f"s{i}": f"s{i - 1} + int64(max(s{i - 1}) % 7 + 1)" for i in range(1, steps + 1)}
    job = runner.job_for(operations, {"s0": {"generate": "arange", "shape": [size]}})
    return job | {"outputs": {f"s{steps}": "out.npy"}}


def test_a_chain_of_reductions_does_not_start_over_in_each_pass(cpu):
    """A launch has some dozen steps at most, so the launches count the work."""
    plan = plan_of(cpu, chain_of_means(cpu, 2000, 1000), "--devices=cpu")
    assert sum(each["launches"] for each in plan["passes"]) <= 3 * 2000
    cpu.succeed(chain_of_means(cpu, 40, 600_000))
    expected = np.arange(600_000)
    for _ in range(40):
        expected += expected.max() % 7 + 1
    assert_same_bits(np.load(cpu.folder / "out.npy"), expected)


def test_chunks_are_large_beside_their_halos(cpu):
    operations = {f"s{i}": f"(s{i - 1}[1:] + s{i - 1}[:-1]) * 0.5" for i in range(1, 65)}
    job = cpu.job_for(operations, {"s0": sparse(cpu, (2000, 2048))["x"]})
    plan = plan_of(cpu, job | {"outputs": {"s64": "out.npy"}}, "--devices=cpu", "--threads=2")
    assert plan["bytes"]["read"] <= 2 * 2000 * 2048 * 4


@pytest.mark.parametrize("text", ["mean(x, axis=0)", "median(x - 1, axis=0)"])
def test_compressed_frames_are_unpacked_once(cpu, text):
    """By blocks of columns, each block would unpack every frame again."""
    with h5py.File(cpu.folder / "x.h5", "w") as file:
        file.create_dataset("x", (160, 1024, 1024), "uint16", chunks=(1, 1024, 1024), compression=1)
    plan = plan_of(cpu, cpu.job_for({"y": text}, {"x": {"path": "x.h5"}}), "--devices=cpu")
    reading = [each for each in plan["passes"] if each["chunks"] > 1]
    assert len(reading) == 2 and reading[0]["chunks"] <= 640
    assert plan["bytes"]["read"] == 320 * MIB


def test_a_crop_composes_with_a_step_along_axis_0(runner):
    x = np.random.default_rng(2).integers(0, 999, (9, 6, 12, 10)).astype(np.float32)
    texts = ["x[:, 1:, 2:-2, ::2]", "x[::-1, :, ::-3]", "transpose(x, (0, 3, 1, 2))[1:, 1:]"]
    operations = {f"y{i}": f"reshape({text}, (len({text}), -1)).T" for i, text in enumerate(texts)}
    for name, result in runner.evaluate(operations, {"x": x}, chunk_sizes=(None, 300)).items():
        assert_same_bits(result, eval(operations[name], NAMES, {"x": x}), name)


def test_too_little_scratch_is_refused_before_any_work(cpu):
    free = os.statvfs(cpu.folder)
    side = math.isqrt(free.f_bavail * free.f_frsize)
    x = {"generate": "uniform", "shape": [side, side], "dtype": "float32", "seed": 1}
    job = cpu.job_for({"y": "max(x.T - x)"}, {"x": x})
    options = ("--host-memory=256MiB", "--scratch=scratch/deep")
    checked = cpu.command("check", cpu.write(job), "--devices=cpu", *options)
    for result in (checked, cpu.run(job, *options)):
        assert result.returncode == 2
        assert "of scratch, and scratch/deep has" in result.stderr
        assert "(--scratch)" in result.stderr
    assert not (cpu.folder / "out").exists()


def test_check_says_where_arrays_live(cpu):
    x = {"generate": "arange", "shape": [1024, 1024]}
    job = cpu.job_for({"top": "max(x, axis=0)", "y": "x.T - top"}, {"x": x})
    cpu.write("scratch: room", "config.yaml")
    options = ("--devices=cpu", "--host-memory=4MiB", "--config=config.yaml")
    plan = plan_of(cpu, job, *options)
    places = {name: step["place"] for name, step in plan["steps"].items()}
    assert places == {"x": "scratch", "top": "host", "y": "streamed"}
    assert plan["scratch"] == {"folder": "room", "bytes": 8 * MIB, "written": 8 * MIB}
    text = cpu.command("check", "job.yaml", *options).stdout
    assert "(1024, 1024), in scratch" in text
    assert "scratch: at most 8.00 MiB in room" in text
