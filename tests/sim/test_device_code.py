"""Simulated kernels behave as CUDA's do, and their mistakes show."""

import os

import pytest

VIOLATION = 86
POISON = 0xA5A5A5A5 - 2**32


@pytest.fixture
def kernel(probe):
    """Runs a kernel's body, in which `t` is threadIdx.x and `out` is 1,024 zeros."""

    def run(body, grid=(1, 1, 1), block=(64, 1, 1), before="", qualifiers="", **settings):
        source = f"""{before}
            extern "C" __global__ void {qualifiers} probe(
                    int *__restrict__ out, long long seven, double half, int *foreign) {{
                const int t = threadIdx.x;
                {body}
            }}"""
        return probe("kernel", source, *grid, *block, **settings)

    return run


def words(result):
    assert (result.returncode, len(result.lines)) == (0, 1), result.stdout + result.stderr
    return [int(word) for word in result.stdout.split()]


def test_every_thread_of_a_3d_grid_runs_once_in_shuffled_order(kernel):
    body = """
        int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        int thread = t + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        out[atomicAdd(&out[1023], 1)] = block * 30 + thread;"""
    first, second = (words(kernel(body, (2, 3, 4), (5, 3, 2), seed=seed)) for seed in (1, 2))
    assert first[1023] == 720
    assert sorted(first[:720]) == sorted(second[:720]) == list(range(720))
    assert first[:30] != sorted(first[:30])
    assert [word // 30 for word in first] != [word // 30 for word in second]


def test_shuffles_and_votes(kernel):
    out = words(
        kernel("""
        out[t] = __shfl_sync(~0u, t, 3, 8);
        out[64 + t] = __shfl_down_sync(~0u, t + half, 5) * 2;
        out[128 + t] = __shfl_up_sync(~0u, (long long)t << 40, 2, 16) >> 40;
        out[192 + t] = __shfl_xor_sync(~0u, t, 9);
        out[256 + t] = __ballot_sync(~0u, t % 32 < 3);
        out[320 + t] = __any_sync(~0u, t == 40) + 2 * __all_sync(~0u, t < 50);
        out[384 + t] = __syncthreads_or(t == 9) + 2 * __syncthreads_or(0);
        if (t % 32 < 4)
            out[448 + t] = __shfl_down_sync(0xf, t, 1);""")
    )
    threads = range(64)
    assert out[:64] == [t // 8 * 8 + 3 for t in threads]
    assert out[64:128] == [2 * (t + 5 if t % 32 < 27 else t) + 1 for t in threads]
    assert out[128:192] == [t - 2 if t % 16 >= 2 else t for t in threads]
    assert out[192:256] == [t ^ 9 for t in threads]
    assert out[256:448] == [7] * 64 + [2] * 32 + [1] * 32 + [1] * 64
    assert out[448:452] == [1, 2, 3, POISON]


def test_arguments_atomics_and_intrinsics(kernel):
    out = words(
        kernel("""
        atomicOr(out, 1 << t % 5), atomicMin(out + 1, -t), atomicMax(out + 2, t);
        atomicAdd((unsigned long long *)(out + 4), 1ull << 31);
        if (atomicCAS(out + 3, 0, 9) == 0) {
            int values[] = {(int)seven, (int)(half * 8), __clz(0), __clzll(1), __popc(7), __ffs(8),
                (int)__brev(6u << 28), (int)__umul64hi(1ull << 63, 10), (int)__umulhi(1u << 31, 6),
                min(t, -1), (int)sqrt(seven * 7.0), (int)rintf(5 * half), (int)fma(half, 4.0, 1.0),
                alignof(uint4), atomicExch(out + 6, 1)};
            memcpy(out + 8, values, sizeof values);
        }""")
    )
    assert out[:8] == [31, -63, 63, 9, 0, 32, 1, 0]
    assert out[8:23] == [7, 4, 32, 63, 3, 4, 6, 5, 3, -1, 7, 2, 3, 16, 0]


REVERSE = "__shared__ int s[64]; s[t] = t; {} out[64 * blockIdx.x + t] = s[63 - t];"


def test_a_barrier_orders_shared_memory(kernel):
    out = words(kernel(REVERSE.format("__syncthreads();"), grid=(2, 1, 1)))
    assert out[:128] == list(reversed(range(64))) * 2


@pytest.mark.parametrize("too_weak", ["", "__syncwarp();"])
def test_a_missing_barrier_reads_poison_in_every_block(kernel, too_weak):
    out = words(kernel(REVERSE.format(too_weak), grid=(2, 1, 1)))
    assert POISON in out[:64]
    assert POISON in out[64:128]


def test_shared_memory_in_an_inline_function(kernel):
    before = "__device__ __forceinline__ int peek() { static __shared__ int s; return s; }"
    out = words(kernel("__shared__ int s; out[0] = s; out[1] = peek();", before=before))
    assert out[:2] == [POISON, POISON]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if (t != 5) __syncthreads();", "waits at a barrier that not all its threads reach"),
        ("if (t) __syncthreads();\nelse __syncthreads();", "waits at a barrier"),
        ("if (t != 5) __shfl_xor_sync(~0u, t, 1);", "probe.cu:5: in kernel probe, thread 0 waits"),
        ("if (t < 2) __ballot_sync(t ? 7 : 3, 1);", "waits at a shuffle or vote"),
        ("out[t] = *foreign;", "sim: kernel probe on device 0 touched memory of device 1"),
    ],
)
def test_violation(kernel, body, message):
    result = kernel(body)
    assert result.returncode == VIOLATION
    assert message in result.stderr


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("if (t == 3) __trap(); __syncthreads();", "cudaErrorLaunchFailure"),
        ("__syncthreads(); out[1024] = 1;", "cudaErrorIllegalAddress"),
        ("*(int *)(seven - 7) = 1;", "cudaErrorIllegalAddress"),
        ("probe(out, seven, half, foreign); out[0]++;", "cudaErrorIllegalAddress"),
    ],
)
def test_a_crash_is_a_sticky_error(kernel, body, error):
    result = kernel(body)
    assert result.returncode == 0, result.stderr
    assert result.lines[:2] == [
        f"{error} from cudaStreamSynchronize",
        f"{error} from cudaMemsetAsync",
    ]


def test_launch_bounds_bind(kernel):
    bounded = {"before": "#define LIMIT (2 * 32)", "qualifiers": "__launch_bounds__(LIMIT, 2)"}
    assert words(kernel("out[0] = 1;", **bounded))[0] == 1
    refused = kernel("", block=(65, 1, 1), **bounded)
    assert refused.lines[0] == "cudaErrorInvalidValue from cuLaunchKernel"


def test_a_cubin_for_another_architecture_is_refused(kernel):
    result = kernel("", architectures=80)
    assert result.lines == ["cudaErrorNoKernelImageForDevice from cuModuleLoadData"]


def test_a_mangled_kernel_is_not_found(probe):
    result = probe("kernel", "__global__ void probe() {}", *[1] * 6)
    assert result.lines == ["cudaErrorSymbolNotFound from cuModuleGetFunction"]


def test_system_headers_are_missing_as_under_nvrtc(kernel):
    result = kernel("", before="#include <stdint.h>")
    assert result.lines[0] == "NVRTC_ERROR_COMPILATION"
    assert "probe.cu:1:" in result.stdout


@pytest.mark.skipif(os.environ.get("GPUBATCH_SANITIZER") != "asan", reason="needs make sanitize")
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("out[0] = t + 2147483600;", "signed integer overflow"),
        ("*(uint4 *)(out + 1) = make_uint4(1, 2, 3, 4);", "misaligned address"),
        ("__shared__ int s[63]; int *p = s; p[t] = t;", "global-buffer-overflow"),
    ],
)
def test_the_sanitizers_see_device_code(kernel, body, message):
    result = kernel(body)
    assert result.returncode != 0
    assert message in result.stderr
