"""Whatever fails, the run says what, ends with status 4, publishes nothing and leaks nothing.

A leak of anything CUDA gave would end it with the simulator's status, and under the address
sanitizer so would one of host memory. A hang runs into the fixture's time limit. Runs that
have another GPU to go on with are in test_failover.py.
"""

import itertools
import re

import numpy as np
import pytest
from support.runner import assert_same_bits

# A few chunks for each of two slots, so that slots are used again.
FEW_CHUNKS = ("--chunk-size", "4KiB", "--streams", "2", "--validate", "full")

# Every call of a run that can fail.
CALLS = {
    "cudaGetDeviceCount", "cudaGetDeviceProperties", "cudaGetDriverEntryPoint", "cudaSetDevice",
    "cudaMalloc", "cudaFree", "cudaHostRegister", "cudaHostUnregister",
    "cudaStreamCreateWithFlags", "cudaStreamSynchronize", "cudaStreamDestroy",
    "cudaEventCreateWithFlags", "cudaEventRecord", "cudaEventSynchronize", "cudaEventElapsedTime",
    "cudaEventDestroy", "cudaMemcpyAsync", "cudaMemsetAsync", "cuModuleLoadData", "cuModuleUnload",
    "cuModuleGetFunction", "cuOccupancyMaxActiveBlocksPerMultiprocessor", "cuLaunchKernel",
    "cuDeviceGet", "cuDeviceGetUuid", "cuFuncGetAttribute", "cudaMemGetInfo",
}  # fmt: skip
# A GPU that fails one of these is left out, which fails only a run that lists it.
QUERIES = {"cudaGetDeviceProperties", "cuDeviceGet", "cuDeviceGetUuid"}
# These also run at exit, when the outputs are published and a failure changes nothing.
AT_EXIT = {
    "cudaSetDevice", "cudaFree", "cudaHostUnregister", "cudaStreamDestroy", "cudaEventDestroy",
    "cuModuleUnload",
}  # fmt: skip


def fail_each_call(centring):
    """Returns the names of the calls that were failed."""
    failed = set()
    for number in itertools.count(1):
        result = centring.run(*FEW_CHUNKS, "--devices", "1", fail_call=number)
        assert result.report, f"call {number}: {result.stderr}"
        call, device = result.report["failed_call"], result.report["failed_device"]
        if not call:
            break
        failed.add(call.removesuffix("ByVersion"))
        if result.report["failed_at_exit"]:
            assert call in AT_EXIT
            centring.assert_right(result)
            continue
        if call == "cudaMalloc":  # it is tried again, or the run does without that slot
            centring.assert_right(result)
            continue
        if call == "cudaHostRegister" or (call in QUERIES and device == 0):
            centring.assert_right(result)
            assert f"{call} failed" in result.record["notices"][0]
            continue
        centring.assert_failed(result, 4)
        assert result.record["status"] == "failed"
        named = f"device {device}: " if device >= 0 else ""
        if call in QUERIES:
            named = rf"device {device} \(GPU-\S+\) is left out: CUDA: "
        assert re.search(f"{named}{call} failed", result.stderr)
    centring.assert_right(result)
    print(f"failed each of {number - 1} calls")
    return failed


def test_failing_every_cuda_call(centring):
    centring.fill(1500)
    assert fail_each_call(centring) == CALLS


@pytest.mark.slow
def test_failing_every_cuda_call_of_two_gpus(centring):
    """Each process that takes over counts its calls anew, so the run may fail on every try."""
    centring.fill(1500)
    outlived = 0
    for number in itertools.count(1):
        result = centring.run(*FEW_CHUNKS, "--devices", "0,1", fail_call=number)
        assert "sim:" not in result.stderr
        if result.returncode != 0:
            centring.assert_failed(result, 4)
            assert re.search(r"cu\w+ failed", result.record["error"])
            continue
        centring.assert_right(result)
        restarted = "trying again" in result.stderr or "dropping it" in result.stderr
        outlived += restarted
        if not restarted and not result.report["failed_call"]:
            break
    assert outlived > 0


def test_failing_every_cuda_call_of_the_listing(command):
    calls = command("devices").report["calls"]
    assert calls > 0
    for number in range(1, calls + 1):
        result = command("devices", fail_call=number)
        call = result.report["failed_call"]
        # What the survey meets is part of the listing. The clocks are read later.
        is_listed = call != "cudaDeviceGetAttribute"
        assert result.returncode == (0 if is_listed else 4), result.stderr
        assert f"{call} failed" in (result.stdout if is_listed else result.stderr)


def fail_allocation(centring, number, **settings):
    result = centring.run(*FEW_CHUNKS, fail_allocation=number, **settings)
    assert result.report, f"allocation {number}: {result.stderr}"
    # A run outlives a failure in the kernel cache, or in storing its record.
    if result.returncode == 0:
        centring.assert_right(result)
    elif centring.output.read_bytes() != centring.OLD:
        # Only the JSON of a finished run may be lost after its output has been replaced.
        assert (result.returncode, result.stdout) == (4, "") and "memory" in result.stderr
        assert_same_bits(np.load(centring.output), centring.expected)
    else:
        centring.assert_failed(result, 4)
        assert "memory" in result.stderr or "cannot start" in result.stderr
    return result


def test_failing_every_host_allocation(centring):
    centring.fill(1500)
    centring.assert_right(centring.run(*FEW_CHUNKS))  # fills the kernel cache
    stopped = 0
    for number in itertools.count(1):
        result = fail_allocation(centring, number)
        if result.report["allocations"] < number:
            break
        stopped += result.returncode == 4
    print(f"failed each of {number - 1} allocations; {stopped} stopped the run")
    assert stopped > number / 2


@pytest.mark.slow
def test_failing_every_host_allocation_until_a_kernel_is_cached(centring, tmp_path):
    centring.fill(1500)
    cache = tmp_path / "cache"
    cache.mkdir()
    for number in itertools.count(1):
        result = fail_allocation(centring, number, cache=cache)
        assert result.report["allocations"] >= number
        if any(cache.iterdir()):
            break


def test_a_missing_ordinal_lists_the_others(centring):
    result = centring.run("--devices", "0,3", devices=3)
    centring.assert_failed(result, 2)
    assert "there is no device 3" in result.stderr
    assert "0 (Simulated GPU), 1 (Simulated GPU), 2 (Simulated GPU), cpu" in result.stderr


@pytest.mark.parametrize(
    ("machine", "cause", "remedy"),
    [
        ({"driver": 0}, "no NVIDIA driver", "install the package nvidia-driver"),
        ({"driver": 11080}, "the driver (CUDA 11.8) is older", "upgrade the package nvidia-driver"),
        ({"devices": 0}, "no GPU: the driver is installed", "CUDA_VISIBLE_DEVICES"),
        ({"no_nvrtc": 1}, "no NVRTC", "install the package cuda-nvrtc"),
    ],
)
def test_a_machine_without_a_usable_gpu(centring, command, machine, cause, remedy):
    listing = command("devices", **machine)
    assert listing.returncode == 0, listing.stderr
    assert command("devices", "--check", **machine).returncode == 4

    demanding = centring.run("--devices", "gpu", **machine)
    centring.assert_failed(demanding, 4)

    automatic = centring.run("--devices", "auto", **machine)
    centring.assert_right(automatic)
    assert automatic.record["validation"]["status"] == "cpu-only"

    for text in (listing.stdout, demanding.stderr, automatic.stderr):
        assert cause in " ".join(text.split())
        assert remedy in " ".join(text.split())


def test_a_damaged_cache_is_compiled_again(centring, tmp_path):
    cache = tmp_path / "cache"
    centring.assert_right(centring.run(cache=cache))
    entries = {path: path.read_bytes() for path in cache.iterdir()}
    assert entries
    for path, image in entries.items():
        path.write_bytes(image[: len(image) // 2])
    centring.assert_right(centring.run(cache=cache))
    assert all(path.stat().st_size == len(image) for path, image in entries.items())


def test_a_device_that_is_wrong_and_then_lost_never_passes(centring):
    for operations in range(12):
        options = ["--devices", "0", "--chunk-size", "64KiB", "--validate", "full"]
        result = centring.run(*options, wrong="0:9", lose=f"0:{operations}")
        validation = result.record["validation"]
        expected = (3, "failed") if validation["chunks_checked"] else (4, "off")
        assert (result.returncode, validation["status"]) == expected
