// Tells a user why a compiler refused a kernel or its twin. Both functions give STATUS_INVALID.
//
// A mistake such as a missing brace shows only in the checks that follow the user's text. So after
// a failure the caller compiles that text alone, and the outcome says which of these applies.
#ifndef GPUBATCH_KERNELS_USER_COMPILE_ERROR_H
#define GPUBATCH_KERNELS_USER_COMPILE_ERROR_H

#include "kernels/user/user.h"

// The text alone does not compile. The message is its log, from the first error on.
enum status user_report_text_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error);
// It does, so the call does not suit it. `log` is that of the whole source.
enum status user_report_call_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error);

#endif
