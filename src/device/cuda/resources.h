// A set of GPU resources is what one worker uses of a GPU: slots, a buffer for resident arrays, and
// loaded modules. Making these takes milliseconds, so a set outlives its pass and serves the next
// worker of the same GPU, in any run.
//
// One thread at a time owns a set, from taking it to giving it back. In between it is idle, and
// this module owns it. Idle sets are released at exit.
#ifndef GPUBATCH_DEVICE_CUDA_RESOURCES_H
#define GPUBATCH_DEVICE_CUDA_RESOURCES_H

#include "device/cuda/buffer.h"
#include "device/images.h"
#include "plan/plan.h"

// The points in a chunk's progress at which its stream records an event.
enum slot_event {
    SLOT_STARTED,
    SLOT_UPLOADED,
    SLOT_COMPUTED,
    SLOT_FINISHED,
    SLOT_EVENT_COUNT,
};

struct host_block {
    void *start;
    size_t bytes;
    bool pinned;
};

// A slot has a stream, its events, and one chunk's memory on the GPU and on the host.
struct gpu_slot {
    cudaStream_t stream;
    cudaEvent_t events[SLOT_EVENT_COUNT];
    struct gpu_buffer memory;
    struct host_block host;
    struct host_block fresh; // host memory that is not pinned yet, and will replace `host`
};

struct gpu_resources {
    int ordinal;
    struct gpu_slot *slots;
    int slot_count;
    struct gpu_buffer residents;
    struct module *modules; // a list, with the most recently used first
    struct gpu_resources *next;
};

// Returns an idle set of this GPU, or a new one, with at least `slots` slots. Those may have no
// memory yet. Returns NULL if memory runs out.
struct gpu_resources *gpu_resources_take(int ordinal, int slots);

// Gives a slot fresh host memory if it has less than `bytes`, without calling CUDA. Returns false
// if it needs none, or if memory runs out.
bool gpu_resources_refresh_slot(struct gpu_resources *resources, int index, size_t bytes);

// The next four calls need the set's GPU to be the thread's current one, and no work in flight in
// what they change.
//
// Gives the slot its stream, its events and `bytes` of the GPU's memory, unless it has them.
enum status gpu_resources_open_slot(struct gpu_resources *resources, int index, size_t bytes,
                                    struct error *error);
// Gives an open slot `bytes` of pinned host memory, unless it has them. Memory that cannot be
// pinned serves all the same: that is no failure, and `unpinned` gets the reason.
enum status gpu_resources_pin_slot(struct gpu_resources *resources, int index, size_t bytes,
                                   struct error *unpinned, struct error *error);
// Frees the set's buffers on the GPU, and releases that GPU's idle sets.
enum status gpu_resources_make_room(struct gpu_resources *resources, struct error *error);
// Sets `handle` to the image's module, and loads that unless the set has it.
enum status gpu_resources_load(struct gpu_resources *resources, const struct image *image,
                               CUmodule *handle, struct error *error);

// Makes the set idle. Its streams must have no work. It keeps its memory if all idle sets together
// then fit in `keep`. After a failure, whether already in `error` or in this call, it is released
// instead, and so are the GPU's other idle sets.
enum status gpu_resources_give_back(struct gpu_resources *resources, struct memory_sizes keep,
                                    struct error *error);
// Frees the set, and those that follow it in its list. Errors are ignored: no run depends on this.
void gpu_resources_release(struct gpu_resources *resources);
// Releases all idle sets if their memory does not fit in `keep`.
void idle_resources_make_room(struct memory_sizes keep);

#endif
