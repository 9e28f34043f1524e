// The parts of a run's arrays that one GPU has had in one pass, and holds for later ones. They only
// save time: what is not held comes from the host. The GPU's workers share them.
//
// What a pass adds is found from the next pass on, when all its streams have ended. So within a
// pass the answers never change, and no stream waits for another.
#ifndef GPUBATCH_DEVICE_CUDA_COPIES_H
#define GPUBATCH_DEVICE_CUDA_COPIES_H

#include "device/cuda/buffer.h"
#include "plan/plan.h"

struct holdings;

// NULL if memory runs out.
struct holdings *holdings_create(const struct plan *plan, int ordinal);
// Takes NULL too.
void holdings_destroy(struct holdings *holdings);

// The start of a span, as far as it is held in one piece or not held at all.
struct stretch {
    int64_t count;
    struct gpu_buffer held; // empty if it is not held
};

struct stretch holdings_find(struct holdings *holdings, const struct pass *pass,
                             const struct node *node, struct span span);
// How many of the span's elements are held.
int64_t holdings_count(struct holdings *holdings, const struct pass *pass, const struct node *node,
                       struct span span);

// These two need the GPU to be current. The first releases the arrays that are past their last use.
enum status holdings_begin_pass(struct holdings *holdings, const struct pass *pass,
                                struct error *error);
// Enqueues copies from `elements`, in the GPU's memory, of what is not held yet and has room.
enum status holdings_add(struct holdings *holdings, const struct pass *pass,
                         const struct node *node, struct span span, struct gpu_buffer elements,
                         cudaStream_t stream, struct error *error);
// After a failure in `pass`, whose copies may then never have run.
void holdings_distrust(struct holdings *holdings, const struct pass *pass);

#endif
