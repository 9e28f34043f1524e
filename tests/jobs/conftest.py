"""The stand-in for other hosts, which support/other_host.c describes."""

import os
import subprocess

import pytest
from support.runner import ROOT


@pytest.fixture(scope="session")
def preload(tmp_path_factory):
    library = tmp_path_factory.mktemp("host") / "other_host.so"
    source = ROOT / "tests" / "support" / "other_host.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library], check=True)
    # The address sanitizer wants to be the first library.
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": options}


@pytest.fixture
def host(cpu, preload):
    cpu.environment |= preload
    return cpu
