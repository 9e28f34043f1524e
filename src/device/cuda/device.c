// One worker's use of a GPU. A slot owns a stream, its events, and a chunk's memory on both sides;
// nothing is shared between workers, even on the same GPU.
#include <stdlib.h>

#include "base/system.h"
#include "device/cuda/kernels.h"
#include "device/cuda/launch.h"

enum mark {
    STARTED,
    UPLOADED,
    COMPUTED,
    FINISHED,
    MARK_COUNT,
};

struct slot {
    cudaStream_t stream;
    cudaEvent_t marks[MARK_COUNT];
    char *host;
    bool pinned;
    void *memory;
};

struct module {
    const void *image;
    CUmodule handle;
};

struct cuda_device {
    struct device device;
    const struct gpu *gpu;
    const struct gpu_kernels *kernels;
    int ordinal;
    // The rest is the current pass's.
    const struct pass *pass;
    struct arena arena;
    struct slot *slots;
    struct module *modules;
    int module_count;
    struct loaded_launch *launches;
    void *residents;
};

static enum status cuda_attach(struct device *device, struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    return CUDA(cuda->ordinal, error, cudaSetDevice, cuda->ordinal);
}

static enum status load_launch(struct cuda_device *cuda, int index, struct error *error) {
    const void *image = kernel_image(cuda->kernels, cuda->pass, index, cuda->gpu->architecture);
    struct module *module = cuda->modules;
    while (module < cuda->modules + cuda->module_count && module->image != image)
        module++;
    if (module->image != image) {
        TRY(DRIVER(cuda->ordinal, error, cuModuleLoadData, &module->handle, image));
        module->image = image;
        cuda->module_count++;
    }
    cuda->launches[index] = (struct loaded_launch){
        .gpu = cuda->gpu, .launch = &cuda->pass->launches[index], .module = module->handle};
    return launch_prepare(&cuda->launches[index], error);
}

static enum status open_stream(struct cuda_device *cuda, struct slot *slot, struct error *error) {
    if (slot->stream)
        return STATUS_OK;
    return CUDA(cuda->ordinal, error, cudaStreamCreateWithFlags, &slot->stream,
                cudaStreamNonBlocking);
}

static enum status upload_residents(struct cuda_device *cuda, char *const wholes[],
                                    struct error *error) {
    const struct pass *pass = cuda->pass;
    struct slot *slot = &cuda->slots[0];
    TRY(open_stream(cuda, slot, error));
    TRY(CUDA(cuda->ordinal, error, cudaMalloc, &cuda->residents, pass->resident_bytes));
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if (buffer->role == BUFFER_RESIDENT && node_bytes(buffer->node) > 0)
            TRY(CUDA(cuda->ordinal, error, cudaMemcpyAsync,
                     (char *)cuda->residents + buffer->offset, wholes[buffer->node->id],
                     node_bytes(buffer->node), cudaMemcpyHostToDevice, slot->stream));
    }
    // The other streams read them too.
    return CUDA(cuda->ordinal, error, cudaStreamSynchronize, slot->stream);
}

static enum status cuda_begin_pass(struct device *device, const struct pass *pass,
                                   char *const wholes[], struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    size_t launches = (size_t)pass->launch_count;
    cuda->pass = pass;
    cuda->slots =
        arena_allocate(&cuda->arena, (size_t)pass->concurrency.streams, sizeof *cuda->slots);
    cuda->modules = arena_allocate(&cuda->arena, launches, sizeof *cuda->modules);
    cuda->launches = arena_allocate(&cuda->arena, launches, sizeof *cuda->launches);
    if (!cuda->slots || !cuda->modules || !cuda->launches)
        return fail_memory(error);
    for (int i = 0; i < pass->launch_count; i++)
        TRY(load_launch(cuda, i, error));
    return pass->resident_bytes ? upload_residents(cuda, wholes, error) : STATUS_OK;
}

static enum status cuda_open_slot(struct device *device, int index, char **memory,
                                  struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    struct slot *slot = &cuda->slots[index];
    const struct chunk_layout *layout = &cuda->pass->layout;
    TRY(open_stream(cuda, slot, error));
    // A waiting worker sleeps, which leaves its core to the readers.
    for (int mark = 0; mark < MARK_COUNT; mark++)
        TRY(CUDA(cuda->ordinal, error, cudaEventCreateWithFlags, &slot->marks[mark],
                 mark == FINISHED ? cudaEventBlockingSync : cudaEventDefault));
    TRY(CUDA(cuda->ordinal, error, cudaMalloc, &slot->memory, layout->end));
    slot->host = allocate_pages(layout->temporaries);
    if (!slot->host)
        return fail_memory(error);
    TRY(CUDA(cuda->ordinal, error, cudaHostRegister, slot->host, layout->temporaries,
             cudaHostRegisterPortable));
    slot->pinned = true;
    *memory = slot->host;
    return STATUS_OK;
}

static enum status copy(const struct cuda_device *cuda, const struct slot *slot, size_t offset,
                        size_t bytes, enum cudaMemcpyKind direction, struct error *error) {
    if (bytes == 0)
        return STATUS_OK;
    char *host = slot->host + offset, *memory = (char *)slot->memory + offset;
    bool up = direction == cudaMemcpyHostToDevice;
    return CUDA(cuda->ordinal, error, cudaMemcpyAsync, up ? memory : host, up ? host : memory,
                bytes, direction, slot->stream);
}

static enum status copy_buffers(const struct cuda_device *cuda, const struct slot *slot,
                                const struct span spans[], enum buffer_role role,
                                struct error *error) {
    for (int i = 0; i < cuda->pass->buffer_count; i++) {
        const struct buffer *buffer = &cuda->pass->buffers[i];
        if (buffer->role == role)
            TRY(copy(cuda, slot, buffer->offset, buffer_bytes(buffer, spans),
                     role == BUFFER_INPUT ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                     error));
    }
    return STATUS_OK;
}

static enum status mark(const struct cuda_device *cuda, const struct slot *slot, enum mark mark,
                        struct error *error) {
    return CUDA(cuda->ordinal, error, cudaEventRecord, slot->marks[mark], slot->stream);
}

static enum status cuda_submit(struct device *device, int index, const struct span spans[],
                               struct error *error) {
    const struct cuda_device *cuda = (struct cuda_device *)device;
    const struct pass *pass = cuda->pass;
    const struct slot *slot = &cuda->slots[index];
    // A pass with only empty residents has no block for them, and reads none.
    struct binding binding = {.pass = pass,
                              .spans = spans,
                              .memory = slot->memory,
                              .residents = cuda->residents ? cuda->residents : slot->memory};
    size_t state_bytes = pass->layout.results - pass->layout.states;
    TRY(mark(cuda, slot, STARTED, error));
    TRY(copy_buffers(cuda, slot, spans, BUFFER_INPUT, error));
    TRY(mark(cuda, slot, UPLOADED, error));
    if (state_bytes > 0)
        TRY(CUDA(cuda->ordinal, error, cudaMemsetAsync, binding.memory + pass->layout.states, 0,
                 state_bytes, slot->stream));
    for (int i = 0; i < pass->launch_count; i++)
        TRY(launch_enqueue(&cuda->launches[i], &binding, slot->stream, error));
    TRY(mark(cuda, slot, COMPUTED, error));
    for (int i = 0; i < pass->state_count; i++)
        TRY(copy(cuda, slot, pass->states[i].offset,
                 accumulator_bytes(&pass->states[i].accumulator), cudaMemcpyDeviceToHost, error));
    TRY(copy_buffers(cuda, slot, spans, BUFFER_RESULT, error));
    return mark(cuda, slot, FINISHED, error);
}

static enum status cuda_wait(struct device *device, int index, struct device_times *times,
                             struct error *error) {
    const struct cuda_device *cuda = (struct cuda_device *)device;
    const struct slot *slot = &cuda->slots[index];
    TRY(CUDA(cuda->ordinal, error, cudaEventSynchronize, slot->marks[FINISHED]));
    double *stages[] = {&times->upload, &times->compute, &times->download};
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        float milliseconds = 0;
        TRY(CUDA(cuda->ordinal, error, cudaEventElapsedTime, &milliseconds, slot->marks[stage],
                 slot->marks[stage + 1]));
        *stages[stage] += milliseconds / 1000.0;
    }
    return STATUS_OK;
}

// Goes on after a failure, to release what it can.
static void close_slot(const struct cuda_device *cuda, struct slot *slot, struct error *error) {
    if (slot->pinned)
        CUDA(cuda->ordinal, error, cudaHostUnregister, slot->host);
    free(slot->host);
    if (slot->memory)
        CUDA(cuda->ordinal, error, cudaFree, slot->memory);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (slot->marks[mark])
            CUDA(cuda->ordinal, error, cudaEventDestroy, slot->marks[mark]);
    if (slot->stream)
        CUDA(cuda->ordinal, error, cudaStreamDestroy, slot->stream);
}

static enum status cuda_end_pass(struct device *device, struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    int slots = cuda->slots ? cuda->pass->concurrency.streams : 0;
    for (int i = 0; i < slots; i++)
        if (cuda->slots[i].stream)
            CUDA(cuda->ordinal, error, cudaStreamSynchronize, cuda->slots[i].stream);
    for (int i = 0; i < slots; i++)
        close_slot(cuda, &cuda->slots[i], error);
    if (cuda->residents)
        CUDA(cuda->ordinal, error, cudaFree, cuda->residents);
    for (int i = 0; i < cuda->module_count; i++)
        DRIVER(cuda->ordinal, error, cuModuleUnload, cuda->modules[i].handle);
    arena_free(&cuda->arena);
    cuda->slots = NULL;
    cuda->residents = NULL;
    cuda->module_count = 0;
    return error->status;
}

static void cuda_destroy(struct device *device) {
    free(device);
}

struct device *gpu_device_create(const struct gpu *gpu, const struct gpu_kernels *kernels) {
    static const struct device_type type = {cuda_attach, cuda_begin_pass, cuda_open_slot,
                                            cuda_submit, cuda_wait,       cuda_end_pass,
                                            cuda_destroy};
    struct cuda_device *cuda = malloc(sizeof *cuda);
    if (!cuda)
        return NULL;
    *cuda = (struct cuda_device){
        .device = {&type}, .gpu = gpu, .kernels = kernels, .ordinal = gpu->ordinal};
    return &cuda->device;
}
