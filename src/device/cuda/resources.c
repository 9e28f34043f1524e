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

// Between passes. A sweep over shapes can have other kernels in each of its runs.
#define KEPT_MODULES 64

struct module {
    struct label key;
    CUmodule handle;
    struct module *next;
};

// The kits that nobody has.
static struct {
    pthread_mutex_t lock;
    struct kit *kits; // the last given back first
    bool released_at_exit;
} shelf = {.lock = PTHREAD_MUTEX_INITIALIZER};

enum status kit_open_stream(struct kit *kit, int slot, struct error *error) {
    if (kit->slots[slot].stream)
        return STATUS_OK;
    return CUDA(kit->ordinal, error, cudaStreamCreateWithFlags, &kit->slots[slot].stream,
                cudaStreamNonBlocking);
}

static enum status unpin(const struct kit *kit, struct host_block *block, struct error *error) {
    enum status status =
        block->start ? CUDA(kit->ordinal, error, cudaHostUnregister, block->start) : STATUS_OK;
    free(block->start);
    *block = (struct host_block){0};
    return status;
}

static void drop_fresh(struct slot *slot) {
    free(slot->fresh.start);
    slot->fresh = (struct host_block){0};
}

bool kit_refresh_slot(struct kit *kit, int index, size_t bytes) {
    struct slot *slot = &kit->slots[index];
    if (slot->host.bytes >= bytes || slot->fresh.bytes >= bytes)
        return false;
    drop_fresh(slot);
    void *start = system_allocate_pages(bytes);
    if (!start)
        return false;
    // Pages that the heap has used before may lie on another NUMA node than the GPU's.
    madvise(start, bytes - bytes % (size_t)sysconf(_SC_PAGESIZE), MADV_DONTNEED);
    slot->fresh = (struct host_block){start, bytes};
    return true;
}

static enum status pin(struct kit *kit, int index, size_t bytes, struct error *error) {
    struct slot *slot = &kit->slots[index];
    if (slot->host.bytes >= bytes)
        return STATUS_OK;
    TRY(unpin(kit, &slot->host, error));
    kit_refresh_slot(kit, index, bytes);
    if (!slot->fresh.start)
        return fail_memory(error);
    TRY(CUDA(kit->ordinal, error, cudaHostRegister, slot->fresh.start, slot->fresh.bytes,
             cudaHostRegisterPortable));
    slot->host = slot->fresh;
    slot->fresh = (struct host_block){0};
    return STATUS_OK;
}

enum status kit_open_slot(struct kit *kit, int index, const struct chunk_layout *layout,
                          struct error *error) {
    struct slot *slot = &kit->slots[index];
    TRY(kit_open_stream(kit, index, error));
    // A waiting worker sleeps, which leaves its core to the readers.
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (!slot->marks[mark])
            TRY(CUDA(kit->ordinal, error, cudaEventCreateWithFlags, &slot->marks[mark],
                     mark == FINISHED ? cudaEventBlockingSync : cudaEventDefault));
    TRY(gpu_buffer_reserve(&slot->memory, kit->ordinal, layout->end, error));
    return pin(kit, index, layout->temporaries, error);
}

enum status kit_load(struct kit *kit, const struct image *image, CUmodule *handle,
                     struct error *error) {
    struct module **link = &kit->modules;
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
        if (DRIVER(kit->ordinal, error, cuModuleLoadData, &module->handle, image->code.data)) {
            free(module);
            return error->status;
        }
    }
    module->next = kit->modules;
    kit->modules = module;
    *handle = module->handle;
    return STATUS_OK;
}

// These go on after a failure, to release what they can.
static void unload_modules(struct kit *kit, int kept, struct error *error) {
    struct module **link = &kit->modules;
    for (; *link && kept > 0; kept--)
        link = &(*link)->next;
    while (*link) {
        struct module *module = *link;
        *link = module->next;
        DRIVER(kit->ordinal, error, cuModuleUnload, module->handle);
        free(module);
    }
}

static void release_memory(struct kit *kit, struct error *error) {
    for (int i = 0; i < kit->slot_count; i++) {
        drop_fresh(&kit->slots[i]);
        unpin(kit, &kit->slots[i].host, error);
        gpu_buffer_free(&kit->slots[i].memory, error);
    }
    gpu_buffer_free(&kit->residents, error);
}

void kits_release(struct kit *kit) {
    for (struct kit *next = NULL; kit; kit = next) {
        struct error ignored = {0};
        next = kit->next;
        CUDA(kit->ordinal, &ignored, cudaSetDevice, kit->ordinal);
        release_memory(kit, &ignored);
        for (const struct slot *slot = kit->slots; slot < kit->slots + kit->slot_count; slot++) {
            for (int mark = 0; mark < MARK_COUNT; mark++)
                if (slot->marks[mark])
                    CUDA(kit->ordinal, &ignored, cudaEventDestroy, slot->marks[mark]);
            if (slot->stream)
                CUDA(kit->ordinal, &ignored, cudaStreamDestroy, slot->stream);
        }
        unload_modules(kit, 0, &ignored);
        free(kit->slots);
        free(kit);
    }
}

// A list of up to `most` kits of a GPU, or with NO_ORDINAL of any.
static struct kit *take_off_shelf(int ordinal, int most) {
    struct kit *taken = NULL;
    pthread_mutex_lock(&shelf.lock);
    for (struct kit **link = &shelf.kits; *link && most > 0;) {
        struct kit *kit = *link;
        if (ordinal != NO_ORDINAL && kit->ordinal != ordinal) {
            link = &kit->next;
            continue;
        }
        *link = kit->next;
        kit->next = taken;
        taken = kit;
        most--;
    }
    pthread_mutex_unlock(&shelf.lock);
    return taken;
}

static void clear_shelf(void) {
    kits_release(take_off_shelf(NO_ORDINAL, INT_MAX));
}

struct kit *kit_take(int ordinal, int slots) {
    struct kit *kit = take_off_shelf(ordinal, 1);
    kit = kit ? kit : calloc(1, sizeof *kit);
    if (!kit)
        return NULL;
    kit->ordinal = ordinal;
    size_t capacity = (size_t)kit->slot_count;
    if (!ARRAY_RESERVE(NULL, kit->slots, capacity, (size_t)slots)) {
        kits_release(kit);
        return NULL;
    }
    for (; kit->slot_count < slots; kit->slot_count++)
        kit->slots[kit->slot_count] = (struct slot){0};
    return kit;
}

static bool kits_fit(const struct kit *kit, struct memory_sizes keep) {
    double host = 0, devices[MAX_GPUS] = {0};
    for (; kit; kit = kit->next) {
        double *device = &devices[kit->ordinal];
        *device += plan_in_device_pages(kit->residents.bytes);
        for (int i = 0; i < kit->slot_count; i++) {
            host += (double)kit->slots[i].host.bytes;
            *device += plan_in_device_pages(kit->slots[i].memory.bytes);
        }
        if (host > keep.host || *device > keep.device)
            return false;
    }
    return true;
}

static bool put_on_shelf(struct kit *kit, struct memory_sizes keep) {
    pthread_mutex_lock(&shelf.lock);
    // CUDA has registered its own handler by now, so this one runs while CUDA still works.
    shelf.released_at_exit = shelf.released_at_exit || atexit(clear_shelf) == 0;
    kit->next = shelf.kits;
    bool put = shelf.released_at_exit && kits_fit(kit, keep);
    if (put)
        shelf.kits = kit;
    else
        kit->next = NULL;
    pthread_mutex_unlock(&shelf.lock);
    return put;
}

enum status kit_give_back(struct kit *kit, struct memory_sizes keep, struct error *error) {
    for (int i = 0; i < kit->slot_count; i++)
        drop_fresh(&kit->slots[i]);
    unload_modules(kit, KEPT_MODULES, error);
    if (error->status == STATUS_OK && put_on_shelf(kit, keep))
        return STATUS_OK;
    release_memory(kit, error);
    if (error->status == STATUS_OK && put_on_shelf(kit, (struct memory_sizes){INFINITY, INFINITY}))
        return STATUS_OK;
    kit->next = take_off_shelf(kit->ordinal, INT_MAX);
    kits_release(kit);
    return error->status;
}

void kits_make_room(struct memory_sizes keep) {
    pthread_mutex_lock(&shelf.lock);
    bool fit = kits_fit(shelf.kits, keep);
    pthread_mutex_unlock(&shelf.lock);
    if (!fit)
        clear_shelf();
}
