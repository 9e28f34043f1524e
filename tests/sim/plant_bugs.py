#!/usr/bin/env python3
"""Plants six bugs by turns in a scratch copy of the tree. Each must turn the ordinary tests red.

Run it with an interpreter that has tests/requirements.txt, such as build/tools/venv/bin/python.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TESTS = ["tests/sim/test_far_offsets.py", "tests/sim/test_several_devices.py"]


class Bug(NamedTuple):
    name: str
    path: str
    right: str
    wrong: str
    symptom: str  # in the failure, so that red for another reason does not count


BUGS = [
    Bug(
        "a missing cudaSetDevice",
        "src/device/cuda/device.c",
        "return cuda_choose_device(cuda->ordinal, error);",
        "return (void)cuda, (void)error, STATUS_OK;",
        "on a thread that has not called cudaSetDevice",
    ),
    Bug(
        "a stream of another device",
        "src/device/cuda/resources.c",
        "TRY(open_stream(resources, index, error));",
        """cudaSetDevice(0);
        TRY(open_stream(resources, index, error));
        cudaSetDevice(resources->ordinal);""",
        "was given a stream of device 0 while device",
    ),
    Bug(
        "a pinned slot reused before its copy ends",
        "src/run/workers/worker.c",
        "TRY(worker->device->type->wait(",
        """struct span ahead[layout->program->window_count];
        program_spans(layout->program, (struct span){0, 1}, ahead);
        if (worker->pool && chunk_count_pieces(layout, ahead))
            TRY(chunk_read_piece(NULL, chunk_piece(layout, ahead, 0), slot->memory, error));
        TRY(worker->device->type->wait(""",
        "pinned memory changed before its copy",
    ),
    Bug(
        "a result read before its event",
        "src/device/cuda/device.c",
        "TRY(download(slot, to->offsets[i], from->offsets[i], bytes, error));",
        """return record_event(cuda, slot, SLOT_FINISHED, error),
            download(slot, to->offsets[i], from->offsets[i], bytes, error);""",
        "wrong positions",
    ),
    Bug(
        "a chunk merged twice",
        "src/run/epoch.c",
        "current_pass_merge(epoch->current, states);",
        "for (int n = 1 + !rows.first; n > 0; n--) current_pass_merge(epoch->current, states);",
        "wrong total",
    ),
    Bug(
        "a 32-bit offset",
        "src/device/cuda/launch.c",
        ".first = span.first,",
        ".first = (uint32_t)span.first,",
        "wrong positions",
    ),
]


def planted(bug: Bug, text: str) -> str:
    if text.count(bug.right) != 1:
        raise LookupError(
            f"{bug.name}: {bug.path} has `{bug.right}` {text.count(bug.right)} times, not once"
        )
    return text.replace(bug.right, bug.wrong)


def build(tree: Path, folder: Path) -> None:
    settings = [f"BUILD={folder}", f"TOOLS={ROOT / 'build/tools'}"]
    subprocess.run(
        ["make", "-s", f"-j{os.cpu_count()}", *settings, f"{folder}/gpubatch-sim"],
        cwd=tree,
        check=True,
        stdout=subprocess.DEVNULL,
    )


def run_tests(tree: Path) -> subprocess.CompletedProcess[str]:
    build(tree, Path("build"))
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--exitfirst", "--tb=line", *TESTS],
        cwd=tree,
        env={**os.environ, "GPUBATCH_SIM": str(tree / "build/gpubatch-sim")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def is_caught(bug: Bug, tree: Path) -> bool:
    path = tree / bug.path
    original = path.read_text()
    path.write_text(planted(bug, original))
    result = run_tests(tree)
    path.write_text(original)
    caught = result.returncode == 1 and bug.symptom in result.stdout
    print(f"caught: {bug.name} ({bug.symptom})" if caught else f"MISSED: {bug.name}", flush=True)
    if not caught:
        print(result.stdout)
    return caught


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="whose objects to reuse")
    folder = parser.parse_args().build
    build(ROOT, folder)
    with tempfile.TemporaryDirectory(prefix="gpubatch-planted-") as scratch:
        # The copies keep their times, so make compiles only what a bug changes.
        tree = Path(scratch, "tree")
        shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "logs", "out"))
        shutil.copytree(ROOT / folder / "obj", tree / "build/obj")
        healthy = run_tests(tree)
        if healthy.returncode != 0:
            print(f"{healthy.stdout}\nthe tests are red with no bug planted")
            return 1
        missed = [bug for bug in BUGS if not is_caught(bug, tree)]
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
