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
    "link, shape",
    [
        ("(S[2:] + S[1:-1] + S[:-2]) / 3", (20_000,)),
        ("(S[2:, 1:-1] + S[:-2, 1:-1] + S[1:-1, 2:] + S[1:-1, :-2]) / 4", (400, 203)),
    ],
)
def test_a_stencil_streams_with_one_launch_a_step(runner, link, shape):
    x = np.random.default_rng(1).random(shape)
    job, expected = chain(runner, link, 100, x)
    (only,) = plan_of(runner, job)["passes"]
    assert only["launches"] == 100
    runner.succeed(job, "--chunk-size", "4MiB")
    assert_same_bits(np.load(runner.folder / "y.npy"), expected)


def test_differences_read_their_file_once(cpu):
    x = np.arange(100_000.0) ** 2
    job, _ = chain(cpu, "S[1:] - S[:-1]", 1, x)
    assert plan_of(cpu, job)["bytes"]["read"] == pytest.approx(x.nbytes, rel=0.01)
