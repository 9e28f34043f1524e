"""Runs cmocka programs beside pytest, and ends with one line that counts them all.

usage: run_tests.py [UNIT_PROGRAM...] -- [PYTEST_ARGUMENT...]

With GPUBATCH_REQUIRE_ALL=1, a test that skips for want of something installable counts as failed.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

# Far beyond any unit program's time under a sanitizer; it only turns a hang into a failure.
UNIT_TIMEOUT_SECONDS = 600

# No set-up could have let these tests run: they need other hardware, or another suite runs them.
UNAVOIDABLE_SKIP = re.compile(
    r"needs a GPU|needs make sanitize|two nodes need two cores"
    r"|this (CPU|file system|CUDA toolkit) has no "
)

Tally = Counter[str]


def may_skip(reason: str) -> bool:
    return os.environ.get("GPUBATCH_REQUIRE_ALL") != "1" or bool(UNAVOIDABLE_SKIP.match(reason))


def summary(tally: Tally) -> str:
    skipped = f", {tally['skipped']} skipped" if tally["skipped"] else ""
    return f"{tally['passed']} passed, {tally['failed']} failed{skipped}"


def settle(tally: Tally, status: int) -> Tally:
    """A crash, a leak found at exit or a run of nothing fails, whatever its tests reported."""
    if not tally["failed"] and (status != 0 or not tally.total()):
        tally["failed"] = 1
    return tally


def count_cmocka(output: str) -> Tally:
    def lines(label: str) -> int:
        return len(re.findall(rf"\[ +{label} +\] ", output))

    # cmocka lists skipped tests twice, so their count comes from its summary.
    skipped = sum(map(int, re.findall(r"\[ +SKIPPED +\] (?:\S+: )?(\d+) test\(s\)", output)))
    if not may_skip(""):  # cmocka records no reason
        skipped = 0
    passed = lines("OK")
    return Counter(passed=passed, skipped=skipped, failed=max(0, lines("RUN") - passed - skipped))


def run_unit(program: str) -> tuple[Tally, str]:
    started = time.monotonic()
    process = subprocess.run(
        ["timeout", "--foreground", "--kill-after=5", str(UNIT_TIMEOUT_SECONDS), program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    tally = settle(count_cmocka(process.stdout), process.returncode)
    report = f"{program} ({time.monotonic() - started:.1f} s): {summary(tally)}"
    if tally["failed"]:
        report = f"{process.stdout}{report}; exit status {process.returncode}"
    elif tally["skipped"]:
        # A test prints its reason before it skips.
        quiet = re.sub(r"(?m)^\[ *(RUN|OK|PASSED|=+) *\].*\n", "", process.stdout)
        report = quiet + report
    return tally, report


def count_junit(path: Path) -> Tally:
    tally: Tally = Counter()
    refused: Counter[str] = Counter()
    for case in ElementTree.parse(path).iter("testcase"):
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            tally["failed"] += 1
        elif skip is None:
            tally["passed"] += 1
        elif skip.get("type") == "pytest.xfail" or may_skip(skip.get("message", "")):
            tally["skipped"] += 1
        else:
            tally["failed"] += 1
            refused[skip.get("message", "")] += 1
    for reason, count in refused.items():
        print(f"FAILED: {count} skipped, which GPUBATCH_REQUIRE_ALL forbids: {reason}")
    return tally


def run_pytest(arguments: list[str]) -> Tally:
    with tempfile.TemporaryDirectory() as folder:
        junit = Path(folder, "junit.xml")
        status = subprocess.call(
            [sys.executable, "-m", "pytest", f"--junitxml={junit}", *arguments]
        )
        return settle(count_junit(junit) if junit.exists() else Counter(), status)


def main(arguments: list[str]) -> int:
    if "--" not in arguments:
        print(__doc__, file=sys.stderr)
        return 2
    split = arguments.index("--")
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        units = pool.map(run_unit, arguments[:split])
        total = run_pytest(arguments[split + 1 :])
        for tally, report in units:
            print(report, flush=True)
            total += tally
    finally:
        pool.shutdown(cancel_futures=True)
    print(summary(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
