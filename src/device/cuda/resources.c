#include "device/cuda/resources.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/system.h"
#include "device/survey.h"

// A set keeps at most this many modules between passes. Without a limit they would pile up, since a
// sweep over shapes can have other kernels in each run.
#define KEPT_MODULES 64

struct module {
    struct label key;
    CUmodule handle;
    struct module *next;
};

// These are the sets that no worker has at present.
static struct {
    pthread_mutex_t lock;
    struct gpu_resources *first; // a list, with the most recently given back first
    bool released_at_exit;
} idle_resources = {.lock = PTHREAD_MUTEX_INITIALIZER};

static enum status open_stream(struct gpu_resources *resources, int slot, struct error *error) {
    if (resources->slots[slot].stream)
        return STATUS_OK;
    return CUDA(resources->ordinal, error, cudaStreamCreateWithFlags,
                &resources->slots[slot].stream, cudaStreamNonBlocking);
}

static enum status unpin(const struct gpu_resources *resources, struct host_block *block,
                         struct error *error) {
    enum status status = block->pinned
                             ? CUDA(resources->ordinal, error, cudaHostUnregister, block->start)
                             : STATUS_OK;
    free(block->start);
    *block = (struct host_block){0};
    return status;
}

static void drop_fresh(struct gpu_slot *slot) {
    free(slot->fresh.start);
    slot->fresh = (struct host_block){0};
}

bool gpu_resources_refresh_slot(struct gpu_resources *resources, int index, size_t bytes) {
    struct gpu_slot *slot = &resources->slots[index];
    if (slot->host.bytes >= bytes || slot->fresh.bytes >= bytes)
        return false;
    drop_fresh(slot);
    void *start = system_allocate_pages(bytes);
    if (!start)
        return false;
    // Pages that the heap has used before may lie on another NUMA node than the GPU's.
    madvise(start, bytes - bytes % (size_t)sysconf(_SC_PAGESIZE), MADV_DONTNEED);
    slot->fresh = (struct host_block){.start = start, .bytes = bytes};
    return true;
}

enum status gpu_resources_pin_slot(struct gpu_resources *resources, int index, size_t bytes,
                                   struct error *unpinned, struct error *error) {
    struct gpu_slot *slot = &resources->slots[index];
    if (slot->host.bytes >= bytes)
        return STATUS_OK;
    TRY(unpin(resources, &slot->host, error));
    gpu_resources_refresh_slot(resources, index, bytes);
    if (!slot->fresh.start)
        return fail_memory(error);
    slot->host = slot->fresh;
    slot->fresh = (struct host_block){0};
    struct error refusal = {0};
    slot->host.pinned = CUDA(NO_ORDINAL, &refusal, cudaHostRegister, slot->host.start,
                             slot->host.bytes, cudaHostRegisterPortable) == STATUS_OK;
    if (slot->host.pinned)
        return STATUS_OK;
    // The host is at fault only if the GPU still answers.
    TRY(CUDA(resources->ordinal, error, cudaStreamSynchronize, slot->stream));
    *unpinned = refusal;
    return STATUS_OK;
}

enum status gpu_resources_open_slot(struct gpu_resources *resources, int index, size_t bytes,
                                    struct error *error) {
    struct gpu_slot *slot = &resources->slots[index];
    TRY(open_stream(resources, index, error));
    // The last event is a blocking one, so a worker that waits for it leaves its core to the
    // readers.
    for (int event = 0; event < SLOT_EVENT_COUNT; event++)
        if (!slot->events[event])
            TRY(CUDA(resources->ordinal, error, cudaEventCreateWithFlags, &slot->events[event],
                     event == SLOT_FINISHED ? cudaEventBlockingSync : cudaEventDefault));
    return gpu_buffer_reserve(&slot->memory, resources->ordinal, bytes, error);
}

enum status gpu_resources_load(struct gpu_resources *resources, const struct image *image,
                               CUmodule *handle, struct error *error) {
    struct module **link = &resources->modules;
    while (*link && strcmp((*link)->key.text, image->key.text) != 0)
        link = &(*link)->next;
    struct module *module = *link;
    if (module) {
        *link = module->next;
    } else {
        module = malloc(sizeof *module);
        if (!module)
            return fail_memory(error);
        module->key = image->key;
        if (DRIVER(resources->ordinal, error, cuModuleLoadData, &module->handle,
                   image->code.data)) {
            free(module);
            return error->status;
        }
    }
    module->next = resources->modules;
    resources->modules = module;
    *handle = module->handle;
    return STATUS_OK;
}

// Unloads all but the `kept` most recently used modules. Like release_memory, it goes on after a
// failure, to release what it can.
static void unload_modules(struct gpu_resources *resources, int kept, struct error *error) {
    struct module **link = &resources->modules;
    for (; *link && kept > 0; kept--)
        link = &(*link)->next;
    while (*link) {
        struct module *module = *link;
        *link = module->next;
        DRIVER(resources->ordinal, error, cuModuleUnload, module->handle);
        free(module);
    }
}

static void release_memory(struct gpu_resources *resources, struct error *error) {
    for (int i = 0; i < resources->slot_count; i++) {
        drop_fresh(&resources->slots[i]);
        unpin(resources, &resources->slots[i].host, error);
        gpu_buffer_free(&resources->slots[i].memory, error);
    }
    gpu_buffer_free(&resources->residents, error);
}

void gpu_resources_release(struct gpu_resources *resources) {
    for (struct gpu_resources *next = NULL; resources; resources = next) {
        struct error ignored = {0};
        next = resources->next;
        CUDA(resources->ordinal, &ignored, cudaSetDevice, resources->ordinal);
        release_memory(resources, &ignored);
        for (const struct gpu_slot *slot = resources->slots;
             slot < resources->slots + resources->slot_count; slot++) {
            for (int event = 0; event < SLOT_EVENT_COUNT; event++)
                if (slot->events[event])
                    CUDA(resources->ordinal, &ignored, cudaEventDestroy, slot->events[event]);
            if (slot->stream)
                CUDA(resources->ordinal, &ignored, cudaStreamDestroy, slot->stream);
        }
        unload_modules(resources, 0, &ignored);
        free(resources->slots);
        free(resources);
    }
}

// Takes up to `most` idle sets of a GPU, or of any GPU for NO_ORDINAL, and returns them as a list.
static struct gpu_resources *take_idle(int ordinal, int most) {
    struct gpu_resources *taken = NULL;
    pthread_mutex_lock(&idle_resources.lock);
    for (struct gpu_resources **link = &idle_resources.first; *link && most > 0;) {
        struct gpu_resources *resources = *link;
        if (ordinal != NO_ORDINAL && resources->ordinal != ordinal) {
            link = &resources->next;
            continue;
        }
        *link = resources->next;
        resources->next = taken;
        taken = resources;
        most--;
    }
    pthread_mutex_unlock(&idle_resources.lock);
    return taken;
}

static void release_idle(void) {
    gpu_resources_release(take_idle(NO_ORDINAL, INT_MAX));
}

enum status gpu_resources_make_room(struct gpu_resources *resources, struct error *error) {
    gpu_resources_release(take_idle(resources->ordinal, INT_MAX));
    for (int i = 0; i < resources->slot_count; i++)
        gpu_buffer_free(&resources->slots[i].memory, error);
    gpu_buffer_free(&resources->residents, error);
    return error->status;
}

struct gpu_resources *gpu_resources_take(int ordinal, int slots) {
    struct gpu_resources *resources = take_idle(ordinal, 1);
    resources = resources ? resources : calloc(1, sizeof *resources);
    if (!resources)
        return NULL;
    resources->ordinal = ordinal;
    size_t capacity = (size_t)resources->slot_count;
    if (!ARRAY_RESERVE(NULL, resources->slots, capacity, (size_t)slots)) {
        gpu_resources_release(resources);
        return NULL;
    }
    for (; resources->slot_count < slots; resources->slot_count++)
        resources->slots[resources->slot_count] = (struct gpu_slot){0};
    return resources;
}

static bool resources_fit(const struct gpu_resources *resources, struct memory_sizes keep) {
    double host = 0, devices[MAX_GPUS] = {0};
    for (; resources; resources = resources->next) {
        double *device = &devices[resources->ordinal];
        *device += plan_in_device_pages(resources->residents.bytes);
        for (int i = 0; i < resources->slot_count; i++) {
            host += (double)resources->slots[i].host.bytes;
            *device += plan_in_device_pages(resources->slots[i].memory.bytes);
        }
        if (host > keep.host || *device > keep.device)
            return false;
    }
    return true;
}

// Adds the set to the idle ones if they then fit in `keep`, and returns whether it did.
static bool make_idle(struct gpu_resources *resources, struct memory_sizes keep) {
    pthread_mutex_lock(&idle_resources.lock);
    // CUDA has registered its own handler by now, so this one runs while CUDA still works.
    idle_resources.released_at_exit = idle_resources.released_at_exit || atexit(release_idle) == 0;
    resources->next = idle_resources.first;
    bool put = idle_resources.released_at_exit && resources_fit(resources, keep);
    if (put)
        idle_resources.first = resources;
    else
        resources->next = NULL;
    pthread_mutex_unlock(&idle_resources.lock);
    return put;
}

enum status gpu_resources_give_back(struct gpu_resources *resources, struct memory_sizes keep,
                                    struct error *error) {
    for (int i = 0; i < resources->slot_count; i++)
        drop_fresh(&resources->slots[i]);
    unload_modules(resources, KEPT_MODULES, error);
    if (error->status == STATUS_OK && make_idle(resources, keep))
        return STATUS_OK;
    release_memory(resources, error);
    if (error->status == STATUS_OK &&
        make_idle(resources, (struct memory_sizes){INFINITY, INFINITY}))
        return STATUS_OK;
    resources->next = take_idle(resources->ordinal, INT_MAX);
    gpu_resources_release(resources);
    return error->status;
}

void idle_resources_make_room(struct memory_sizes keep) {
    pthread_mutex_lock(&idle_resources.lock);
    bool fit = resources_fit(idle_resources.first, keep);
    pthread_mutex_unlock(&idle_resources.lock);
    if (!fit)
        release_idle();
}
