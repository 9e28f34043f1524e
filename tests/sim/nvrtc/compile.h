// Compiles a CUDA program for the host, into the shared object that stands for its cubin.
#ifndef GPUBATCH_SIM_NVRTC_COMPILE_H
#define GPUBATCH_SIM_NVRTC_COMPILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct source {
    char *name, *text;
};

// Owns `data`, which has a NUL after its `size` bytes.
struct bytes {
    char *data;
    size_t size;
};

struct compilation {
    const struct source *sources; // the program, then its headers
    size_t source_count;
    const char *const *options; // NVRTC's; those that define macros are passed on
    size_t option_count;
    int architecture;
};

// Fills `log` with the compiler's messages, and on success `object`.
bool compile_for_host(const struct compilation *compilation, struct bytes *object,
                      struct bytes *log);

// Changes whenever the same source would compile to another object.
unsigned compiler_fingerprint(void);

// Writes the preprocessed `text` (which it changes), then a `struct sim_kernel` for each kernel.
void write_with_kernel_table(FILE *file, char *text);

#endif
