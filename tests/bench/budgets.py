"""Runs four jobs on 4 GiB, and on a tenth of it, with budgets of 256 MiB. Fails if a measured peak
passes its budget, or if ten times the data takes more than twelve times as long.

Peaks are counted above those of the smallest job, which are the CUDA runtime's own. The GPU's is
sampled by nvidia-smi, so nothing else may be using it.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support.runner import ROOT

from .data import save_normal
from .model import PROGRAM, capture, run_command

BUDGET_MIB = 256
ROWS, COLUMNS = 2**20, 1024
JOBS = {
    "mean, std, min and max of 1,024 columns": {
        name: f"{name}(x, axis=0)" for name in ("mean", "std", "min", "max")
    },
    "exact median": {"middle": "median(x)"},
    "mean power spectrum of the rows": {"power": "mean(abs(rfft(x))**2, axis=0)"},
    "3 nearest of 1,000 for each of 2^23 queries": {
        "nearest": "argtopk(reshape(x, (-1, 128)) @ known.T, 3)"
    },
}
KNOWN = {"generate": "normal", "shape": [1000, 128], "dtype": "float32", "seed": 1}


def peaks_in_mib(command, uuid, repeats):
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", "-lms", "5", "-i", uuid]
    with tempfile.TemporaryFile("w+") as samples:
        with subprocess.Popen(["nvidia-smi", *query], stdout=samples) as sampler:
            try:
                host = max(capture(command)["peak_host_bytes"] for _ in range(repeats))
            finally:
                sampler.terminate()
        samples.seek(0)
        return np.array([host / 2**20, max(map(int, samples.read().split()))])


def median_seconds(command):
    """Without CUDA's start, which would hide the growth."""
    records = [capture(command) for _ in range(3)]
    return statistics.median(record["seconds"] - record["stages"]["start"] for record in records)


def command_for(folder, operations, data):
    outputs = {name: f"out/{name}.npy" for name in operations}
    x = {"path": f"{data}.bin", "dtype": "float32", "shape": [-1, COLUMNS]}
    job = {"datasets": {"x": x, "known": KNOWN}, "operations": operations}
    (folder / f"{data}.yaml").write_text(json.dumps({**job, "outputs": outputs}))
    budgets = [f"--{side}-memory={BUDGET_MIB}MiB" for side in ("host", "device")]
    return run_command(folder, folder / f"{data}.yaml", *budgets)


def measure(folder):
    """Prints the measurements as they come, and returns them."""
    machine = capture([PROGRAM, "devices", "--json", "--devices", "0"])
    uuid = machine["gpus"][0]["uuid"]
    for name, rows in {"large": ROWS, "small": ROWS // 10}.items():
        save_normal(folder / f"{name}.bin", rows * COLUMNS * 4)
    os.sync()
    smallest = run_command(folder, ROOT / "jobs" / "add.yaml")
    capture(smallest)
    own = peaks_in_mib(smallest, uuid, repeats=5)
    print(f"CUDA's own: {own[0]:.0f} MiB on the host, {own[1]:.0f} MiB on the GPU")
    jobs = {}
    for title, operations in JOBS.items():
        commands = [command_for(folder, operations, data) for data in ("small", "large")]
        small, large = map(median_seconds, commands)
        host, device = peaks_in_mib(commands[1], uuid, repeats=1) - own
        jobs[title] = {
            "host_mib": host,
            "gpu_mib": device,
            "tenth_seconds": small,
            "seconds": large,
        }
        print(
            f"{title:<45}host {host:4.0f} MiB, GPU {device:4.0f} MiB; "
            f"{small:.3f} s and {large:.3f} s, {large / small:.1f} times as long"
        )
    budgets = {
        "budget_mib": BUDGET_MIB,
        "file_gib": ROWS * COLUMNS * 4 / 2**30,
        "smallest": {"host_mib": own[0], "gpu_mib": own[1]},
        "jobs": jobs,
    }
    return {"date": time.strftime("%Y-%m-%d"), "machine": machine, "budgets": budgets}


def is_within(job):
    peak = max(job["host_mib"], job["gpu_mib"])
    return peak <= BUDGET_MIB and job["seconds"] <= 12 * job["tenth_seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="for the data, 5 GiB; default a temporary one")
    parser.add_argument("--json", type=Path, help="write the measurements here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        data = measure(Path(folder))
    if options.json:
        options.json.write_text(json.dumps(data))
    if not all(map(is_within, data["budgets"]["jobs"].values())):
        sys.exit("A budget or the growth limit was passed.")


if __name__ == "__main__":
    main()
