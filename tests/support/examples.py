"""Variants of the example jobs, so that NumPy or a peer can work on the very same data."""

import yaml

from support.runner import ROOT


def load_example(name, **params):
    job = yaml.safe_load((ROOT / "jobs" / f"{name}.yaml").read_text())
    assert params.keys() <= job["params"].keys()
    job["params"].update(params)
    # PyYAML follows YAML 1.1, where 2e6 is text.
    job["params"] = {
        name: float(value) if isinstance(value, str) else value
        for name, value in job["params"].items()
    }
    return job


def saving(job, names):
    """The job that only writes these of its steps, as NAME.npy."""
    return {**job, "outputs": {name: f"{name}.npy" for name in names}}


def reading(job, names):
    """The job with these steps read from NAME.npy."""
    operations = {name: text for name, text in job["operations"].items() if name not in names}
    datasets = {**job["datasets"], **{name: f"{name}.npy" for name in names}}
    return {**job, "datasets": datasets, "operations": operations}
