// The graph says what a job computes: each node is an array with a type and a shape. Nodes are
// immutable, equal ones are shared, and every cast and broadcast is explicit, so the planner and
// the devices need not know NumPy's rules.
//
// graph/builder.h makes the nodes, and its arena owns them.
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

// This is the cause in the message of a guard or a reduction whose integer sum overflows.
#define SUM_OVERFLOW "an integer sum that does not fit 64 bits"

enum node_kind {
    NODE_CONSTANT,  // one value, at every position of any shape
    NODE_VALUES,    // elements written in the job
    NODE_SOURCE,    // elements of a file, in the type in which they are stored
    NODE_GENERATOR, // a function of the flat index
    NODE_SCALAR,    // a scalar function of inputs that have the node's shape
    NODE_CAST,      // input 0 in another type
    NODE_GUARD,     // input 0; the run is invalid if the bool input 1 is true anywhere
    NODE_RESHAPE,   // input 0's elements, in their order, with another shape
    NODE_VIEW,      // input 0's elements, picked by strides, as for a slice or a broadcast
    NODE_REDUCTION, // a reduction over leading axes; any other becomes a routine
    NODE_ROUTINE,   // computed by kernels of its own; see kernels/routine.h
};

struct constant {
    union element value;
    bool from_param; // the value may differ in the next run, so kernels take it as an argument
};

// A view's element [i, j, ...] is the input's element with the flat index
// offset + i * strides[0] + j * strides[1] + ...
struct view {
    int64_t offset;
    int64_t strides[MAX_DIMENSIONS];
};

// An access is a view in its fewest axes. To find element i, take i as a position in an array of
// these `lengths`; the input's flat index is then offset + sum(position * strides).
struct access {
    int rank;
    int64_t offset, lengths[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
};

// A reduction takes input 0 as an array (outer, reduced, inner), and reduces the middle axis.
//
// MEAN, VAR and STD may have a bool input 1 of the same shape, the mask. The count is then the
// number of its true elements, and input 0 is zero where it is false.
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
    // Messages name the job's step, and the place in it, that first needed the node.
    const char *step;
    struct place place;
    union {
        struct constant constant;
        const void *values;
        const struct source *source;
        struct generator generator;
        enum scalar_op scalar;
        // What went wrong, such as "a negative integer power". Advice may follow a semicolon.
        const char *guard_cause;
        struct view view;
        struct reduction reduction;
        const struct routine *routine;
    };
};

// Returns the access of a NODE_VIEW.
struct access view_access(const struct node *node);

struct graph {
    const struct node **nodes;
    int node_count;
};

// Returns the node that has the elements of a reshaped one, or else the node itself.
static inline const struct node *node_without_reshapes(const struct node *node) {
    while (node->kind == NODE_RESHAPE)
        node = node->inputs[0];
    return node;
}

static inline size_t node_bytes(const struct node *node) {
    return (size_t)shape_elements(&node->shape) * dtypes[node->dtype].size;
}

#endif
