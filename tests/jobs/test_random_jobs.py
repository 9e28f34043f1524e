"""Random jobs agree with their oracles, and give one digest in every configuration."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.random_job import RandomJob
from support.recipes import FAMILIES

EXAMPLES = int(os.environ.get("GPUBATCH_EXAMPLES", "4"))


@pytest.mark.parametrize("family", FAMILIES)
@settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_family(runner, family, data):
    job = RandomJob(data.draw)
    for recipe in FAMILIES[family].values():
        job.add(recipe(job))
    operations = {name: step.text for name, step in job.steps.items()}
    job.verify(runner.evaluate(operations, job.datasets, chunk_sizes=(None, job.choose([64, 999]))))
