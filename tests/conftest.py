"""The runners `cpu`, `sim` and `gpu`. `runner`, `cuda` and `hardware` are several in turn."""

import contextlib
import fcntl
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.runner import ROOT, SHARED_DATA, Runner  # noqa: E402

# compute-sanitizer prints the last of these for a run that used only the CPU.
CLEAN_REPORT = r"ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards|before first instrumented API"
UNUSED_KERNEL_SECONDS = 14 * 24 * 3600


def pytest_configure(config):
    handle_ignored_signals()
    if not hasattr(config, "workerinput"):  # the workers inherit the environment
        open_test_cache()
        # The tests share the cores, so a thread that spins while it waits takes another's time.
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def open_test_cache():
    """Names the folder of tests/sim/nvrtc/cache.h, and removes entries that have gone unused."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    name = os.environ.get("GPUBATCH_TEST_CACHE", caches / "gpubatch-tests")
    if not name:
        return
    folder = Path(name).resolve()
    os.environ["GPUBATCH_TEST_CACHE"] = str(folder)
    with contextlib.suppress(OSError):  # the tests also run without it, only more slowly
        folder.mkdir(parents=True, exist_ok=True)
        for entry in folder.glob("[0-9a-f]" * 32 + ".kernel*"):
            if time.time() - entry.stat().st_mtime > UNUSED_KERNEL_SECONDS:
                entry.unlink()


def handle_ignored_signals():
    """A shell's background job ignores SIGINT, and nohup SIGHUP. Unlike that, a handler is not
    passed on to the programs that the tests signal."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: "test_failing_every" not in item.name)


def pytest_addoption(parser):
    parser.addoption("--gpus", default="gpu", help="the GPU tests' --devices, such as 0,0,0")
    parser.addoption("--compute-sanitizer", help="run the GPU tests under this tool: memcheck")


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("GPUBATCH", ROOT / "build" / "gpubatch")).resolve()


@pytest.fixture(scope="session")
def simulator():
    if not os.environ.get("GPUBATCH_SIM"):
        pytest.skip("the simulator is not built: it needs CUDA's headers")
    return Path(os.environ["GPUBATCH_SIM"]).resolve()


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    """The program's own cache, which all of pytest's workers share. It is new in every run."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "kernels"


@pytest.fixture(scope="session")
def machine(program):
    listing = subprocess.run([program, "devices", "--json"], capture_output=True, check=True)
    return json.loads(listing.stdout)


@pytest.fixture
def cpu(program, tmp_path, kernel_cache):
    return Runner("cpu", program, tmp_path, {"GPUBATCH_CACHE": str(kernel_cache)})


@pytest.fixture
def nvrtc(cpu, machine):
    """The runner `cpu`, for tests that compile with the real NVRTC. That needs no GPU."""
    if not machine["versions"]["nvrtc"]:
        pytest.skip("needs NVRTC")
    if simulator := os.environ.get("GPUBATCH_SIM"):
        cached = Path(simulator).resolve().with_name("libnvrtc-cached.so")
        cpu.environment["GPUBATCH_NVRTC"] = str(cached)
    return cpu


@pytest.fixture
def sim(simulator, tmp_path, kernel_cache):
    variables = {"GPUBATCH_CACHE": str(kernel_cache), "GPUSIM_DEVICES": "3", "GPUBATCH_NVRTC": ""}
    return Runner("sim", simulator, tmp_path, variables)


@pytest.fixture
def gpu_turn(request, kernel_cache):
    """pytest's workers share the GPUs, except during a test with the mark `alone`."""
    with kernel_cache.with_name("gpu.lock").open("w") as lock:
        fcntl.flock(
            lock, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH
        )
        yield


@pytest.fixture
def gpu(request, program, machine, tmp_path, tmp_path_factory, kernel_cache, gpu_turn):
    """A test that asks for it by name must have the mark `gpu`."""
    if machine["problem"]:
        required = os.environ.get("GPUBATCH_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)(f"needs a GPU: {machine['problem']}")
    variables = {"GPUBATCH_CACHE": str(kernel_cache)}
    runner = Runner("gpu", program, tmp_path, variables, request.config.getoption("gpus"))
    tool = request.config.getoption("compute_sanitizer")
    if not tool:
        yield runner
        return
    if request.node.get_closest_marker("unwrapped"):
        pytest.skip("cannot run under compute-sanitizer")
    logs = tmp_path_factory.mktemp("compute-sanitizer")
    # A job that is refused makes no CUDA call, which by default counts as an error.
    options = [f"--tool={tool}", f"--log-file={logs}/%p", "--require-cuda-init=no"]
    runner.launcher = ("compute-sanitizer", *options, *["--leak-check=full"] * (tool == "memcheck"))
    yield runner
    reports = [path.read_text() for path in logs.iterdir()]
    assert reports or runner.command_count == 0, "compute-sanitizer wrote no report"
    for report in reports:
        assert re.search(CLEAN_REPORT, report), report


@pytest.fixture(params=["cpu", "sim", pytest.param("gpu", marks=pytest.mark.gpu)])
def runner(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sim", pytest.param("gpu", marks=pytest.mark.gpu)])
def cuda(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def hardware(request):
    """The CPU and the real GPUs, for sizes that the simulator is too slow for."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public test data is absent: set GPUBATCH_SHARED_DATA")
    return SHARED_DATA
