#include "device/cuda/buffer.h"

#include <stdatomic.h>

#include "device/survey.h"

// All the bytes that this process has reserved so far, and all that it has freed, by ordinal.
static atomic_size_t reserved_bytes[MAX_GPUS], freed_bytes[MAX_GPUS];

enum status gpu_memory_measure(int ordinal, struct gpu_memory *memory, struct error *error) {
    // In this order, a buffer that another thread frees meanwhile is never both ours and free.
    size_t reserved = atomic_load(&reserved_bytes[ordinal]);
    TRY(CUDA(ordinal, error, cudaMemGetInfo, &memory->free, &memory->total));
    size_t freed = atomic_load(&freed_bytes[ordinal]);
    memory->ours = reserved > freed ? reserved - freed : 0;
    return STATUS_OK;
}

enum status gpu_buffer_reserve(struct gpu_buffer *buffer, int ordinal, size_t bytes,
                               struct error *error) {
    if (buffer->bytes >= bytes)
        return STATUS_OK;
    TRY(gpu_buffer_free(buffer, error));
    void *start = NULL;
    TRY(CUDA(ordinal, error, cudaMalloc, &start, bytes));
    atomic_fetch_add(&reserved_bytes[ordinal], bytes);
    *buffer = (struct gpu_buffer){.ordinal = ordinal, .start = start, .bytes = bytes};
    return STATUS_OK;
}

enum status gpu_buffer_free(struct gpu_buffer *buffer, struct error *error) {
    struct gpu_buffer freed = *buffer;
    *buffer = (struct gpu_buffer){0};
    atomic_fetch_add(&freed_bytes[freed.ordinal], freed.bytes);
    return freed.start ? CUDA(freed.ordinal, error, cudaFree, freed.start) : STATUS_OK;
}

struct gpu_buffer gpu_buffer_part(struct gpu_buffer buffer, size_t offset, size_t bytes) {
    // An empty buffer has no address to add to.
    char *start = buffer.start ? buffer.start + offset : NULL;
    return (struct gpu_buffer){.ordinal = buffer.ordinal, .start = start, .bytes = bytes};
}

enum status gpu_buffer_upload(struct gpu_buffer to, const void *from, cudaStream_t stream,
                              struct error *error) {
    if (to.bytes == 0)
        return STATUS_OK;
    return CUDA(to.ordinal, error, cudaMemcpyAsync, to.start, from, to.bytes,
                cudaMemcpyHostToDevice, stream);
}

enum status gpu_buffer_download(void *to, struct gpu_buffer from, cudaStream_t stream,
                                struct error *error) {
    if (from.bytes == 0)
        return STATUS_OK;
    return CUDA(from.ordinal, error, cudaMemcpyAsync, to, from.start, from.bytes,
                cudaMemcpyDeviceToHost, stream);
}

enum status gpu_buffer_copy(struct gpu_buffer to, struct gpu_buffer from, cudaStream_t stream,
                            struct error *error) {
    if (to.bytes == 0)
        return STATUS_OK;
    return CUDA(to.ordinal, error, cudaMemcpyAsync, to.start, from.start, to.bytes,
                cudaMemcpyDeviceToDevice, stream);
}

enum status gpu_buffer_zero(struct gpu_buffer buffer, cudaStream_t stream, struct error *error) {
    if (buffer.bytes == 0)
        return STATUS_OK;
    return CUDA(buffer.ordinal, error, cudaMemsetAsync, buffer.start, 0, buffer.bytes, stream);
}
