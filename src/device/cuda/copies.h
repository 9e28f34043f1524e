// Device copies are the parts of a run's arrays that one GPU had in one pass, and holds for later
// passes. They only save time: what is not held comes from the host. The device plan owns one set
// for each GPU, and that GPU's workers share it.
//
// What a pass adds is found from the next pass on, when all its streams have ended. So within a
// pass the answers never change, and no stream waits for another.
#ifndef GPUBATCH_DEVICE_CUDA_COPIES_H
#define GPUBATCH_DEVICE_CUDA_COPIES_H

#include "device/cuda/buffer.h"
#include "plan/plan.h"

struct device_copies;

// Returns an empty set for one GPU, or NULL if memory runs out.
struct device_copies *device_copies_create(const struct plan *plan, int ordinal);
// Frees the set and its memory on the GPU. Does nothing for NULL.
void device_copies_destroy(struct device_copies *copies);

// A stretch is the start of a span, as far as it is either held in one piece or not held at all.
struct held_stretch {
    int64_t count;
    struct gpu_buffer held; // the elements on the GPU; empty if they are not held
};

// Returns the first stretch of the span, as the passes before `program`'s pass left it.
struct held_stretch device_copies_find(struct device_copies *copies,
                                       const struct pass_program *program, const struct node *node,
                                       struct span span);
// Returns how many of the span's elements the passes before `program`'s pass left on the GPU.
int64_t device_copies_count(struct device_copies *copies, const struct pass_program *program,
                            const struct node *node, struct span span);

// Counts a worker in, even if it fails, and frees the arrays that are past their last use. The GPU
// must be the thread's current one.
enum status device_copies_begin_pass(struct device_copies *copies,
                                     const struct pass_program *program, struct error *error);
// Frees all copies to make room, unless another worker is in the pass. The caller must have begun
// the pass, and not yet have asked what is held.
enum status device_copies_evict(struct device_copies *copies, struct error *error);
// Keeps what is not yet held of the span, as far as there is room, by copying it from `elements` on
// `stream`. The GPU must be the thread's current one.
enum status device_copies_add(struct device_copies *copies, const struct pass_program *program,
                              const struct node *node, struct span span, struct gpu_buffer elements,
                              cudaStream_t stream, struct error *error);
// Counts a worker out, once its streams have ended. If it `failed`, its copying may never have run,
// so what this pass and later passes add is hidden.
void device_copies_end_pass(struct device_copies *copies, const struct pass_program *program,
                            bool failed);

#endif
