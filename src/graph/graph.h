// The typed graph: what a job computes. Nodes are immutable, equal ones are shared, and every cast
// and broadcast is explicit, so nothing after this layer knows NumPy's rules.
#ifndef GPUBATCH_GRAPH_GRAPH_H
#define GPUBATCH_GRAPH_GRAPH_H

#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "format/format.h"
#include "kernels/reduction.h"
#include "kernels/routine.h"
#include "kernels/scalar_ops.h"

#define MAX_NODE_INPUTS MAX_ROUTINE_INPUTS

// A guard's cause, and that of a reduction which fails.
#define SUM_OVERFLOW "an integer sum that does not fit 64 bits"

enum node_kind {
    NODE_CONSTANT,  // one value, at every position of any shape
    NODE_VALUES,    // elements written in the job
    NODE_SOURCE,    // elements of a file, as stored
    NODE_GENERATOR, // a function of the flat index
    NODE_SCALAR,    // a scalar function of inputs that have the node's shape
    NODE_CAST,      // input 0 in another type
    NODE_GUARD,     // input 0; the run is invalid if bool input 1, of its shape, is true anywhere
    NODE_RESHAPE,   // input 0's elements, in their order
    NODE_VIEW, // input 0's elements, picked by strides: broadcasts, slices, transposes, windows
    NODE_REDUCTION, // over leading axes; the builder makes a routine of any other
    NODE_ROUTINE,
};

struct constant {
    union element value;
    bool from_param; // it may differ in the next run, so kernels take it as an argument
};

// Element [i, j, ...] is the input's flat element offset + i * strides[0] + j * strides[1] + ...
struct view {
    int64_t offset;
    int64_t strides[MAX_DIMENSIONS];
};

// A view in its fewest axes: element i is the input's flat element
// offset + sum(position of i in `lengths` * strides).
struct access {
    int rank;
    int64_t offset, lengths[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
};

// Input 0's elements, taken as an array (outer, reduced, inner), reduced over the middle axis.
// MEAN, VAR and STD may have a bool input 1 of the same shape: the count is then the number of its
// true elements, and input 0 is zero where it is false.
struct reduction {
    enum reduction_kind kind;
    int64_t outer, reduced, inner;
    int64_t ddof; // VAR and STD divide by max(count - ddof, 0)
};

struct node {
    int id; // its index in the graph; inputs come before their users
    enum node_kind kind;
    enum dtype dtype;
    struct shape shape;
    int input_count;
    const struct node *inputs[MAX_NODE_INPUTS];
    // The step and the place that first needed it, for messages.
    const char *step;
    struct place place;
    union {
        struct constant constant;
        const void *values;
        const struct source *source;
        struct generator generator;
        enum scalar_op scalar;
        const char *guard_cause; // "a negative integer power"; advice may follow a semicolon
        struct view view;
        struct reduction reduction;
        const struct routine *routine;
    };
};

// Of a NODE_VIEW.
struct access view_access(const struct node *node);

struct graph {
    const struct node **nodes;
    int node_count;
};

#endif
