// These routines find order statistics, from which the graph makes quantiles. An array (outer,
// reduced, inner) has outer * inner lanes of `reduced` elements. Each target is an int64 rank below
// `reduced`, the same in all lanes. The result has, for each lane and target, the element of that
// rank; a lane with a NaN has only NaN.
//
// The files of this folder:
//   order.h        the routines of quantiles
//     select.*     selection within rows that fit a chunk
//     digits.*     radix selection over longer lanes; digit.h has the steps of one digit
//     keys.h       elements as unsigned keys
//     find.cuh     a thread block's search of a histogram
//   tally.*        histogram and bincount; bins.h and edges.cuh find bins and make edges
//   columns.*      a transposition that streams; strands.h finds its inputs
//   fold.*         what the folds share on the host; cells.h on both sides, cache.cuh on the device
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_ORDER_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_ORDER_H

#include "base/shape.h"
#include "kernels/distributions/keys.h"
#include "kernels/routine.h"

struct order {
    enum dtype dtype;
    int64_t outer, reduced, inner, targets;
};

// Returns the routine for lanes that fit a chunk; `inner` must be 1. The inputs are the array and
// the ranks.
struct routine order_select_in_rows_routine(struct order order);

// Longer lanes are read once for each digit of the keys, from the top: a fold counts the digit's
// values among the elements that have a target's higher digits, and a second routine picks the
// value that holds the target. It leaves a trail for the next digit
// (kernels/distributions/digit.h).
struct digit {
    int shift, bits;
};

// Returns the fold that counts a digit's values. Its inputs are the array, of this shape, and the
// trail unless the digit is the first.
struct routine order_count_digit_routine(struct order order, struct digit digit,
                                         const struct shape *shape);
// Returns the routine that picks a digit's value. Its inputs are the counts, the ranks, and the
// trail unless the digit is the first. It gives the next trail or, after the last digit, the
// result.
struct routine order_pick_digit_routine(struct order order, struct digit digit);

// Returns the rule that makes keys of the routine's operand.
struct key_rule order_key_rule(const struct routine *routine);
// Defines the routine's key rule as RULE in the device source.
void order_write_key_rule(const struct routine *routine, struct text *source);

#endif
