#!/usr/bin/env python3
"""Checks the layout of the sources. Prints a line for each violation, and exits with 1 if any.

usage: check_structure.py OBJECT_FOLDER     (in the root of the project; `make lint` runs it)
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ARCHITECTURE = Path("docs/architecture.md")
SOURCE_FOLDERS = (Path("src"), Path("kernels"))
SOURCE_SUFFIXES = (".c", ".h", ".cuh", ".def")
# Each private folder, and the folder whose files may include its headers.
PRIVATE_FOLDERS = {Path("src/device/cuda"): Path("src/device")}
ACYCLIC_FOLDERS = (Path("src/run"), Path("src/plan"))
MOST_FILES = 30


def sources() -> list[Path]:
    paths = (path for folder in SOURCE_FOLDERS for path in folder.rglob("*"))
    return sorted(path for path in paths if path.suffix in SOURCE_SUFFIXES)


def read_layers() -> list[Path]:
    """Returns the folders of the table whose first column is `folder`, from the top."""
    table = re.search(r"^\| folder \|.*\n(?:\|.*\n)+", ARCHITECTURE.read_text(), re.MULTILINE)
    if not table:
        sys.exit(f"{ARCHITECTURE}: no table has the first column 'folder'")
    return [Path(name) for name in re.findall(r"^\| `([^`]+)`", table[0], re.MULTILINE)]


def layer_of(path: Path, layers: list[Path]) -> Path | None:
    return next((folder for folder in path.parents if folder in layers), None)


def included_by(source: Path) -> Iterator[Path]:
    """Yields the project's files that a source includes, found as the compiler finds them."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.MULTILINE):
        places = (folder / name for folder in (source.parent, Path(), Path("src")))
        if found := next((place for place in places if place.is_file()), None):
            yield Path(os.path.normpath(found))


def check_includes() -> Iterator[str]:
    layers = read_layers()
    for source in sources():
        own = layer_of(source, layers)
        if not own:
            yield f"{source}: is in no folder of the table in {ARCHITECTURE}"
            continue
        for header in included_by(source):
            other = layer_of(header, layers)
            if other and layers.index(other) < layers.index(own):
                yield f"{source}: includes {header}, but {other} is above {own}"
            for private, owner in PRIVATE_FOLDERS.items():
                if private in header.parents and owner not in source.parents:
                    yield f"{source}: includes {header}, which is private to {owner}"


def check_folder_sizes() -> Iterator[str]:
    for folder, _, files in sorted(os.walk("src")):
        if len(files) > MOST_FILES:
            yield f"{folder}: has {len(files)} files of its own; the limit is {MOST_FILES}"


def check_header_comments() -> Iterator[str]:
    for source in sources():
        is_header = source.suffix in (".h", ".cuh")
        if is_header and not source.read_text().startswith(("// ", "/*")):
            yield f"{source}: does not open with a comment on what it is for"


def symbols(object_file: Path, which: str) -> set[str]:
    command = ["nm", "--extern-only", "--portability", which, str(object_file)]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if listing.returncode != 0:
        sys.exit(f"{object_file}: cannot list its symbols; build it first")
    return {line.split()[0] for line in listing.stdout.splitlines()}


def read_calls(folder: Path, objects: Path) -> dict[Path, set[Path]]:
    """Maps each C file under the folder to those others whose functions or data it uses."""
    files = {source: objects / source.with_suffix(".o") for source in sorted(folder.rglob("*.c"))}
    defined = {source: symbols(file, "--defined-only") for source, file in files.items()}
    used = {source: symbols(file, "--undefined-only") for source, file in files.items()}
    return {source: {other for other in files if used[source] & defined[other]} for source in files}


def reached_from(start: Path, calls: dict[Path, set[Path]]) -> set[Path]:
    reached: set[Path] = set()
    waiting = [start]
    while waiting:
        found = calls[waiting.pop()] - reached
        reached |= found
        waiting += found
    return reached


def check_call_cycles(objects: Path) -> Iterator[str]:
    for folder in ACYCLIC_FOLDERS:
        calls = read_calls(folder, objects)
        reached = {source: reached_from(source, calls) for source in calls}
        cycles = {
            tuple(sorted(other for other in reached[source] if source in reached[other]))
            for source in calls
        }
        for cycle in sorted(cycles - {()}):
            names = ", ".join(str(source.relative_to(folder)) for source in cycle)
            yield f"{folder}: has a call cycle through {names}"


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    violations = [
        *check_includes(),
        *check_folder_sizes(),
        *check_header_comments(),
        *check_call_cycles(Path(sys.argv[1])),
    ]
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
