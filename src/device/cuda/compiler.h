// NVRTC, loaded on demand so that the program starts on a machine without it.
#ifndef GPUBATCH_DEVICE_CUDA_COMPILER_H
#define GPUBATCH_DEVICE_CUDA_COMPILER_H

#include "base/text.h"

// The others need this to have succeeded. Any thread may call it, and call it again.
enum status compiler_load(struct error *error);
int compiler_version(void);
void compiler_architectures(int *oldest, int *newest);

// A hash of all that decides the result of compiler_compile(), beside the source and the
// architecture.
uint64_t compiler_identity(void);

// Starts zeroed; the caller frees the texts.
struct compiler_output {
    struct text image; // for cuModuleLoadData: machine code, or PTX for a GPU newer than NVRTC
    struct text ptx, log;
    bool rejected; // it failed for a mistake in the source
};

// With `verbose`, fills `ptx` too, and the log has each kernel's registers and spills.
enum status compiler_compile(const char *source, int architecture, bool verbose,
                             struct compiler_output *compiled, struct error *error);

#endif
