"""`check` plans the example jobs as release 0.2.0 did, given the same settings."""

import pytest
from released import observe


def assert_released_plans(runner, setting):
    released = observe.stored(f"plans/{setting}.yaml")
    plans = observe.plans_of(runner, setting, released)
    # That release refused this job in a small budget, because it held the table of a take whole.
    if setting == "cpu-starved":
        assert plans.pop("neighbours") != released.pop("neighbours")
    assert plans == released


@pytest.mark.parametrize("setting", ["cpu", "cpu-tight", "cpu-starved"])
def test_plans_for_the_cpu(cpu, setting):
    assert_released_plans(cpu, setting)


@pytest.mark.parametrize("setting", ["one-gpu", "one-gpu-tight", "one-gpu-starved", "gpu-and-cpu"])
def test_plans_for_one_gpu(cuda, setting):
    assert_released_plans(cuda, setting)


def test_plans_for_three_gpus(sim):
    assert_released_plans(sim, "three-gpus")
