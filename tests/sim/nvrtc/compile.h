// Compiles a CUDA program for the host, into the shared object that stands for its cubin.
#ifndef GPUBATCH_SIM_NVRTC_COMPILE_H
#define GPUBATCH_SIM_NVRTC_COMPILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "program.h"

struct compilation {
    const struct source *sources; // the program, then its headers
    size_t source_count;
    const char *const *options; // NVRTC's; those that define macros are passed on
    size_t option_count;
    int architecture;
};

// Fills the log with the compiler's messages, and on success the cubin. The caller owns both.
bool compile_for_host(const struct compilation *compilation, struct bytes results[RESULT_PARTS]);

// Changes whenever the same source would compile to another object.
unsigned compiler_fingerprint(void);

// Blanks the unused functions of kernels/ in the preprocessed `text`. Returns false if memory runs
// out.
bool prune_unused_functions(char *text);

// Writes the preprocessed `text` (which it changes), then a `struct sim_kernel` for each kernel.
void write_with_kernel_table(FILE *file, char *text);

#endif
