"""Times one sum over each file format, and measures its memory. Files are in the page cache."""

import argparse
import contextlib
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from . import data_files
from .run import timed
from .workloads import PROGRAM, capture

# The name, the dataset and its writer. Rates are relative to the first.
UNCOMPRESSED = [
    (".npy", {"path": "x.npy"}, data_files.write_npy),
    ("raw", {"path": "x.bin", "dtype": "float32"}, data_files.write_raw),
    ("safetensors", {"path": "x.safetensors"}, data_files.write_safetensors),
    ("stored npz", {"path": "x.npz"}, data_files.write_stored_npz),
    ("contiguous HDF5", {"path": "x.h5"}, data_files.write_contiguous_hdf5),
]
GZIP_HDF5 = ("gzip HDF5", {"path": "x.h5"}, data_files.write_gzip_hdf5)
DEFLATED_NPZ = ("deflated npz", {"path": "x.npz"}, data_files.write_deflated_npz)
CSV = ("CSV", {"path": "x.csv"}, data_files.write_csv)
SMALL_FILES = (
    "small .npy files",
    {"path": "*.npy"},
    lambda path, count: data_files.write_small_files(path.parent, count),
)

# Each is a whole script, which takes the dataset's path and prints the sum.
PEERS = {
    "h5py": "import h5py; print(h5py.File(path)['x'][:].sum(dtype='f8'))",
    "pandas.read_csv": "import pandas; print(pandas.read_csv(path).sum().sum())",
    "NumPy's loop": "import glob, numpy; "
    "print(sum(numpy.load(name).sum(dtype='f8') for name in glob.glob(path)))",
}


class Sum:
    """The job that sums a dataset, and the answer that it must give."""

    def __init__(self, folder, dataset, answer):
        self.folder, self.path, self.answer = folder, folder / dataset["path"], answer
        job = {
            "datasets": {"x": dataset},
            "operations": {"total": "sum(x, dtype=float64)"},
            "outputs": {"total": "print"},
        }
        (folder / "job.yaml").write_text(json.dumps(job))

    def check(self, total):
        assert math.isclose(total, self.answer, rel_tol=1e-12), (self.path, total, self.answer)

    def run(self, device):
        options = ["--devices", device, "--json", "--logs", self.folder / "logs"]
        record = capture([PROGRAM, "run", self.folder / "job.yaml", *options])
        self.check(record["results"]["total"])
        return record

    def run_peer(self, name):
        script = f"import sys; path = sys.argv[1]; {PEERS[name]}"
        self.check(capture([sys.executable, "-c", script, self.path]))


class Bench:
    def __init__(self, options, devices):
        self.options, self.devices = options, devices

    def scaled(self, size):
        return max(1, round(size * self.options.scale))

    @contextlib.contextmanager
    def made(self, kind, size):
        _, dataset, write = kind
        with tempfile.TemporaryDirectory(dir=self.options.folder) as name:
            folder = Path(name)
            yield Sum(folder, dataset, write(folder / dataset["path"], size))

    def median(self, function, argument):
        runs = [timed(lambda: function(argument)) for _ in range(self.options.repeats)]
        return statistics.median(seconds for seconds, _ in runs), runs[-1][1]

    def measure(self, job):
        """By device, the seconds and a record."""
        # Checks the answer first, and on a GPU fills the cache of kernels.
        job.run(self.devices[-1])
        return {device: self.median(job.run, device) for device in self.devices}

    def uncompressed(self, mebibytes):
        print(f"\nUncompressed, {mebibytes} MiB of float32")
        first = None
        for kind in UNCOMPRESSED:
            with self.made(kind, mebibytes) as job:
                measured = self.measure(job)
            first = first or measured
            for device, (seconds, _) in measured.items():
                rate, share = mebibytes / 1024 / seconds, first[device][0] / seconds
                show(kind[0], device, f"{seconds:7.3f} s {rate:6.2f} GiB/s, {share:.0%} of .npy's")

    def against(self, peer, kind, size, unit):
        """Returns a record for each device."""
        print(f"\n{kind[0]}: {size} {unit}")
        with self.made(kind, size) as job:
            measured = self.measure(job)
            theirs, _ = self.median(job.run_peer, peer)
        show(peer, None, f"{theirs:7.3f} s")
        for device, (seconds, _) in measured.items():
            show("gpubatch", device, f"{seconds:7.3f} s, {theirs / seconds:.2f}x as fast")
        return {device: record for device, (_, record) in measured.items()}

    def records(self, kind, mebibytes):
        with self.made(kind, mebibytes) as job:
            return {device: job.run(device) for device in self.devices}

    def memory(self, kind, mebibytes, full):
        tenth = max(1, mebibytes // 10)
        for device, record in self.records(kind, tenth).items():
            small, large = (each["peak_host_bytes"] / 2**20 for each in (record, full[device]))
            show(kind[0], device, f"{small:5.0f} MiB at {tenth}, {large:.0f} MiB at {mebibytes}")


def show(who, device, text):
    print(f"  {who:<17}{f'--devices {device}' if device else '':<14}{text}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="for the data, 4 GiB; default a temporary one")
    options = parser.parse_args()
    machine = capture([PROGRAM, "devices", "--json"])
    gpus = [] if machine["problem"] else machine["gpus"][:1]
    names = [gpu["name"] for gpu in gpus] + [machine["cpu"]["name"]]
    print(f"{'; '.join(names)}, {machine['cpu']['cores']} cores")
    print(f"Medians of {options.repeats} whole processes, with every answer checked.")

    bench = Bench(options, ["cpu", "0"] if gpus else ["cpu"])
    hdf5_size, csv_size, npz_size = map(bench.scaled, (1024, 480, 512))
    bench.uncompressed(bench.scaled(4096))
    hdf5 = bench.against("h5py", GZIP_HDF5, hdf5_size, "MiB of float32")
    csv = bench.against("pandas.read_csv", CSV, csv_size, "MiB of text")
    bench.against("NumPy's loop", SMALL_FILES, bench.scaled(10_000), "of 4 KiB")
    print("\nPeak host memory, at two sizes of the data in MiB")
    bench.memory(GZIP_HDF5, hdf5_size, hdf5)
    bench.memory(DEFLATED_NPZ, npz_size, bench.records(DEFLATED_NPZ, npz_size))
    bench.memory(CSV, csv_size, csv)


if __name__ == "__main__":
    main()
