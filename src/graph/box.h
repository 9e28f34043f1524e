// A box is a rectangular part of a view. Any span of a view's elements is a few boxes, and a box is
// the unit in which the host copies those elements between their array and a chunk's buffer.
#ifndef GPUBATCH_GRAPH_BOX_H
#define GPUBATCH_GRAPH_BOX_H

#include "base/row_set.h"
#include "graph/graph.h"

// A read goes through a gap of up to this many bytes, since a second system call costs as much.
#define READ_GAP_BYTES 2048

// All numbers count elements. The axes ascend by stride, none has a negative stride, and none has
// length 1.
struct box {
    int64_t offset; // of its first element in the array
    int64_t start;  // of that element in the buffer
    int rank;
    struct box_axis {
        int64_t length;
        int64_t stride; // from one index to the next in the array
        int64_t step;   // the same in the buffer
    } axes[MAX_DIMENSIONS];
};

// Takes the first box off `left`, which is a span of the view's elements and must not be empty.
// The buffer starts at the view's element `origin`.
struct box box_take(const struct access *view, struct span *left, int64_t origin);
// Returns the part of a box that has `indices` on one axis.
struct box box_cut(const struct box *box, int axis, struct span indices);
// Restores the order of the axes, after a change of their strides.
void box_sort(struct box *box);
int64_t box_elements(const struct box *box);

// A run is a stretch of the array that one read or write covers.
struct box_runs {
    int rank;       // the box's first `rank` axes lie within each run
    int64_t extent; // the elements that a run covers, its gaps included
    int64_t count;
};

// Groups a box's elements into the longest runs whose gaps have at most `gap` elements.
struct box_runs box_find_runs(const struct box *box, int64_t gap);
// Returns what it costs to read a span of a view from a file, in bytes. Each read also counts for
// READ_GAP_BYTES.
double box_read_cost(const struct access *view, struct span span, size_t element_size);

#endif
