// These functions write the source that is compiled for a user's function: the user's own text,
// followed by checks of its name and signature. The caller owns the texts.
#ifndef GPUBATCH_KERNELS_USER_SOURCE_H
#define GPUBATCH_KERNELS_USER_SOURCE_H

#include "kernels/user/user.h"

// A twin's library exports `void USER_TWIN_ENTRY(const union routine_argument *)`.
#define USER_TWIN_ENTRY "gpubatch_twin"

// #line gives each check one of these file names, so a compiler's log says which of them failed.
#define USER_CHECK_NAME "<gpubatch: name>"
#define USER_CHECK_SIGNATURE "<gpubatch: signature>"
#define USER_CHECK_LINKAGE "<gpubatch: linkage>"

// Appends the whole source for one side.
void user_write_source(const struct user_function *function, enum user_side side,
                       struct text *source);
// Appends the declaration that the function's calls need, for messages.
void user_write_declaration(const struct user_function *function, enum user_side side,
                            struct text *declaration);

#endif
