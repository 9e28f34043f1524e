// This file probes a GPU: it starts a context, and has the GPU take, fill and return a buffer. The
// probe compiles nothing, so that neither NVRTC nor a job can be the cause of its failure. Nor does
// it look at the bytes: a GPU that is wrong must end the run as a mismatch, not be quietly dropped.
#include "device/cuda/backend.h"
#include "device/cuda/calls.h"

#define PROBE_BYTES 65536

static enum status round_trip(int ordinal, void *memory, cudaStream_t stream, struct error *error) {
    static char bytes[PROBE_BYTES];
    TRY(CUDA(ordinal, error, cudaMemcpyAsync, memory, bytes, sizeof bytes, cudaMemcpyHostToDevice,
             stream));
    TRY(CUDA(ordinal, error, cudaMemsetAsync, memory, 1, sizeof bytes, stream));
    TRY(CUDA(ordinal, error, cudaMemcpyAsync, bytes, memory, sizeof bytes, cudaMemcpyDeviceToHost,
             stream));
    return CUDA(ordinal, error, cudaStreamSynchronize, stream);
}

enum status cuda_probe(int ordinal, struct error *error) {
    void *memory = NULL;
    cudaStream_t stream = NULL;
    TRY(cuda_choose_device(ordinal, error));
    TRY(CUDA(ordinal, error, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking));
    // A crowded GPU is sound, and a run may need even less of it than this.
    struct error allocation = {0};
    if (CUDA(ordinal, &allocation, cudaMalloc, &memory, PROBE_BYTES) != STATUS_OK)
        return allocation.cause == CAUSE_GPU_MEMORY ? STATUS_OK : fail_like(error, &allocation);
    TRY(round_trip(ordinal, memory, stream, error));
    TRY(CUDA(ordinal, error, cudaFree, memory));
    return CUDA(ordinal, error, cudaStreamDestroy, stream);
}
