// What a GPU takes from struct gpu_kernels.
#ifndef GPUBATCH_DEVICE_CUDA_KERNELS_H
#define GPUBATCH_DEVICE_CUDA_KERNELS_H

#include "device/gpu.h"

// For cuModuleLoadData. Launches with the same source get the same pointer.
const void *kernel_image(const struct gpu_kernels *kernels, const struct pass *pass, int launch,
                         int architecture);

#endif
