// These functions compare what a device and the CPU path made of one chunk, byte for byte. A
// difference is STATUS_MISMATCH, and its message names the device, the step, the element and both
// values.
#ifndef GPUBATCH_RUN_CHECK_COMPARE_H
#define GPUBATCH_RUN_CHECK_COMPARE_H

#include "plan/chunk_layout.h"

// This is what one side handed back for a chunk, or for a part of one.
struct chunk_results {
    const struct chunk_layout *layout;
    struct span *spans;
    char *memory; // the chunk's block, from its states on
};

struct comparison {
    const char *device; // its name, for messages
    struct chunk_results theirs;
    struct chunk_results ours; // the CPU path's; for arrays it may cover only a part of `theirs`
};

// Compares the results that the pass's sinks take.
enum status compare_arrays(const struct comparison *comparison, struct error *error);
// Compares the states, after bringing both sides' into their canonical form.
enum status compare_states(const struct comparison *comparison, struct error *error);
// Compares the output of a routine that has a `tolerance`. If that is inexact and met, `ours` then
// takes the device's values, so that the later steps can still be compared exactly.
enum status compare_routine_output(const struct comparison *comparison, const struct launch *launch,
                                   struct error *error);

#endif
