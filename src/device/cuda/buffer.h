// A GPU buffer is a range of one GPU's memory. Every allocation on a GPU, and every copy to, from
// or within one, goes through this header. Whoever reserves a buffer frees it; a part of a buffer
// owns nothing. All calls need the buffer's GPU to be the thread's current one.
#ifndef GPUBATCH_DEVICE_CUDA_BUFFER_H
#define GPUBATCH_DEVICE_CUDA_BUFFER_H

#include "device/cuda/calls.h"

// These are a GPU's bytes at one moment.
struct gpu_memory {
    size_t total, free;
    size_t ours; // in this process's buffers
};

enum status gpu_memory_measure(int ordinal, struct gpu_memory *memory, struct error *error);

// A zeroed buffer is empty.
struct gpu_buffer {
    int ordinal; // the GPU that has the memory
    char *start;
    size_t bytes;
};

// Makes the buffer at least `bytes` long. If it must grow, its content is lost, and a failure
// leaves it empty.
enum status gpu_buffer_reserve(struct gpu_buffer *buffer, int ordinal, size_t bytes,
                               struct error *error);
// Frees the memory, if there is any, and leaves the buffer empty even after a failure.
enum status gpu_buffer_free(struct gpu_buffer *buffer, struct error *error);

// Returns `bytes` of the buffer, from `offset` on.
struct gpu_buffer gpu_buffer_part(struct gpu_buffer buffer, size_t offset, size_t bytes);

// Each of these puts work on `stream` and returns without waiting. It covers the whole of its
// first GPU buffer, and does nothing if that is empty.
enum status gpu_buffer_upload(struct gpu_buffer to, const void *from, cudaStream_t stream,
                              struct error *error);
enum status gpu_buffer_download(void *to, struct gpu_buffer from, cudaStream_t stream,
                                struct error *error);
// Both buffers must be on the same GPU.
enum status gpu_buffer_copy(struct gpu_buffer to, struct gpu_buffer from, cudaStream_t stream,
                            struct error *error);
enum status gpu_buffer_zero(struct gpu_buffer buffer, cudaStream_t stream, struct error *error);

#endif
