// A CUDA device is one worker's use of a GPU. For the length of a pass it has a set of
// gpu_resources to itself, even where workers share the GPU.
#include <math.h>
#include <stdlib.h>

#include "device/cuda/backend.h"
#include "device/cuda/device_plan.h"
#include "device/cuda/footprint.h"
#include "device/cuda/launch.h"
#include "device/cuda/resources.h"
#include "device/trace.h"

// Smaller slots are not worth faulting in ahead of time.
#define LARGE_SLOT_BYTES ((size_t)2 << 20)
#define SMALLEST_PAGE_BYTES 4096
// Footprints leave an eighth of the memory that they could have to the driver, up to this much.
#define MOST_MARGIN_BYTES 0x1p27

struct cuda_device {
    struct device device;
    const struct gpu *gpu;
    const struct device_plan *plan;
    struct device_copies *copies;
    const struct notices *notices;
    int ordinal;
    // The remaining fields belong to the current pass.
    const struct chunk_layout *layout; // of a slot on the host
    struct footprint footprint;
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
    return cuda_choose_device(cuda->ordinal, error);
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
            gpu_buffer_part(memory, cuda->footprint.layout.offsets[index] + done,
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
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (buffer->role == BUFFER_RESIDENT)
            TRY(bring(cuda, i, NULL, resources->residents, stored_arrays[buffer->node->id],
                      slot->stream, error));
    }
    // The other slots' streams read the residents too, so the copies must end now.
    return CUDA(cuda->ordinal, error, cudaStreamSynchronize, slot->stream);
}

// Frees what this process keeps on the GPU only to save time.
static enum status make_room(const struct cuda_device *cuda, struct error *error) {
    TRY(gpu_resources_make_room(cuda->resources, error));
    return device_copies_evict(cuda->copies, error);
}

// Returns how many bytes this process's workers may take of the GPU together.
static double usable_bytes(struct gpu_memory memory) {
    double room = (double)memory.free + (double)memory.ours;
    return room - fmin(room / 8, MOST_MARGIN_BYTES);
}

// Shrinks the footprint to the worker's share of what other processes leave.
static enum status fit_free_memory(struct cuda_device *cuda, struct error *error) {
    struct footprint *footprint = &cuda->footprint;
    struct gpu_memory memory;
    TRY(gpu_memory_measure(cuda->ordinal, &memory, error));
    double share = usable_bytes(memory) / cuda_plan_original(cuda->plan)->workers_per_gpu;
    while (footprint_bytes(footprint) > share && footprint_can_shrink(footprint))
        TRY(footprint_shrink(footprint, error));
    // The worker's buffers from an earlier pass are used again, or freed as they are replaced.
    size_t at_hand = memory.free + cuda->resources->residents.bytes;
    for (int i = 0; i < footprint->slots; i++)
        at_hand += cuda->resources->slots[i].memory.bytes;
    return footprint_bytes(footprint) > (double)at_hand ? make_room(cuda, error) : STATUS_OK;
}

// Takes all of the GPU's memory that the pass cannot do without: that of its kernels, its residents
// and one slot.
static enum status take_memory(struct cuda_device *cuda, struct error *error) {
    struct gpu_resources *resources = cuda->resources;
    const struct chunk_layout *layout = &cuda->footprint.layout;
    for (int i = 0; i < cuda->program->launch_count; i++)
        if (load_launch(cuda, i, error) != STATUS_OK)
            return locate_refusal(cuda, i, error);
    // For a single chunk, trying costs less than asking. A GPU that shares the host's memory does
    // not count the page cache as free, so its answer is too low.
    bool allocates = resources->slots[0].memory.bytes < layout->end ||
                     resources->residents.bytes < layout->resident_bytes;
    if (allocates && layout->chunks > 1 && !cuda->gpu->integrated)
        TRY(fit_free_memory(cuda, error));
    TRY(gpu_buffer_reserve(&resources->residents, cuda->ordinal, layout->resident_bytes, error));
    return gpu_resources_open_slot(resources, 0, layout->end, error);
}

// Another process may take memory at any moment, so a lack of it ends the pass only when even the
// smallest footprint meets it.
static enum status take_memory_or_shrink(struct cuda_device *cuda, struct error *error) {
    for (bool is_first = true;; is_first = false) {
        struct error failure = {0};
        if (take_memory(cuda, &failure) == STATUS_OK)
            return STATUS_OK;
        if (failure.cause != CAUSE_GPU_MEMORY)
            return fail_like(error, &failure);
        if (!is_first && !footprint_can_shrink(&cuda->footprint)) {
            struct gpu_memory memory;
            TRY(gpu_memory_measure(cuda->ordinal, &memory, error));
            failure.gpu_room = (int64_t)usable_bytes(memory);
            return fail_like(error, &failure);
        }
        TRY(make_room(cuda, error));
        if (!is_first)
            TRY(footprint_shrink(&cuda->footprint, error));
    }
}

static void tell_of_shrinking(const struct cuda_device *cuda) {
    notices_add(cuda->notices,
                "device %d is short of free memory; it goes on with smaller or fewer chunks",
                device_number(cuda->ordinal));
}

static enum status cuda_begin_pass(struct device *device, const struct chunk_layout *layout,
                                   char *const stored_arrays[], struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    const struct pass_program *program = layout->program;
    cuda->layout = layout;
    cuda->program = program;
    cuda->footprint = footprint_as_planned(&cuda_plan_original(cuda->plan)->passes[program->index]);
    cuda->resources = cuda->resources ? cuda->resources : take_resources(cuda, layout);
    cuda->launches = calloc((size_t)program->launch_count + 1, sizeof *cuda->launches);
    TRY(device_copies_begin_pass(cuda->copies, program, error));
    if (!cuda->resources || !cuda->launches)
        return fail_memory(error);
    TRY(take_memory_or_shrink(cuda, error));
    if (footprint_is_shrunk(&cuda->footprint))
        tell_of_shrinking(cuda);
    return layout->resident_bytes ? upload_residents(cuda, stored_arrays, error) : STATUS_OK;
}

static int64_t cuda_most_rows(const struct device *device) {
    return ((const struct cuda_device *)device)->footprint.layout.chunk_rows;
}

static enum status cuda_open_slot(struct device *device, int index, char **memory,
                                  struct error *error) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    struct error failure = {0}, unpinned = {0};
    *memory = NULL;
    if (index >= cuda->footprint.slots)
        return STATUS_OK;
    // This cannot fail for the first slot, which begin_pass has opened.
    gpu_resources_open_slot(cuda->resources, index, cuda->footprint.layout.end, &failure);
    if (failure.cause == CAUSE_GPU_MEMORY) {
        tell_of_shrinking(cuda);
        return STATUS_OK;
    }
    TRY(fail_like(error, &failure));
    TRY(gpu_resources_pin_slot(cuda->resources, index, cuda->layout->temporaries, &unpinned,
                               error));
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
    const struct chunk_layout *layout = &cuda->footprint.layout;
    // A pass with only empty residents has no block for them, and reads none.
    struct binding binding = {.layout = layout,
                              .spans = spans,
                              .memory = slot->memory.start,
                              .residents = layout->resident_bytes ? cuda->resources->residents.start
                                                                  : slot->memory.start};
    TRY(gpu_buffer_zero(gpu_buffer_part(slot->memory, layout->states, program->state_bytes),
                        slot->stream, error));
    for (int i = 0; i < program->launch_count; i++)
        if (launch_enqueue(&cuda->launches[i], &binding, slot->stream, error) != STATUS_OK)
            return locate_refusal(cuda, i, error);
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (plan_holds_buffer(cuda_plan_original(cuda->plan), program, i))
            TRY(device_copies_add(
                cuda->copies, program, buffer->node, spans[buffer->window],
                gpu_buffer_part(slot->memory, layout->offsets[i], buffer_bytes(buffer, spans)),
                slot->stream, error));
    }
    return record_event(cuda, slot, SLOT_COMPUTED, error);
}

static enum status download(const struct gpu_slot *slot, size_t to, size_t from, size_t bytes,
                            struct error *error) {
    return gpu_buffer_download((char *)slot->host.start + to,
                               gpu_buffer_part(slot->memory, from, bytes), slot->stream, error);
}

static enum status enqueue_downloads(const struct cuda_device *cuda, const struct gpu_slot *slot,
                                     const struct span spans[], bool checkable,
                                     struct error *error) {
    const struct pass_program *program = cuda->program;
    const struct chunk_layout *to = cuda->layout, *from = &cuda->footprint.layout;
    for (int i = 0; i < program->state_count; i++) {
        const struct state *state = &program->states[i];
        TRY(download(slot, to->states + state->offset, from->states + state->offset,
                     accumulator_bytes(&state->accumulator), error));
    }
    for (int i = 0; i < program->buffer_count; i++) {
        size_t bytes = buffer_bytes(&program->buffers[i], spans);
        if (program->buffers[i].role == BUFFER_RESULT &&
            (checkable || !program_buffer_is_only_for_checks(program, i)))
            TRY(download(slot, to->offsets[i], from->offsets[i], bytes, error));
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
    footprint_free(&cuda->footprint);
    for (int i = 0; resources && i < resources->slot_count; i++)
        if (resources->slots[i].stream)
            CUDA(cuda->ordinal, error, cudaStreamSynchronize, resources->slots[i].stream);
    device_copies_end_pass(cuda->copies, cuda->program, error->status != STATUS_OK);
    if (!resources)
        return error->status;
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
        .most_rows = cuda_most_rows,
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
