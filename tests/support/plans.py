"""Helpers for tests that look at plans, also those of jobs too large to run."""

import json
import math

import numpy as np


def plan_of(runner, job, *options):
    result = runner.command("check", runner.write(job), "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def sparse(runner, shape, dtype="float32"):
    """A dataset in a file that takes no room."""
    with open(runner.folder / "x.bin", "wb") as file:
        file.truncate(math.prod(shape) * np.dtype(dtype).itemsize)
    return {"x": {"path": "x.bin", "format": "raw", "dtype": dtype, "shape": list(shape)}}
