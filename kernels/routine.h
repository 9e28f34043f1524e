// A routine is an operation with kernels of its own, which therefore does not fuse. It cuts its
// work into independent rows, and the planner hands it any range of them with the inputs they need.
// A row's bits must not depend on the range, and a NaN that it computes must be canonical.
#ifndef GPUBATCH_KERNELS_ROUTINE_H
#define GPUBATCH_KERNELS_ROUTINE_H

#include "base/dtype.h"
#include "base/text.h"
#include "kernels/reduce/accumulator.h"
#include "kernels/routine_call.h"

#define MAX_ROUTINE_KERNELS 96

// Row r needs the input's flat elements from r * step + low up to, not including, r * step + high.
// What lies outside the array is left out. A `whole` input is resident instead.
struct routine_input {
    bool whole;
    int64_t step, low, high;
};

struct routine {
    const struct routine_type *type;
    enum dtype operand, result;
    int64_t rows;
    int64_t row_elements;   // of the result; unused by a fold
    int64_t efficient_rows; // chunks have at least this many, unless a setting forbids; or 0
    // A fold adds every row to these sums, one cell per element of its result, which is then
    // rounded as `sum` is. For other routines `cells` is 0.
    struct accumulator sums;
    struct routine_input inputs[MAX_ROUTINE_INPUTS];
    int64_t sizes[ROUTINE_SIZES]; // their meaning is the type's
    const void *data;             // the type's; host only
};

// A launch of `extern "C" __global__ void name(routine_call call)` on a one-dimensional grid.
struct routine_kernel {
    const char *name;
    int64_t blocks;
    int threads;
    int64_t stage[2];
};

struct routine_type {
    const char *name;
    // Never less for more rows. NULL if the routine needs none.
    size_t (*scratch_bytes)(const struct routine *routine, int64_t rows);
    // The CPU path: on one thread, without allocating.
    void (*run)(const struct routine *routine, const struct routine_call *call);
    // Appends the device source: a few definitions, and the #include of a .cuh file.
    void (*write_source)(const struct routine *routine, struct text *source);
    // Lists the launches for `rows` rows, which run in order, and returns how many.
    int (*list_kernels)(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]);
};

#endif
