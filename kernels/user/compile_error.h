// These functions tell a user why a compiler rejected a kernel or its twin. Both return
// STATUS_INVALID, unless memory runs out.
//
// A mistake such as a missing brace shows only in the checks that follow the user's text. So after
// a failure the caller compiles that text alone, and the outcome says which function applies.
#ifndef GPUBATCH_KERNELS_USER_COMPILE_ERROR_H
#define GPUBATCH_KERNELS_USER_COMPILE_ERROR_H

#include "kernels/user/user.h"

// Reports that the text does not compile even alone. The message is the `log` of that attempt,
// from its first error on.
enum status user_report_text_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error);
// Reports that the text compiles alone, but does not suit the call. `log` is from the whole source.
enum status user_report_call_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error);

#endif
