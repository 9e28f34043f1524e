// Finds the mistakes in a user's CUDA source before a run, on a machine without a GPU too.
// src/device/cuda implements this, or no_cuda.c.
#ifndef GPUBATCH_DEVICE_USER_CHECK_H
#define GPUBATCH_DEVICE_USER_CHECK_H

#include "device/survey.h"
#include "kernels/user/user.h"

// Compiles into the cache: for `gpu`, or if that is NULL for the newest that NVRTC knows, which
// has the most intrinsics. Without NVRTC it does nothing.
enum status check_user_cuda(const struct user_function *function, const struct gpu *gpu,
                            struct error *error);

#endif
