#include "plan/sizing/over_budget.h"

#include <math.h>

// A culprit is what the message names when a pass does not fit.
struct culprit {
    const struct node *node;
    double bytes;
    enum {
        CULPRIT_CHUNK,
        CULPRIT_STORED,
        CULPRIT_STATES
    } kind;
};

static void consider(struct culprit *largest, struct culprit other) {
    if (other.bytes > largest->bytes)
        *largest = other;
}

static struct culprit find_culprit(const struct planner *planner, const struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    struct culprit largest = {pass->program.sinks[0].node,
                              (double)(pass->layout.end - pass->layout.scratch), CULPRIT_CHUNK};
    for (int i = 0; i < pass->program.state_count; i++) {
        // There are two copies at least: a chunk's and the total.
        double bytes = 2 * (double)accumulator_bytes(&pass->program.states[i].accumulator);
        consider(&largest, (struct culprit){pass->program.states[i].user, bytes, CULPRIT_STATES});
    }
    for (int i = 0; i < pass->program.buffer_count; i++) {
        const struct buffer *buffer = &pass->program.buffers[i];
        if (buffer->role == BUFFER_RESIDENT)
            continue;
        double bytes =
            (double)sizing->counts[buffer->window] * (double)dtypes[buffer->node->dtype].size;
        consider(&largest, (struct culprit){buffer->node, bytes, CULPRIT_CHUNK});
    }
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        const struct planned_array *array = &planner->plan->arrays.entries[id];
        if (array->placement == PLACEMENT_HOST && planned_array_exists(array, pass->program.index))
            consider(&largest, (struct culprit){node, (double)node_bytes(node), CULPRIT_STORED});
    }
    return largest;
}

static struct label describe_culprit(struct culprit culprit) {
    struct label shape = shape_format(&culprit.node->shape);
    if (culprit.kind == CULPRIT_STATES)
        return label_format("the exact running states for its result of shape %s, %s a copy,",
                            shape.text, label_format_bytes(culprit.bytes / 2).text);
    return label_format("its array of shape %s%s", shape.text,
                        culprit.kind == CULPRIT_STORED ? " held whole" : "");
}

// Rounds up to the last digit that label_format_bytes shows, so that a budget of the printed size
// is enough.
static double rounded_up(double bytes) {
    double unit = 1;
    while (bytes >= 1024 * unit)
        unit *= 1024;
    double step = bytes >= 100 * unit ? unit : bytes >= 10 * unit ? unit / 10 : unit / 100;
    return ceil((bytes + 1) / step) * step;
}

void over_budget_note(struct planner *planner, const struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    const struct plan_limits *limits = sizing->limits;
    bool on_host = pass->host_bytes > layout_allowance(limits->host_memory);
    double bytes = on_host ? pass->host_bytes : pass->device_bytes;
    if (planner->over_budget.status != STATUS_OK && bytes <= planner->over_budget_bytes)
        return;
    planner->over_budget = (struct error){0};
    planner->over_budget_bytes = bytes;
    struct culprit culprit = find_culprit(planner, sizing);
    const struct node *node = culprit.node;
    const char *side = on_host ? "host" : "device";
    if (sizing->over_grid)
        fail_at(&planner->over_budget, sizing->over_grid->place,
                "'%s' needs more than a grid's %lld blocks for the smallest chunk; use shorter "
                "rows, or for a user's kernel a larger `block` or fewer `threads_per_row`",
                sizing->over_grid->step, (long long)limits->grid_blocks);
    else if (!sizing->carries_fit)
        fail_at(&planner->over_budget, node->place,
                "'%s' reduces rows of more than 2^29 elements, which these steps cannot "
                "split; reshape the data to shorter rows",
                node->step);
    else
        fail_at(&planner->over_budget, node->place,
                "'%s' does not fit: with %s and the smallest chunks, the job needs %s "
                "of %s memory, and the budget is %s (--%s-memory)",
                node->step, describe_culprit(culprit).text,
                label_format_bytes(rounded_up(layout_budget_for(bytes))).text, side,
                label_format_bytes((double)(on_host ? limits->host_memory : limits->device_memory))
                    .text,
                side);
}
