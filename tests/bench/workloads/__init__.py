"""The benchmarks, a module each, with

TITLE
prepare(folder)                 makes the data; returns the arguments of `gpubatch run`
PEERS                           by name, functions of the folder that return an answer as JSON data
check(folder, record, answer)   asserts that gpubatch and a peer agree

Peers import their libraries themselves, so that the first run shows their start-up.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.examples import load_example, reading, saving
from support.runner import ROOT

PROGRAM = os.environ.get("GPUBATCH", str(ROOT / "build" / "gpubatch"))


def capture(command):
    """The JSON that a command prints."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return json.loads(result.stdout)


def run_command(folder, *arguments):
    return [PROGRAM, "run", *arguments, "--devices", "0", "--json", "--logs", folder / "logs"]


def example_on_files(folder, name, inputs, **params):
    """Saves an example's inputs for the peers. Returns the arguments that run it on those files."""
    job, path = load_example(name, **params), folder / "job.yaml"
    path.write_text(json.dumps(saving(job, inputs)))
    capture(run_command(folder, path))
    path.write_text(json.dumps(reading(job, inputs)))
    return [path]


def mapped(folder, name):
    return np.load(folder / f"{name}.npy", mmap_mode="r")


def save_durably(path, array):
    """As gpubatch does with its outputs."""
    with open(path, "wb") as file:
        np.save(file, array)
        file.flush()
        os.fsync(file.fileno())


def save_random(path, shape, dtype, make):
    """Fills a .npy file with `make(generator, shape)`, a block of rows at a time on all cores."""
    array = np.lib.format.open_memmap(path, "w+", dtype, shape)
    rows = max(1, 2**24 * len(array) // array.size)
    with open(path, "r+b") as file, ThreadPoolExecutor(os.cpu_count()) as pool:

        def fill(first):
            block = make(np.random.default_rng(first), array[first : first + rows].shape)
            offset = array.offset + first * array.strides[0]
            assert os.pwrite(file.fileno(), block.astype(dtype, copy=False), offset) > 0

        list(pool.map(fill, range(0, len(array), rows)))
        # Write-back would otherwise run during the measurements.
        os.fsync(file.fileno())
