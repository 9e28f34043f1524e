// What a GPU takes from a device plan.
#ifndef GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H
#define GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H

#include "device/cuda/copies.h"
#include "device/device_plan.h"
#include "device/images.h"

const struct plan *kernels_plan(const struct device_plan *plan);
// A GPU's, made when it first asks. NULL if memory runs out.
struct holdings *kernels_holdings(struct device_plan *plan, int ordinal);
const struct image *kernel_image(const struct device_plan *plan, const struct pass *pass,
                                 int launch, int architecture);

#endif
