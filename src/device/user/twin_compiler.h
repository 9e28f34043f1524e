// This module compiles the twin of a user's kernel with the machine's C compiler, which is the
// command in CC, or else cc.
#ifndef GPUBATCH_DEVICE_USER_TWIN_COMPILER_H
#define GPUBATCH_DEVICE_USER_TWIN_COMPILER_H

#include "device/images.h"
#include "kernels/user/user.h"

// Sets `image` to the twin as a shared library, from memory or the cache if it is there. The caller
// passes it to image_put. The user's mistakes are STATUS_INVALID, and a compiler that does not run
// is STATUS_FAILED.
enum status twin_compile(const struct user_function *function, const struct image **image,
                         struct error *error);

#endif
