"""Writes the fixtures from a release's programs.

usage: PYTHONPATH=tests python -m released.record BUILD_FOLDER
"""

import sys
import tempfile
from pathlib import Path

import yaml
from released import observe
from support.runner import ROOT, Runner


def store(name, value, flow=None):
    text = yaml.safe_dump(value, sort_keys=False, default_flow_style=flow, width=120)
    (observe.FIXTURES / name).write_text(text)


def store_digests(runner, family):
    digests = observe.digests_of(runner, list(observe.stored_digests(family)))
    path = observe.FIXTURES / "digests" / f"{family}.txt"
    path.write_text(observe.CASE.sub(lambda at: f"{digests[at[2]]}  {at[2]}", path.read_text()))


def main(build, scratch):
    def runner(backend):
        program = build / ("gpubatch" if backend == "cpu" else "gpubatch-sim")
        variables = {"GPUSIM_DEVICES": "3", "GPUBATCH_NVRTC": ""} if backend == "sim" else {}
        return Runner(backend, program, Path(tempfile.mkdtemp(dir=scratch)), variables)

    for family in observe.FAMILIES:
        store_digests(runner("cpu"), family)
    jobs = [*sorted(path.stem for path in (ROOT / "jobs").glob("*.yaml")), "large-file"]
    for machine in observe.MACHINES:
        backend = "cpu" if machine.startswith("cpu") else "sim"
        store(f"plans/{machine}.yaml", observe.plans_of(runner(backend), machine, jobs))
    store("flags.yaml", observe.flags_of(runner("cpu")), flow=False)
    store("operations.yaml", observe.operations_of(runner("cpu")), flow=False)
    for backend in ("cpu", "sim"):
        store(f"interface-{backend}.yaml", observe.interface_of(runner(backend)), flow=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), folder)
