// A CUDA device is one worker's use of a GPU. For the length of a pass it has a set of
// gpu_resources to itself, even where workers share the GPU.
#include <stdlib.h>

#include "device/cuda/backend.h"
#include "device/cuda/device_plan.h"
#include "device/cuda/launch.h"
#include "device/cuda/resources.h"
#include "device/trace.h"

// Smaller slots are not worth faulting in ahead of time.
#define LARGE_SLOT_BYTES ((size_t)2 << 20)
#define SMALLEST_PAGE_BYTES 4096

struct cuda_device {
    struct device device;
    const struct gpu *gpu;
    const struct device_plan *plan;
    struct device_copies *copies;
    const struct notices *notices;
    int ordinal;
    // The remaining fields belong to the current pass.
    const struct chunk_layout *layout;
    const struct pass_program *program;
    struct gpu_resources *resources;
    struct loaded_launch *launches;
};

// Returns resources with a slot for each of the pass's streams, or NULL if memory runs out.
static struct gpu_resources *take_resources(const struct cuda_device *cuda,
                                            const struct chunk_layout *layout) {
    const struct pass *pass = &cuda_plan_original(cuda->plan)->passes[layout->program->index];
    return gpu_resources_take(cuda->ordinal, pass->concurrency.streams);
}

static int cuda_reserve_slots(struct device *device, const struct chunk_layout *layout, int slots) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    if (layout->temporaries < LARGE_SLOT_BYTES)
        return 0;
    cuda->resources = take_resources(cuda, layout);
    int due = 0;
    for (int i = 0; cuda->resources && i < slots; i++)
        due = gpu_resources_refresh_slot(cuda->resources, i, layout->temporaries) ? i + 1 : due;
    return due;
}

static void cuda_fault_in(struct device *device, int slot) {
    struct host_block fresh = ((struct cuda_device *)device)->resources->slots[slot].fresh;
    for (size_t at = 0; at < fresh.bytes; at += SMALLEST_PAGE_BYTES)
        ((volatile char *)fresh.start)[at] = 0;
}

static enum status cuda_attach(struct device *device, struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    return CUDA(cuda->ordinal, error, cudaSetDevice, cuda->ordinal);
}

// Puts the job's place before a refusal that a launch has met. Returns the error's status.
static enum status locate_refusal(const struct cuda_device *cuda, int index, struct error *error) {
    const struct node *node = cuda->program->launches[index].produces;
    node = node ? node : cuda->program->sinks[0].node;
    return error->cause == CAUSE_GPU_REFUSAL ? error_locate(error, node->place) : error->status;
}

static enum status load_launch(struct cuda_device *cuda, int index, struct error *error) {
    struct loaded_launch *loaded = &cuda->launches[index];
    *loaded = (struct loaded_launch){.gpu = cuda->gpu, .launch = &cuda->program->launches[index]};
    TRY(gpu_resources_load(
        cuda->resources, cuda_plan_image(cuda->plan, cuda->program, index, cuda->gpu->architecture),
        &loaded->module, error));
    return launch_prepare(loaded, error);
}

// Fills a buffer of the pass, which lies in `memory`, from `host`. What the GPU already holds is
// copied within the GPU instead, and is not read from `host`.
static enum status bring(const struct cuda_device *cuda, int index, const struct span spans[],
                         struct gpu_buffer memory, const char *host, cudaStream_t stream,
                         struct error *error) {
    const struct buffer *buffer = &cuda->program->buffers[index];
    struct span span = buffer_span(buffer, spans);
    for (size_t done = 0; span.count > 0;) {
        struct held_stretch stretch =
            device_copies_find(cuda->copies, cuda->program, buffer->node, span);
        struct gpu_buffer part =
            gpu_buffer_part(memory, cuda->layout->offsets[index] + done,
                            (size_t)stretch.count * dtypes[buffer->node->dtype].size);
        TRY(stretch.held.start ? gpu_buffer_copy(part, stretch.held, stream, error)
                               : gpu_buffer_upload(part, host + done, stream, error));
        span = (struct span){span.first + stretch.count, span.count - stretch.count};
        done += part.bytes;
    }
    return STATUS_OK;
}

static enum status upload_residents(struct cuda_device *cuda, char *const stored_arrays[],
                                    struct error *error) {
    const struct pass_program *program = cuda->program;
    struct gpu_resources *resources = cuda->resources;
    const struct gpu_slot *slot = &resources->slots[0];
    TRY(gpu_resources_open_stream(resources, 0, error));
    TRY(gpu_buffer_reserve(&resources->residents, cuda->ordinal, cuda->layout->resident_bytes,
                           error));
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (buffer->role == BUFFER_RESIDENT)
            TRY(bring(cuda, i, NULL, resources->residents, stored_arrays[buffer->node->id],
                      slot->stream, error));
    }
    // The other slots' streams read the residents too, so the copies must end now.
    return CUDA(cuda->ordinal, error, cudaStreamSynchronize, slot->stream);
}

static enum status cuda_begin_pass(struct device *device, const struct chunk_layout *layout,
                                   char *const stored_arrays[], struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    const struct pass_program *program = layout->program;
    cuda->layout = layout;
    cuda->program = program;
    cuda->resources = cuda->resources ? cuda->resources : take_resources(cuda, layout);
    cuda->launches = calloc((size_t)program->launch_count + 1, sizeof *cuda->launches);
    if (!cuda->resources || !cuda->launches)
        return fail_memory(error);
    TRY(device_copies_begin_pass(cuda->copies, program, error));
    for (int i = 0; i < program->launch_count; i++)
        if (load_launch(cuda, i, error) != STATUS_OK)
            return locate_refusal(cuda, i, error);
    return cuda->layout->resident_bytes ? upload_residents(cuda, stored_arrays, error) : STATUS_OK;
}

static enum status cuda_open_slot(struct device *device, int index, char **memory,
                                  struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    struct error unpinned = {0};
    TRY(gpu_resources_open_slot(cuda->resources, index, cuda->layout, &unpinned, error));
    if (unpinned.status != STATUS_OK)
        notices_add(cuda->notices,
                    "going on with pageable memory, which is slower to copy; a lower --chunk-size "
                    "or --streams pins less: %s",
                    unpinned.message);
    *memory = cuda->resources->slots[index].host.start;
    return STATUS_OK;
}

static bool cuda_holds(const struct device *device, const struct node *node, struct span span) {
    const struct cuda_device *cuda = (const struct cuda_device *)device;
    return device_copies_count(cuda->copies, cuda->program, node, span) == span.count;
}

static enum status record_event(const struct cuda_device *cuda, const struct gpu_slot *slot,
                                enum slot_event event, struct error *error) {
    return CUDA(cuda->ordinal, error, cudaEventRecord, slot->events[event], slot->stream);
}

static enum status enqueue_uploads(const struct cuda_device *cuda, const struct gpu_slot *slot,
                                   const struct span spans[], struct error *error) {
    TRY(record_event(cuda, slot, SLOT_STARTED, error));
    for (int i = 0; i < cuda->program->buffer_count; i++)
        if (cuda->program->buffers[i].role == BUFFER_INPUT)
            TRY(bring(cuda, i, spans, slot->memory,
                      (char *)slot->host.start + cuda->layout->offsets[i], slot->stream, error));

    return record_event(cuda, slot, SLOT_UPLOADED, error);
}

static enum status enqueue_launches(const struct cuda_device *cuda, const struct gpu_slot *slot,
                                    const struct span spans[], struct error *error) {
    const struct pass_program *program = cuda->program;
    // A pass with only empty residents has no block for them, and reads none.
    struct binding binding = {.layout = cuda->layout,
                              .spans = spans,
                              .memory = slot->memory.start,
                              .residents = cuda->layout->resident_bytes
                                               ? cuda->resources->residents.start
                                               : slot->memory.start};
    TRY(gpu_buffer_zero(gpu_buffer_part(slot->memory, cuda->layout->states, program->state_bytes),
                        slot->stream, error));
    for (int i = 0; i < program->launch_count; i++)
        if (launch_enqueue(&cuda->launches[i], &binding, slot->stream, error) != STATUS_OK)
            return locate_refusal(cuda, i, error);
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (plan_holds_buffer(cuda_plan_original(cuda->plan), program, i))
            TRY(device_copies_add(cuda->copies, program, buffer->node, spans[buffer->window],
                                  gpu_buffer_part(slot->memory, cuda->layout->offsets[i],
                                                  buffer_bytes(buffer, spans)),
                                  slot->stream, error));
    }
    return record_event(cuda, slot, SLOT_COMPUTED, error);
}

static enum status download(const struct gpu_slot *slot, size_t offset, size_t bytes,
                            struct error *error) {
    return gpu_buffer_download((char *)slot->host.start + offset,
                               gpu_buffer_part(slot->memory, offset, bytes), slot->stream, error);
}

static enum status enqueue_downloads(const struct cuda_device *cuda, const struct gpu_slot *slot,
                                     const struct span spans[], bool checkable,
                                     struct error *error) {
    const struct pass_program *program = cuda->program;
    for (int i = 0; i < program->state_count; i++)
        TRY(download(slot, cuda->layout->states + program->states[i].offset,
                     accumulator_bytes(&program->states[i].accumulator), error));
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (buffer->role == BUFFER_RESULT &&
            (checkable || !program_buffer_is_only_for_checks(program, i)))
            TRY(download(slot, cuda->layout->offsets[i], buffer_bytes(buffer, spans), error));
    }
    return record_event(cuda, slot, SLOT_FINISHED, error);
}

// Puts the whole chunk on the slot's stream. A profiler projects each traced range onto the GPU's
// work that was enqueued in it.
static enum status cuda_submit(struct device *device, int index, const struct span spans[],
                               bool checkable, struct error *error) {
    const struct cuda_device *cuda = (struct cuda_device *)device;
    const struct gpu_slot *slot = &cuda->resources->slots[index];
    trace_begin("upload");
    enum status status = enqueue_uploads(cuda, slot, spans, error);
    trace_end();
    TRY(status);
    trace_begin("compute");
    status = enqueue_launches(cuda, slot, spans, error);
    trace_end();
    TRY(status);
    trace_begin("download");
    status = enqueue_downloads(cuda, slot, spans, checkable, error);
    trace_end();
    return status;
}

static enum status cuda_wait(struct device *device, int index, struct device_times *times,
                             struct error *error) {
    const struct cuda_device *cuda = (struct cuda_device *)device;
    const struct gpu_slot *slot = &cuda->resources->slots[index];
    TRY(CUDA(cuda->ordinal, error, cudaEventSynchronize, slot->events[SLOT_FINISHED]));
    double *stages[] = {&times->upload, &times->compute, &times->download};
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        float milliseconds = 0;
        TRY(CUDA(cuda->ordinal, error, cudaEventElapsedTime, &milliseconds, slot->events[stage],
                 slot->events[stage + 1]));
        *stages[stage] += milliseconds / 1000.0;
    }
    return STATUS_OK;
}

static enum status cuda_end_pass(struct device *device, struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    struct gpu_resources *resources = cuda->resources;
    free(cuda->launches);
    cuda->launches = NULL;
    cuda->resources = NULL;
    if (!resources)
        return error->status;
    for (int i = 0; i < resources->slot_count; i++)
        if (resources->slots[i].stream)
            CUDA(cuda->ordinal, error, cudaStreamSynchronize, resources->slots[i].stream);
    if (error->status != STATUS_OK)
        device_copies_distrust(cuda->copies, cuda->program);
    return gpu_resources_give_back(resources, cuda_plan_original(cuda->plan)->keep, error);
}

static void cuda_destroy(struct device *device) {
    const struct cuda_device *cuda = (struct cuda_device *)device;
    // A device still has resources only if it reserved slots for a pass that never began.
    if (cuda->resources)
        gpu_resources_release(cuda->resources);
    free(device);
}

struct device *cuda_device_create(const struct device_setup *setup) {
    static const struct device_type type = {
        .reserve_slots = cuda_reserve_slots,
        .fault_in = cuda_fault_in,
        .attach = cuda_attach,
        .begin_pass = cuda_begin_pass,
        .open_slot = cuda_open_slot,
        .holds = cuda_holds,
        .submit = cuda_submit,
        .wait = cuda_wait,
        .end_pass = cuda_end_pass,
        .destroy = cuda_destroy,
    };
    struct device_copies *copies = cuda_plan_copies(setup->plan, setup->gpu->ordinal);
    struct cuda_device *cuda = copies ? malloc(sizeof *cuda) : NULL;
    if (!cuda)
        return NULL;
    *cuda = (struct cuda_device){.device = {&type},
                                 .gpu = setup->gpu,
                                 .plan = setup->plan,
                                 .copies = copies,
                                 .notices = setup->notices,
                                 .ordinal = setup->gpu->ordinal};
    return &cuda->device;
}
