// Scalar functions of values: folded at once if every operand is weak, else added to the graph.
#ifndef GPUBATCH_JOB_OPS_OPERANDS_H
#define GPUBATCH_JOB_OPS_OPERANDS_H

#include "job/language/call.h"

// A call's first arguments, each a weak scalar or an array, and what they have in common.
struct operands {
    struct value values[MAX_NODE_INPUTS];
    int count;
    enum dtype dtype;
    struct shape shape;
    bool weak; // all of them
};

// Fails if one is not numeric or if their shapes do not broadcast.
bool operands_read(struct call *call, int count, struct operands *operands);

// `op` of its operands, which are converted to `dtype` first. `op` is not WHERE. Weak integers
// follow Python: they have no type to wrap in, so `dtype` only says that they are integers.
struct value operands_apply(struct builder *builder, enum scalar_op op, enum dtype dtype,
                            const struct value operands[]);

#endif
