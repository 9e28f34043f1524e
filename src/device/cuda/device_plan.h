// What a GPU takes from a device plan.
#ifndef GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H
#define GPUBATCH_DEVICE_CUDA_DEVICE_PLAN_H

#include "device/cuda/copies.h"
#include "device/device_plan.h"
#include "device/images.h"

const struct plan *cuda_plan_original(const struct device_plan *plan);
// A GPU's, made when it first asks. NULL if memory runs out.
struct device_copies *cuda_plan_copies(struct device_plan *plan, int ordinal);
const struct image *cuda_plan_image(const struct device_plan *plan, const struct pass *pass,
                                    int launch, int architecture);

#endif
