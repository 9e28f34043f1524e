#include "plan/placement.h"

#include <stdlib.h>

#define MAX_SHARED_STRIDE 16

bool placement_node_fuses(const struct node *node) {
    if (node->kind == NODE_VIEW)
        return shape_elements(&node->inputs[0]->shape) == 1;
    return node->kind == NODE_SCALAR || node->kind == NODE_CAST || node->kind == NODE_RESHAPE ||
           node->kind == NODE_GUARD;
}

bool placement_node_folds(const struct node *node) {
    return node->kind == NODE_REDUCTION ||
           (node->kind == NODE_ROUTINE && node->routine->sums.cells > 0);
}

static int64_t round_down(int64_t value, int64_t multiple) {
    return value - (value % multiple + multiple) % multiple;
}

struct window placement_window_of_view(const struct node *view, int parent) {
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

// Returns whether every chunk would need most of the view's input again, as with a transposition or
// a broadcast along axis 0.
static bool view_needs_stored_input(const struct node *view) {
    struct window window = placement_window_of_view(view, CHUNK_ROWS);
    int64_t extent = window.high - window.low;
    return shape_elements(&view->shape) > window.unit && extent > llabs(window.step) &&
           extent > window.limit / 2;
}

// Counts the nodes that would fuse into this one, itself included.
static int count_fused(struct planner *planner, const struct node *node, bool root) {
    struct node_notes *notes = &planner->notes[node->id];
    if (notes->visit == planner->visit)
        return 0;
    notes->visit = planner->visit;
    int count = 1;
    for (int i = 0; placement_node_fuses(node) && (root || !notes->cut) && i < node->input_count;
         i++)
        count += count_fused(planner, node->inputs[i], false);
    return count;
}

static void mark_cuts(struct planner *planner) {
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        planner->visit++;
        // Reshapes and broadcasts are free, and have no buffer of their own.
        planner->notes[id].cut = node->kind != NODE_RESHAPE && node->kind != NODE_VIEW &&
                                 count_fused(planner, node, true) > MAX_FUSED_NODES;
    }
}

static void require_stored(struct planner *planner, const struct node *node) {
    planner->plan->arrays.entries[node_without_reshapes(node)->id].placement = PLACEMENT_HOST;
}

static void mark_node(struct planner *planner, const struct node *node) {
    const struct node_notes *notes = &planner->notes[node->id];
    bool inlined = placement_node_fuses(node) && !notes->cut;
    if (placement_node_folds(node) || node->kind == NODE_VALUES ||
        (notes->uniform && !inlined && node->kind != NODE_CONSTANT))
        require_stored(planner, node);
    // Every chunk of its users would compute that one row again.
    if (node->kind == NODE_ROUTINE && node->routine->rows == 1)
        require_stored(planner, node);
    if (node->kind == NODE_VIEW && !inlined && view_needs_stored_input(node))
        require_stored(planner, node->inputs[0]);
    for (int i = 0; i < node->input_count; i++) {
        struct node_notes *input = &planner->notes[node->inputs[i]->id];
        input->used = true;
        input->uniform |= inlined && (notes->uniform || node->kind == NODE_VIEW);
        input->awaited |= node->kind != NODE_RESHAPE || notes->awaited;
        if (node->kind == NODE_ROUTINE && node->routine->inputs[i].whole)
            require_stored(planner, node->inputs[i]);
    }
}

void placement_decide(struct planner *planner) {
    const struct job *job = planner->plan->job;
    mark_cuts(planner);
    for (size_t i = 0; i < job->output_count; i++)
        planner->notes[job->outputs[i].node->id].used = true;
    for (size_t i = 0; i < job->expectation_count; i++) {
        planner->notes[job->expectations[i].node->id].used = true;
        require_stored(planner, job->expectations[i].node);
    }
    for (int id = planner->graph->node_count - 1; id >= 0; id--)
        if (planner->notes[id].used)
            mark_node(planner, planner->graph->nodes[id]);
}
