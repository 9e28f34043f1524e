#include "run/watched_device.h"

#include <stdlib.h>
#include <string.h>

struct watched {
    struct device device;
    struct device *gpu;
    struct watchdog *watchdog;
    struct failure *failure;
    int entry;
    const char *uuid;
};

static struct device *enter(struct device *device) {
    const struct watched *watched = (struct watched *)device;
    watchdog_note_call(watched->watchdog, watched->entry);
    return watched->gpu;
}

static enum status leave(struct device *device, enum status status, struct error *error) {
    const struct watched *watched = (struct watched *)device;
    watchdog_note_call(watched->watchdog, watched->entry);
    if (status != STATUS_OK && error_is_of_gpu(error)) {
        memcpy(error->gpu_uuid, watched->uuid, sizeof error->gpu_uuid);
        failure_report(watched->failure, error);
    }
    return status;
}

// These four never wait for the GPU, and other threads call two of them, so they are not timed.
static int watched_reserve_slots(struct device *device, const struct chunk_layout *layout,
                                 int slots) {
    struct device *gpu = ((struct watched *)device)->gpu;
    return gpu->type->reserve_slots(gpu, layout, slots);
}

static void watched_fault_in(struct device *device, int slot) {
    struct device *gpu = ((struct watched *)device)->gpu;
    gpu->type->fault_in(gpu, slot);
}

static int64_t watched_most_rows(const struct device *device) {
    const struct device *gpu = ((const struct watched *)device)->gpu;
    return gpu->type->most_rows(gpu);
}

static bool watched_holds(const struct device *device, const struct node *node, struct span span) {
    const struct device *gpu = ((const struct watched *)device)->gpu;
    return gpu->type->holds(gpu, node, span);
}

static enum status watched_attach(struct device *device, struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->attach(gpu, error), error);
}

static enum status watched_begin_pass(struct device *device, const struct chunk_layout *layout,
                                      char *const stored_arrays[], struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->begin_pass(gpu, layout, stored_arrays, error), error);
}

static enum status watched_open_slot(struct device *device, int slot, char **memory,
                                     struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->open_slot(gpu, slot, memory, error), error);
}

static enum status watched_submit(struct device *device, int slot, const struct span spans[],
                                  bool checkable, struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->submit(gpu, slot, spans, checkable, error), error);
}

static enum status watched_wait(struct device *device, int slot, struct device_times *times,
                                struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->wait(gpu, slot, times, error), error);
}

static enum status watched_end_pass(struct device *device, struct error *error) {
    struct device *gpu = enter(device);
    return leave(device, gpu->type->end_pass(gpu, error), error);
}

static void watched_destroy(struct device *device) {
    struct device *gpu = enter(device);
    gpu->type->destroy(gpu);
    leave(device, STATUS_OK, NULL);
    free(device);
}

struct device *watched_device_create(struct device *gpu, int entry, const struct run_context *run) {
    static const struct device_type type = {
        .reserve_slots = watched_reserve_slots,
        .fault_in = watched_fault_in,
        .attach = watched_attach,
        .begin_pass = watched_begin_pass,
        .most_rows = watched_most_rows,
        .open_slot = watched_open_slot,
        .holds = watched_holds,
        .submit = watched_submit,
        .wait = watched_wait,
        .end_pass = watched_end_pass,
        .destroy = watched_destroy,
    };
    struct watched *watched = gpu ? malloc(sizeof *watched) : NULL;
    if (!watched) {
        if (gpu)
            gpu->type->destroy(gpu);
        return NULL;
    }
    *watched = (struct watched){.device = {&type},
                                .gpu = gpu,
                                .watchdog = run->watchdog,
                                .failure = run->failure,
                                .entry = entry,
                                .uuid = run->machine->entries[entry].gpu->uuid};
    return &watched->device;
}
