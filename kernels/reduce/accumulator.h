// These functions size, merge and finish reduction states (kernels/reduce/exact.h) on the host. The
// caller owns the states' memory.
#ifndef GPUBATCH_KERNELS_REDUCE_ACCUMULATOR_H
#define GPUBATCH_KERNELS_REDUCE_ACCUMULATOR_H

#include <stddef.h>

#include "base/dtype.h"
#include "kernels/reduce/exact.h"
#include "kernels/reduction.h"

enum accumulator_kind {
    ACCUMULATE_SUM,
    ACCUMULATE_SQUARES,
    ACCUMULATE_EXTREME,
    ACCUMULATE_POSITION,
};

// An accumulator describes `cells` states in a row. Flat element i goes to cell i % cells, at index
// i / cells.
struct accumulator {
    enum accumulator_kind kind;
    enum dtype operand; // the elements' type before widening
    bool smallest, skip_nan;
    int64_t cells;
};

// Returns the accumulator that a reduction needs. VAR and STD also need that of the sum.
struct accumulator accumulator_for(enum reduction_kind kind, enum dtype operand, int64_t cells);
bool accumulator_equal(const struct accumulator *a, const struct accumulator *b);

enum wide_type wide_type_of(enum dtype operand);
enum dtype wide_dtype_of(enum dtype operand);
struct sum_layout accumulator_layout(const struct accumulator *accumulator); // one cell's layout
size_t accumulator_bytes(const struct accumulator *accumulator);
// Returns the name of the type that holds a device thread's share, from kernels/reduce/partial.cuh.
struct label accumulator_device_type(const struct accumulator *accumulator);

// Carries the limbs of sums. After this, states are equal if and only if their bytes are.
void accumulator_normalise(const struct accumulator *accumulator, uint64_t *states);
// Merges `states` into `total`, which starts zeroed or normalised. `states` is a chunk's or another
// total.
void accumulator_merge(const struct accumulator *accumulator, uint64_t *total,
                       const uint64_t *states);

// This holds the states of a reduction's cells, with what finishing them needs.
struct reduced {
    enum reduction_kind kind;
    enum dtype operand, result;
    int64_t cells, count, ddof;
    const uint64_t *states; // the states of accumulator_for(kind)
    const uint64_t *sums;   // the states of the plain sum, for VAR and STD
    const uint64_t *counts; // a sum of bools that replaces `count`, or NULL
};

// Writes a result per cell. Returns the first cell whose integer sum does not fit, or -1.
int64_t accumulator_finish(const struct reduced *reduced, void *results);

// Returns one cell's value so far, for a message.
struct label accumulator_describe(const struct accumulator *accumulator, const uint64_t *states,
                                  int64_t cell);

#endif
