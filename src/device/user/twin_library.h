// A twin library is the compiled C twin of a user's kernel, loaded into this process. The function
// that it was loaded for owns it.
#ifndef GPUBATCH_DEVICE_USER_TWIN_LIBRARY_H
#define GPUBATCH_DEVICE_USER_TWIN_LIBRARY_H

#include "base/arena.h"
#include "kernels/user/user.h"

// Compiles and loads the twin, and sets `function->twin`. Call twin_library_unload either way,
// before `arena` is freed.
enum status twin_library_load(struct user_function *function, struct arena *arena,
                              struct error *error);
// Unloads the twin, if it was loaded.
void twin_library_unload(struct user_function *function);

#endif
