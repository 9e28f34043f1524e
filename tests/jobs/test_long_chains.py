"""Steps that each read several parts of the one before do not multiply the work."""

import json

import numpy as np
import pytest
from support.runner import assert_same_bits


def chain(runner, link, steps, x):
    """The job, and what NumPy makes of it."""
    operations = {f"s{at + 1}": link.replace("S", f"s{at}") for at in range(steps)}
    job = runner.job_for(operations, {"s0": x}) | {"outputs": {f"s{steps}": "y.npy"}}
    for _ in range(steps):
        x = eval(link, vars(np) | {"S": x})
    return runner.write(job), x


def plan_of(runner, job):
    return json.loads(runner.command("check", job, "--json", "--devices", "cpu").stdout)


@pytest.mark.parametrize(
    "link, steps, shape",
    [
        ("(S[2:] + S[1:-1] + S[:-2]) / 3", 100, (20_000,)),
        ("(S[2:, 1:-1] + S[:-2, 1:-1] + S[1:-1, 2:] + S[1:-1, :-2]) / 4", 4, (400, 203)),
    ],
)
def test_a_stencil_streams_with_one_launch_a_step(runner, link, steps, shape):
    x = np.random.default_rng(1).random(shape)
    job, expected = chain(runner, link, steps, x)
    (only,) = plan_of(runner, job)["passes"]
    assert only["launches"] == steps
    runner.succeed(job, "--chunk-size", "512KiB")
    assert_same_bits(np.load(runner.folder / "y.npy"), expected)


@pytest.mark.parametrize(
    "link, steps, length",
    [
        ("S[: len(S) // 2] - 2 * S[len(S) // 2 :]", 18, 2**18),
        ("concatenate((S[::2] + S[1::2], S[::2] - S[1::2]))", 14, 2**14),
        (
            "reshape(reshape(S, (-1, 7))[:, ::-1], (-1, 11))[::-1] - 2 * reshape(S, (-1, 11))",
            30,
            2310,
        ),
    ],
)
def test_distant_reads_do_not_double_with_every_step(cpu, link, steps, length):
    job, expected = chain(cpu, link, steps, np.random.default_rng(1).random(length))
    assert sum(each["launches"] for each in plan_of(cpu, job)["passes"]) < 100 * steps
    cpu.succeed(job)
    assert_same_bits(np.load(cpu.folder / "y.npy"), expected)


def test_differences_read_their_file_once(cpu):
    x = np.arange(100_000.0) ** 2
    job, _ = chain(cpu, "S[1:] - S[:-1]", 1, x)
    assert plan_of(cpu, job)["bytes"]["read"] == pytest.approx(x.nbytes, rel=0.01)
