#include "graph/box.h"

// Adds an axis to a box. One that runs backwards through the array is turned around.
static void add_axis(struct box *box, struct box_axis axis) {
    if (axis.length == 1)
        return;
    if (axis.stride < 0) {
        box->offset += axis.stride * (axis.length - 1);
        box->start += axis.step * (axis.length - 1);
        axis = (struct box_axis){axis.length, -axis.stride, -axis.step};
    }
    box->axes[box->rank++] = axis;
}

void box_sort(struct box *box) {
    for (int next = 1; next < box->rank; next++) {
        struct box_axis axis = box->axes[next];
        int at = next;
        for (; at > 0 && box->axes[at - 1].stride > axis.stride; at--)
            box->axes[at] = box->axes[at - 1];
        box->axes[at] = axis;
    }
}

struct box box_take(const struct access *view, struct span *left, int64_t origin) {
    struct box box = {.offset = view->offset, .start = left->first - origin};
    // A view without axes repeats one element.
    if (view->rank == 0)
        add_axis(&box, (struct box_axis){.length = left->count, .step = 1});
    // From the last axis on, the box takes all indices of each, until it takes only some of one.
    bool grows = true;
    int64_t unit = 1;
    for (int axis = view->rank - 1; axis >= 0; unit *= view->lengths[axis--]) {
        int64_t length = view->lengths[axis], index = left->first / unit % length;
        int64_t taken = grows ? min_int64(length - index, left->count / unit) : 1;
        box.offset += index * view->strides[axis];
        add_axis(&box, (struct box_axis){taken, view->strides[axis], unit});
        grows = grows && taken == length;
    }
    box_sort(&box);
    int64_t elements = box_elements(&box);
    *left = (struct span){left->first + elements, left->count - elements};
    return box;
}

struct box box_cut(const struct box *box, int axis, struct span indices) {
    struct box part = {.offset = box->offset + indices.first * box->axes[axis].stride,
                       .start = box->start + indices.first * box->axes[axis].step};
    for (int i = 0; i < box->rank; i++) {
        struct box_axis kept = box->axes[i];
        kept.length = i == axis ? indices.count : kept.length;
        add_axis(&part, kept);
    }
    return part;
}

int64_t box_elements(const struct box *box) {
    int64_t elements = 1;
    for (int axis = 0; axis < box->rank; axis++)
        elements *= box->axes[axis].length;
    return elements;
}

struct box_runs box_find_runs(const struct box *box, int64_t gap) {
    struct box_runs runs = {.extent = 1, .count = 1};
    for (; runs.rank < box->rank && box->axes[runs.rank].stride - runs.extent <= gap; runs.rank++)
        runs.extent += box->axes[runs.rank].stride * (box->axes[runs.rank].length - 1);
    for (int axis = runs.rank; axis < box->rank; axis++)
        runs.count *= box->axes[axis].length;
    return runs;
}

double box_read_cost(const struct access *view, struct span span, size_t element_size) {
    double cost = 0;
    while (span.count > 0) {
        struct box box = box_take(view, &span, 0);
        struct box_runs runs = box_find_runs(&box, READ_GAP_BYTES / (int64_t)element_size);
        cost += (double)runs.count * ((double)runs.extent * (double)element_size + READ_GAP_BYTES);
    }
    return cost;
}
