"""Times gpubatch beside the scripts that it replaces. docs/performance.md states the method."""

import argparse
import importlib
import json
import pkgutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from . import workloads
from .workloads import PROGRAM, capture, run_command

NAMES = [module.name for module in pkgutil.iter_modules(workloads.__path__)]


def load(name):
    return importlib.import_module(f"{workloads.__name__}.{name}")


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def serve_as_peer(name, peer, folder, repeats):
    """In a process of its own, so that no CUDA context outlives it into gpubatch's runs."""
    function = load(name).PEERS[peer]
    first, answer = timed(lambda: function(folder))
    seconds = [timed(lambda: function(folder))[0] for _ in range(repeats)]
    print(json.dumps({"answer": answer, "first": first, "seconds": seconds}))


def measure(name, folder, repeats):
    workload = load(name)
    command = run_command(folder, *workload.prepare(folder))
    first, record = timed(lambda: capture(command))
    rows = []
    for peer in workload.PEERS:
        options = ["--peer", peer, "--folder", folder, "--repeats", repeats]
        measured = capture([sys.executable, "-m", "bench.run", name, *options])
        workload.check(folder, record, measured.pop("answer"))
        rows.append({"who": peer, **measured})
    runs = [timed(lambda: capture(command)) for _ in range(repeats)]
    for _, again in runs:
        assert again["outputs"] == record["outputs"], "two runs gave different digests"
        assert again["validation"]["status"] == "passed"
    ours = {
        "who": "gpubatch",
        "first": first,
        "seconds": [seconds for seconds, _ in runs],
        "peak_host_bytes": max(again["peak_host_bytes"] for _, again in runs),
        "record": runs[-1][1],
    }
    return {"name": name, "title": workload.TITLE, "rows": [ours, *rows]}


def show(result):
    print(f"\n{result['title']}")
    ours = statistics.median(result["rows"][0]["seconds"])
    for row in result["rows"]:
        median = statistics.median(row["seconds"])
        spread = f"({min(row['seconds']):.3f} to {max(row['seconds']):.3f})"
        if "record" in row:
            checked = row["record"]["validation"]
            remark = (
                f"{row['peak_host_bytes'] / 2**20:.0f} MiB of host memory, "
                f"{checked['chunks_checked']} of {checked['chunks_total']} chunks checked"
            )
        else:
            remark = f"{median / ours:.2f}x gpubatch's time"
        print(
            f"  {row['who']:<14}{median:7.3f} s {spread}, first run {row['first']:.2f} s, {remark}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; default all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="for the data, 10 GiB; default a temporary one")
    parser.add_argument("--json", type=Path, help="also write all measurements here")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        serve_as_peer(options.names[0], options.peer, options.folder, options.repeats)
        return
    machine = capture([PROGRAM, "devices", "--json"])
    if machine["problem"]:
        sys.exit(f"The benchmarks need a GPU, with CuPy and PyTorch: {machine['problem']}")
    print(
        f"{machine['gpus'][0]['name']}; {machine['cpu']['name']}, {machine['cpu']['cores']} cores"
    )
    print(f"Medians of {options.repeats}: gpubatch as a whole process, the others warm.")
    results = []
    for name in options.names or NAMES:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            results.append(measure(name, Path(folder), options.repeats))
        show(results[-1])
        if options.json:
            options.json.write_text(json.dumps({"machine": machine, "results": results}, indent=1))


if __name__ == "__main__":
    main()
