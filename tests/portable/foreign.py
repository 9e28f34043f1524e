"""What the tests of builds for other systems share."""

import os
import subprocess

from released import observe

QUICK = bool(os.environ.get("GPUBATCH_QUICK_BUILDS"))
QUICK_START_RESULTS = {"outliers": 2779}  # as the README says


def call(*command, **options):
    result = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        **options,
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
    return result.stdout


def assert_released_digests(runner, family):
    released = observe.stored_digests(family)
    assert observe.digests_of(runner, list(released)) == released
