// These functions give a CUDA device what it needs from the device plan. The device plan owns all
// that they return.
#ifndef GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H
#define GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H

#include "device/cuda/copies.h"
#include "device/device_plan.h"
#include "device/images.h"

// Returns the plan from which the device plan was made.
const struct plan *cuda_plan_original(const struct device_plan *plan);
// Returns a GPU's copies of arrays, and creates the set at the first call. Returns NULL if memory
// runs out.
struct device_copies *cuda_plan_copies(struct device_plan *plan, int ordinal);
// Returns the compiled code of one of the pass's launches, which must have been built.
const struct image *cuda_plan_image(const struct device_plan *plan,
                                    const struct pass_program *program, int launch,
                                    int architecture);

#endif
