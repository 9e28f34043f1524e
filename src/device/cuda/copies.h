// The parts of a run's arrays that one GPU has had in one pass, and holds for later ones. They only
// save time: what is not held comes from the host. The GPU's workers share them.
//
// What a pass adds is found from the next pass on, when all its streams have ended. So within a
// pass the answers never change, and no stream waits for another.
#ifndef GPUBATCH_DEVICE_CUDA_COPIES_H
#define GPUBATCH_DEVICE_CUDA_COPIES_H

#include "device/cuda/buffer.h"
#include "plan/plan.h"

struct device_copies;

// NULL if memory runs out.
struct device_copies *device_copies_create(const struct plan *plan, int ordinal);
// Takes NULL too.
void device_copies_destroy(struct device_copies *copies);

// The start of a span, as far as it is held in one piece or not held at all.
struct held_stretch {
    int64_t count;
    struct gpu_buffer held; // empty if it is not held
};

struct held_stretch device_copies_find(struct device_copies *copies, const struct pass *pass,
                                       const struct node *node, struct span span);
// How many of the span's elements are held.
int64_t device_copies_count(struct device_copies *copies, const struct pass *pass,
                            const struct node *node, struct span span);

// These two need the GPU to be current. The first releases the arrays that are past their last use.
enum status device_copies_begin_pass(struct device_copies *copies, const struct pass *pass,
                                     struct error *error);
// Enqueues copies from `elements`, in the GPU's memory, of what is not held yet and has room.
enum status device_copies_add(struct device_copies *copies, const struct pass *pass,
                              const struct node *node, struct span span, struct gpu_buffer elements,
                              cudaStream_t stream, struct error *error);
// After a failure in `pass`, whose copies may then never have run.
void device_copies_distrust(struct device_copies *copies, const struct pass *pass);

#endif
