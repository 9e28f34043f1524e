#include "plan/views.h"

#include <math.h>
#include <stdlib.h>

#include "graph/box.h"

#define MAX_SHARED_STRIDE 16
// A window is poor if one row takes more than the first, or if rows lie further apart than the
// second.
#define LONGEST_ROW_BYTES (INT64_C(16) << 20)
#define WIDEST_GAP_BYTES (INT64_C(16) << 10)
// A chunk grows up to this size for the sake of longer runs.
#define LARGEST_GATHER_BYTES 0x1p26
// A run of this length costs little more for each byte than a longer one.
#define LONG_RUN_BYTES 0x1p16
#define CACHE_LINE_BYTES 64

static int64_t round_down(int64_t value, int64_t multiple) {
    return value - (value % multiple + multiple) % multiple;
}

struct window view_window(const struct node *view, int parent) {
    const struct shape *input = &view->inputs[0]->shape;
    struct window window = {.parent = parent,
                            .unit = 1,
                            .low = view->view.offset,
                            .high = view->view.offset + 1,
                            .limit = shape_elements(input)};
    // Evenly spaced elements, as those of x[1:], are needed one by one rather than by rows.
    struct access access = view_access(view);
    if (access.rank == 1 && access.strides[0] > 0 && access.strides[0] <= MAX_SHARED_STRIDE) {
        window.step = access.strides[0];
        window.low = round_down(window.low, window.step);
        window.high = window.low + window.step;
        return window;
    }
    int first_axis = 0;
    while (first_axis < view->shape.rank && view->shape.lengths[first_axis] == 1)
        first_axis++;
    for (int axis = first_axis; axis < view->shape.rank; axis++) {
        int64_t stride = view->view.strides[axis], length = max_int64(view->shape.lengths[axis], 1);
        if (axis == first_axis) {
            window.step = stride;
            continue;
        }
        window.unit *= length;
        window.low += min_int64(stride, 0) * (length - 1);
        window.high += max_int64(stride, 0) * (length - 1);
    }
    // Whole rows cost little more to read, and let x[:, 0] and x[:, 1] share one buffer.
    int64_t row = llabs(window.step);
    if (row > 0 &&
        (row <= MAX_SHARED_STRIDE || (row == shape_row_elements(input) && row <= 1 << 20))) {
        window.low = round_down(window.low, row);
        window.high = -round_down(-window.high, row);
    }
    return window;
}

bool view_needs_all(const struct node *view) {
    struct window window = view_window(view, CHUNK_ROWS);
    int64_t extent = window.high - window.low;
    return shape_elements(&view->shape) > window.unit && extent > llabs(window.step) &&
           extent > window.limit / 2;
}

bool view_has_poor_window(const struct node *view) {
    struct window window = view_window(view, CHUNK_ROWS);
    int64_t size = (int64_t)dtypes[view->dtype].size, extent = window.high - window.low;
    bool has_gaps = shape_elements(&view->shape) > window.unit &&
                    llabs(window.step) >= 2 * extent &&
                    (llabs(window.step) - extent) * size >= WIDEST_GAP_BYTES;
    return has_gaps || extent * size > LONGEST_ROW_BYTES;
}

// The budgets must leave room for several chunks, each with results beside its inputs.
static double largest_gather(const struct plan_limits *limits) {
    double budget = (double)min_int64(limits->host_memory, limits->device_memory);
    return fmin(LARGEST_GATHER_BYTES, budget / 16);
}

// Returns the cost of reading all of a view from a file, in chunks of `bytes`.
static double read_cost(const struct node *view, double bytes) {
    struct access access = view_access(view);
    size_t size = dtypes[view->dtype].size;
    int64_t all = shape_elements(&view->shape);
    int64_t chunk = min_int64(max_int64((int64_t)bytes / (int64_t)size, 1), all);
    return box_read_cost(&access, (struct span){0, chunk}, size) * (double)all / (double)chunk;
}

// A file that is stored first is read, written and read again.
bool view_gathers_cheaply(const struct node *view, const struct plan_limits *limits) {
    const struct node *input = view->inputs[0];
    return input->kind == NODE_SOURCE && input->source->contiguous && node_bytes(view) > 0 &&
           read_cost(view, largest_gather(limits)) <=
               3 * fmax((double)node_bytes(input), (double)node_bytes(view));
}

// Returns the smallest chunk that reads a view from its file nearly as cheaply as the largest.
static double least_file_chunk(const struct node *view, double largest) {
    double bytes = largest, best = read_cost(view, largest);
    while (bytes > LONG_RUN_BYTES && read_cost(view, bytes / 2) <= 1.5 * best)
        bytes /= 2;
    return bytes;
}

double view_least_bytes(const struct plan *plan, const struct buffer *buffer,
                        const struct plan_limits *limits) {
    const struct node *node = buffer->node, *stored = buffer->origin ? buffer->origin : node;
    double largest = largest_gather(limits);
    if (buffer->indices)
        return 0;
    if (stored != node && !buffer->from_store)
        return least_file_chunk(node, largest);
    // A chunk of rows and a chunk of columns have the product of their sizes, over the array's, in
    // common. That is the length of a run.
    if (plan->arrays.entries[stored->id].blocks.row > 0)
        return fmin(sqrt((double)node_bytes(stored) * LONG_RUN_BYTES), largest);
    if (stored == node)
        return 0;
    // A gather from memory should use all of each cache line that it loads.
    struct window window = view_window(node, CHUNK_ROWS);
    double rows = window.step ? CACHE_LINE_BYTES / (double)llabs(window.step) : 0;
    return fmin(rows * (double)window.unit, largest);
}

// The view's first axis moves along the columns. The next larger stride is that of a row.
struct column_blocks view_column_blocks(const struct node *view, int64_t elements) {
    struct access access = view_access(view);
    int64_t stride = access.rank > 1 ? llabs(access.strides[0]) : 0, row = INT64_MAX;
    for (int axis = 1; stride > 0 && axis < access.rank; axis++)
        if (llabs(access.strides[axis]) > stride * (access.lengths[0] - 1))
            row = min_int64(row, llabs(access.strides[axis]));
    if (row == INT64_MAX || shape_elements(&view->inputs[0]->shape) % row != 0)
        return (struct column_blocks){0, 0};
    int64_t indices = max_int64(elements / (shape_elements(&view->shape) / access.lengths[0]), 1);
    return (struct column_blocks){.row = row, .width = min_int64(indices * stride, row)};
}
