// These functions read the operands of an elementwise operation, and apply a scalar function to
// them. If every operand is a weak scalar, the result is computed at once. Otherwise it is a node
// of the graph.
#ifndef GPUBATCH_JOB_OPS_OPERANDS_H
#define GPUBATCH_JOB_OPS_OPERANDS_H

#include "job/language/call.h"

// The operands are a call's first arguments, each a weak scalar or an array. `dtype` and `shape`
// are what they promote and broadcast to.
struct operands {
    struct value values[MAX_NODE_INPUTS];
    int count;
    enum dtype dtype;
    struct shape shape;
    bool weak; // all of them are weak scalars
};

// Reads the first `count` arguments. Fails and returns false if one is not numeric, or if their
// shapes do not broadcast.
bool operands_read(struct call *call, int count, struct operands *operands);

// Converts the operands to `dtype`, and applies `op`, which must not be SCALAR_WHERE. Weak integers
// follow Python: they do not wrap, so for them `dtype` says only that they are integers.
struct value operands_apply(struct builder *builder, enum scalar_op op, enum dtype dtype,
                            const struct value operands[]);

#endif
