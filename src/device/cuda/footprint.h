// A footprint is what one worker takes of a GPU's memory for a pass. It starts as planned, and
// shrinks where other processes leave too little. That slows only this worker: the plan, the host's
// side of its slots and the other workers stay as they are.
#ifndef GPUBATCH_DEVICE_CUDA_FOOTPRINT_H
#define GPUBATCH_DEVICE_CUDA_FOOTPRINT_H

#include "plan/plan.h"

// A footprint borrows its pass, and owns its arena.
struct footprint {
    struct arena arena;
    const struct pass *pass;
    struct chunk_layout layout; // of a slot on the GPU
    int slots;
};

// Returns the footprint that the plan has chosen.
struct footprint footprint_as_planned(const struct pass *pass);
void footprint_free(struct footprint *footprint);

double footprint_bytes(const struct footprint *footprint);
bool footprint_is_shrunk(const struct footprint *footprint);
// Returns whether the footprint is more than one slot for one row.
bool footprint_can_shrink(const struct footprint *footprint);
// Halves the chunks, or gives up a slot.
enum status footprint_shrink(struct footprint *footprint, struct error *error);

#endif
