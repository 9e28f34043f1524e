// These are the kernels that a job defines in its `kernels` section, and the calls that its
// expressions make to them. All of it lives in the job's arena.
#ifndef GPUBATCH_JOB_LANGUAGE_USER_KERNELS_H
#define GPUBATCH_JOB_LANGUAGE_USER_KERNELS_H

#include "base/hash_table.h"
#include "job/language/call.h"
#include "kernels/user/user.h"

struct user_kernels {
    struct user_kernel *kernels; // in the order of the job file
    // A function is a kernel with the types of its arguments, and a call adds the values of its
    // numbers. Each is kept once, so that equal calls share a node.
    struct user_function **functions;
    struct user_call **calls;
    size_t kernel_count, function_count, call_count;
    struct hash_table kernel_index, function_index, call_index;
};

// Returns the kernel of that name, or NULL. Here and in user_kernels_offer, `kernels` may be NULL.
const struct user_kernel *user_kernel_find(const struct user_kernels *kernels, const char *name);
void user_kernels_offer(const struct user_kernels *kernels, struct suggestion *suggestion);

// Checks the arguments of a call, and returns the array that the kernel will compute.
struct value user_kernel_call(struct builder *builder, struct user_kernels *kernels,
                              const struct user_kernel *kernel, const struct argument *arguments,
                              size_t count);

#endif
