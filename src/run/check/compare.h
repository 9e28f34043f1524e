// Compares what a device and the CPU path made of one chunk, byte for byte. A difference is
// STATUS_MISMATCH, and names the device, the step, the element and both values.
#ifndef GPUBATCH_RUN_CHECK_COMPARE_H
#define GPUBATCH_RUN_CHECK_COMPARE_H

#include "plan/plan.h"

// What one side handed back for a chunk or a part of it: its memory from the states on.
struct chunk_results {
    const struct pass *pass;
    struct span *spans;
    char *memory;
};

// `ours` is the CPU path's, and for arrays may be a part of `theirs`.
struct comparison {
    const char *device;
    struct chunk_results theirs, ours;
};

enum status compare_arrays(const struct comparison *comparison, struct error *error);
// Normalises both sides' states.
enum status compare_states(const struct comparison *comparison, struct error *error);
// Compares the output of a routine that has a `tolerance`. If that is inexact and met, `ours` then
// takes the device's values, so that the later steps can still be compared exactly.
enum status compare_routine_output(const struct comparison *comparison, const struct launch *launch,
                                   struct error *error);

#endif
