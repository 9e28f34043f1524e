// Compiles the twin of a user's kernel with the machine's C compiler: CC, or else cc.
#ifndef GPUBATCH_DEVICE_TWIN_COMPILER_H
#define GPUBATCH_DEVICE_TWIN_COMPILER_H

#include "kernels/user/user.h"

// Fills `image`, which starts empty, with a shared library: from the cache if it is there. The
// user's mistakes are STATUS_INVALID, and a compiler that does not run is STATUS_FAILED.
enum status twin_compile(const struct user_function *function, struct text *image,
                         struct error *error);

#endif
