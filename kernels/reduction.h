// This header lists the reductions that the back ends know. The others (nansum, complex means, ...)
// are built from these in the graph.
#ifndef GPUBATCH_KERNELS_REDUCTION_H
#define GPUBATCH_KERNELS_REDUCTION_H

// Operands are bool, integer or real. Results are exact, or the exact value rounded once.
enum reduction_kind {
    REDUCE_SUM,  // gives int64 (bool, signed), uint64 (unsigned) or the float operand's type
    REDUCE_MEAN, // MEAN, VAR and STD give float64, or float32 for a float32 operand
    REDUCE_VAR,
    REDUCE_STD,
    REDUCE_MIN, // extremes keep the operand's type; of no bools, MIN is true and MAX false
    REDUCE_MAX,
    REDUCE_NANMIN,
    REDUCE_NANMAX,
    REDUCE_ARGMIN, // ARGMIN and ARGMAX give int64
    REDUCE_ARGMAX,
};

#endif
