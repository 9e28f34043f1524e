// A job's own kernels, and how an expression calls them. All of it lives in the job's arena.
#ifndef GPUBATCH_JOB_LANGUAGE_USER_KERNELS_H
#define GPUBATCH_JOB_LANGUAGE_USER_KERNELS_H

#include "base/hash_table.h"
#include "job/language/call.h"
#include "kernels/user/user.h"

struct user_kernels {
    struct user_kernel *kernels; // in the file's order
    // What the expressions have called, each once, so that equal calls share a node.
    struct user_function **functions;
    struct user_call **calls;
    size_t kernel_count, function_count, call_count;
    struct hash_table kernel_index, function_index, call_index;
};

// NULL if there is none. `kernels` may be NULL in these two.
const struct user_kernel *user_kernel_find(const struct user_kernels *kernels, const char *name);
void user_kernels_offer(const struct user_kernels *kernels, struct suggestion *suggestion);

struct value user_kernel_call(struct builder *builder, struct user_kernels *kernels,
                              const struct user_kernel *kernel, const struct argument *arguments,
                              size_t count);

#endif
