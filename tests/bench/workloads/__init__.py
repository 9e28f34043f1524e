"""The benchmarks, a module each, with

TITLE
prepare(folder)                 makes the data; returns the arguments of `gpubatch run`
PEERS                           by name, functions of the folder that return an answer as JSON data
check(folder, record, answer)   asserts that gpubatch and a peer agree

Peers import their libraries themselves, so that the first run shows their start-up.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]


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
