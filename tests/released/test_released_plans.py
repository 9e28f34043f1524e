"""`check` plans the example jobs as release 0.2.0 did, given the same settings."""

import pytest
from released import observe


def assert_released_plans(runner, machine):
    released = observe.stored(f"plans/{machine}.yaml")
    assert observe.plans_of(runner, machine, released) == released


@pytest.mark.parametrize("machine", ["cpu", "cpu-tight", "cpu-starved"])
def test_plans_for_the_cpu(cpu, machine):
    assert_released_plans(cpu, machine)


@pytest.mark.parametrize("machine", ["one-gpu", "one-gpu-tight", "one-gpu-starved", "gpu-and-cpu"])
def test_plans_for_one_gpu(cuda, machine):
    assert_released_plans(cuda, machine)


def test_plans_for_three_gpus(sim):
    assert_released_plans(sim, "three-gpus")
