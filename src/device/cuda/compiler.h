// This module compiles CUDA source with NVRTC. It loads that library on demand, so that the program
// starts on a machine without it, and never unloads it.
#ifndef GPUBATCH_DEVICE_CUDA_COMPILER_H
#define GPUBATCH_DEVICE_CUDA_COMPILER_H

#include "base/text.h"

// Loads NVRTC, which must succeed before any other call here. Any thread may call this, any number
// of times.
enum status compiler_load(struct error *error);
// Returns NVRTC's version, as 1000 * major + 10 * minor.
int compiler_version(void);
// Gives the range of compute capabilities, times ten, for which it can compile our kernels.
void compiler_architectures(int *oldest, int *newest);

// Returns a hash of all that decides the compiled code, beside the source and the architecture.
uint64_t compiler_identity(void);

// The output starts zeroed, and the caller frees its texts even after a failure.
struct compiler_output {
    struct text image; // for cuModuleLoadData: machine code, or PTX for a GPU newer than NVRTC
    struct text ptx, log;
    bool rejected; // compiling failed because of a mistake in the source
};

// Compiles `source` for one architecture, which must not be below the oldest. With `verbose`, it
// fills `ptx` too, and the log gives each kernel's registers and spills.
enum status compiler_compile(const char *source, int architecture, bool verbose,
                             struct compiler_output *compiled, struct error *error);

// In a verbose log, this and a kernel's name start the assembler's report on that kernel.
#define COMPILER_REPORT_ENTRY "Compiling entry function '"
// Returns the number that stands before the first `unit` in such a report, or -1.
long compiler_reported(const char *report, const char *unit);

#endif
