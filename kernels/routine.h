// A routine is an operation with kernels of its own, such as a sort or a user's kernel, which
// therefore does not fuse with its neighbours. This header is all that the planner, the devices and
// the checker know of one. kernels/reduce/rows.c is a short example.
//
// A routine cuts its work into independent rows, and the planner hands it any range of them with
// the inputs that they need. A row's bits must not depend on the range, and a NaN that it computes
// must be canonical. The job's arena owns a routine and its data; its type is a constant.
#ifndef GPUBATCH_KERNELS_ROUTINE_H
#define GPUBATCH_KERNELS_ROUTINE_H

#include "base/dtype.h"
#include "base/error.h"
#include "base/text.h"
#include "kernels/reduce/accumulator.h"
#include "kernels/routine_call.h"

#define MAX_ROUTINE_KERNELS 96
#define MAX_ROUTINE_ARGUMENTS 35

// Says which part of an input a row needs. Row r needs the flat elements from r * step + low up to,
// not including, r * step + high; what lies outside the array is left out. If `whole` is set, every
// row needs all of the input.
struct routine_input {
    bool whole;
    int64_t step, low, high;
};

// A series is one piece of work that is cut into nodes, each of which waits for the one before it.
struct routine_series {
    int position, length; // a routine outside any series has the length 0
};

struct routine {
    const struct routine_type *type;
    enum dtype operand, result;
    int64_t rows;
    int64_t row_elements;   // elements in a row of the result; a fold does not use this
    int64_t efficient_rows; // a chunk has at least this many rows, unless a setting forbids; or 0
    // A fold is a routine that adds every row to these sums, one cell for each element of its
    // result. They are then rounded as `sum` is. For other routines `sums.cells` is 0.
    struct accumulator sums;
    struct routine_series series;
    struct routine_input inputs[MAX_ROUTINE_INPUTS];
    int64_t sizes[ROUTINE_SIZES]; // numbers whose meaning the type chooses; its kernels get a copy
    const void *data;             // anything else that the type needs; only the host can read it
};

// One launch of a kernel on a one-dimensional grid. Unless the type has `bind_arguments`, the
// kernel is declared as `extern "C" __global__ void name(routine_call call)`.
struct routine_kernel {
    const char *name;
    int64_t blocks;
    int threads;      // threads in each block
    int64_t stage[2]; // numbers for this launch alone, which it finds in `call.stage`
};

// One argument of a kernel that does not take a routine_call.
union routine_argument {
    void *pointer;
    long long integer;
    double real;
};

// Says how closely a GPU's output must match the CPU path's.
struct routine_tolerance {
    const char *kernel; // the name that a report of a mismatch gives
    bool inexact;       // if not set, the bits must be equal
    double rtol, atol;  // an inexact element passes if |gpu - cpu| <= atol + rtol * |cpu|
};

// Compiles `source` as a test. Returns whether the compiler rejected it, and fills `log`.
typedef bool routine_trial_compiler(const void *context, const char *source, struct text *log);

struct routine_type {
    const char *name;
    // Returns the scratch memory that `rows` rows need, which must never be less for more rows.
    // A routine that needs none leaves this out.
    size_t (*scratch_bytes)(const struct routine *routine, int64_t rows);
    // Computes the rows on the CPU: on one thread, and without allocating.
    void (*run)(const struct routine *routine, const struct routine_call *call);
    // Appends the source for a GPU: usually a few definitions, and the #include of a .cuh file.
    void (*write_source)(const struct routine *routine, struct text *source);
    // Lists the launches for `rows` rows, which run in order, and returns how many there are.
    int (*list_kernels)(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]);

    // The rest is optional. It serves code that was not written for gpubatch, or is not trusted.

    // If set, a device fills the output with zeros before the routine runs. A fold has no use for
    // it.
    bool needs_zeroed_output;
    // Fills the arguments of launch number `kernel` of `list_kernels`, and returns how many it has.
    int (*bind_arguments)(const struct routine *routine, const struct routine_call *call,
                          int kernel, union routine_argument arguments[MAX_ROUTINE_ARGUMENTS]);
    // Having this says that `run` may crash. The CPU path then guards it, and a crash fails the run
    // instead of ending the process. Appends the words by which that message names the code.
    void (*name_unsafe_code)(const struct routine *routine, struct text *name);
    // Having this makes a check compare the routine's output before any later step reads it.
    struct routine_tolerance (*tolerance)(const struct routine *routine);
    // Turns the `log` of a compiler that rejected the source for a GPU into an error for the user.
    // It may try other sources through `compiler`. Without this, the error is the log itself.
    enum status (*report_rejection)(const struct routine *routine, const char *log,
                                    routine_trial_compiler *compiler, const void *context,
                                    struct error *error);
};

// Returns the size of `rows` rows of output, for a routine that is not a fold.
static inline size_t routine_output_bytes(const struct routine *routine, int64_t rows) {
    return (size_t)(rows * routine->row_elements) * dtypes[routine->result].size;
}

#endif
