// What one worker uses of a GPU: slots, a block for residents, and modules. Making these takes
// milliseconds, so a kit outlives its pass and serves the next worker of the same GPU, in any run.
// One thread has it at a time. Those that nobody has are released at exit.
#ifndef GPUBATCH_DEVICE_CUDA_RESOURCES_H
#define GPUBATCH_DEVICE_CUDA_RESOURCES_H

#include "device/cuda/buffer.h"
#include "device/images.h"
#include "plan/plan.h"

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
};

// A stream, its events, and a chunk's memory on both sides.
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
    struct module *modules; // the last used first
    struct gpu_resources *next;
};

// With at least `slots` slots, which may be empty. NULL if memory runs out.
struct gpu_resources *gpu_resources_take(int ordinal, int slots);

// Gives a slot fresh memory if it has less than `bytes`. False if it needs none or there is none.
bool gpu_resources_refresh_slot(struct gpu_resources *resources, int index, size_t bytes);

// These three need the kit's GPU to be current, and nothing in flight in what they change.
enum status gpu_resources_open_stream(struct gpu_resources *resources, int slot,
                                      struct error *error);
enum status gpu_resources_open_slot(struct gpu_resources *resources, int index,
                                    const struct chunk_layout *layout, struct error *error);
enum status gpu_resources_load(struct gpu_resources *resources, const struct image *image,
                               CUmodule *handle, struct error *error);

// Its streams must be idle. It keeps its memory if all that nobody uses then fits in `keep`. After
// a failure, in `error` already or in this call, the GPU's unused kits are released with it.
enum status gpu_resources_give_back(struct gpu_resources *resources, struct memory_sizes keep,
                                    struct error *error);
// With those that follow it. No run waits for this, so a failure has nobody to tell.
void gpu_resources_release(struct gpu_resources *resources);
// Releases the unused kits if their memory does not fit in `keep`.
void idle_resources_make_room(struct memory_sizes keep);

#endif
