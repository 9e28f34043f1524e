// A device runs the chunks of a pass. It is one GPU as one worker uses it, or the CPU path on one
// thread. Each chunk in flight occupies a slot: a numbered block of memory that the device owns.
//
// The rest of the program reaches devices only through this header and its companions: survey.h
// finds the GPUs, device_plan.h compiles a plan's kernels, routines.h prepares users' kernels,
// and trace.h marks time for a profiler.
#ifndef GPUBATCH_DEVICE_DEVICE_H
#define GPUBATCH_DEVICE_DEVICE_H

#include <stdatomic.h>

#include "base/notices.h"
#include "device/device_plan.h"
#include "device/survey.h"

// Seconds spent in each stage. A GPU's slots overlap, so the sum may exceed the time that passed.
struct device_times {
    double upload, compute, download;
};

struct device {
    const struct device_type *type;
};

// What a device can do, in the order of use. One thread makes all the calls from `reserve_slots`
// to `end_pass`, except where a comment allows others. The next pass may have another thread.
struct device_type {
    // Allocates the host memory of the first `slots` slots ahead of time, where that pays. Returns
    // how many slots then need `fault_in`. Both calls are optional, and never wait for a GPU.
    int (*reserve_slots)(struct device *device, const struct chunk_layout *layout, int slots);
    // Touches each page of a reserved slot. Any thread may call this until `begin_pass`.
    void (*fault_in)(struct device *device, int slot);
    // Binds the calling thread to the device. For a GPU, the first call starts its context.
    enum status (*attach)(struct device *device, struct error *error);
    // Loads the pass's kernels and resident arrays. `stored_arrays` has the elements of whole
    // arrays by node id, and must outlive the pass.
    enum status (*begin_pass)(struct device *device, const struct chunk_layout *layout,
                              char *const stored_arrays[], struct error *error);
    // Returns the most rows that a chunk of this pass may have. That is fewer than the layout's on
    // a GPU that is short of memory.
    int64_t (*most_rows)(const struct device *device);
    // Sets `memory` to the host's side of a slot, laid out as the pass says, up to the temporaries.
    // The caller fills the inputs before `submit`, and finds the states and results after `wait`.
    // Slots are opened in order. Any but the first may get NULL, if the device has no room for
    // more.
    enum status (*open_slot)(struct device *device, int slot, char **memory, struct error *error);
    // Returns whether the device kept these elements from an earlier pass, so that the caller need
    // not read them into a slot. Any thread may ask during a pass.
    bool (*holds)(const struct device *device, const struct node *node, struct span span);
    // Starts the chunk that is in a slot. Only a `checkable` chunk is sure to hand back the results
    // that nothing but a check reads.
    enum status (*submit)(struct device *device, int slot, const struct span spans[],
                          bool checkable, struct error *error);
    // Waits for the slot's chunk, and adds its times to `times`.
    enum status (*wait)(struct device *device, int slot, struct device_times *times,
                        struct error *error);
    // Waits for work in flight and gives up the slots. It must follow every `begin_pass`, even one
    // that failed.
    enum status (*end_pass)(struct device *device, struct error *error);
    void (*destroy)(struct device *device);
};

// Inspects, and may change, the output of a launch before any later launch reads it. A failure
// ends `submit`.
typedef enum status device_review(void *context, const struct launch *launch, struct error *error);

// Says which device to create. All that it points to must outlive the device.
struct device_setup {
    const struct gpu *gpu; // NULL asks for the CPU path, which has one slot
    // A GPU takes its kernels from here. All must be built before its first `begin_pass`.
    struct device_plan *plan;
    const struct notices *notices; // where a GPU tells of its fall-backs
    // The CPU path computes within `submit`. Once this flag is set, it returns early and its
    // results mean nothing.
    const atomic_bool *abandon;
    // If set, the CPU path calls this after each launch of a routine whose type has a `tolerance`.
    device_review *review;
    void *review_context;
};

// Returns a device, which the caller destroys, or NULL if memory runs out.
struct device *device_create(const struct device_setup *setup);

#endif
