// Finds what a job must produce, and groups it into as few passes as its dependencies allow.
#include "base/array.h"
#include "plan/planner.h"

#include <string.h>

#define MAX_JOINED_ROW 65536
#define LONG_ROW (1 << 20)

void *planner_append(struct planner *planner, void *items, int *count, size_t size) {
    if (planner->failed || !array_grow(&planner->plan->arena, items, (size_t)*count, size)) {
        planner->failed = true;
        return NULL;
    }
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    return array + (size_t)(*count)++ * size;
}

// The length of the first axis that has more than one index.
static int64_t leading_length(const struct shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->lengths[axis] != 1)
            return shape->lengths[axis];
    return 1;
}

static int64_t rows_of_sink(enum sink_kind kind, const struct node *node) {
    const struct node *streamed = node->kind == NODE_REDUCTION ? node->inputs[0] : node;
    int64_t elements = shape_elements(&streamed->shape), rows = leading_length(&streamed->shape);
    if (elements == 0)
        return 0;
    if (node->kind == NODE_REDUCTION && elements / rows % node->reduction.inner != 0)
        return node->reduction.reduced;
    if (node->kind == NODE_ROUTINE && (kind == SINK_REDUCTION || node->routine->rows % rows != 0))
        return node->routine->rows;
    return rows;
}

struct sink_list {
    struct sink *sinks;
    int count;
};

static void add_sink(struct planner *planner, struct sink_list *list, enum sink_kind kind,
                     const struct node *node, size_t output) {
    struct sink *sink = planner_append(planner, &list->sinks, &list->count, sizeof *sink);
    if (sink)
        *sink = (struct sink){kind, node, output, rows_of_sink(kind, node), NONE, NONE, NONE, NONE};
}

static void list_sinks(struct planner *planner, struct sink_list *list) {
    struct plan *plan = planner->plan;
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        if (planner->notes[id].used && node->kind == NODE_GUARD)
            add_sink(planner, list, SINK_GUARD, node, 0);
        if (!plan->whole[id])
            continue;
        plan->whole_bytes += (double)node_bytes(node);
        // These are loaded, not computed.
        planner->notes[id].done = node->kind == NODE_VALUES || node->kind == NODE_SOURCE;
        if (!planner->notes[id].done)
            add_sink(planner, list, node_folds(node) ? SINK_REDUCTION : SINK_WHOLE, node, 0);
    }
    for (size_t i = 0; i < plan->job->output_count; i++) {
        const struct node *node = plan->job->outputs[i].node;
        if (!plan->whole[node_without_reshapes(node)->id])
            add_sink(planner, list, SINK_OUTPUT, node, i);
    }
}

static void mark_ready(struct planner *planner) {
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        struct node_notes *notes = &planner->notes[id];
        notes->ready = true;
        notes->source = node->kind == NODE_SOURCE ? node : NULL;
        notes->most_elements = shape_elements(&node->shape);
        for (int i = 0; i < node->input_count; i++) {
            const struct node_notes *input = &planner->notes[node->inputs[i]->id];
            bool whole = planner->plan->whole[node->inputs[i]->id];
            notes->ready &= whole ? input->done : input->ready;
            if (!whole) {
                notes->source = notes->source ? notes->source : input->source;
                notes->most_elements = max_int64(notes->most_elements, input->most_elements);
            }
        }
    }
}

// Sinks that others wait for go first, the shortest first: by the time a long pass runs, as many
// sinks as possible can share its read of the data.
static const struct sink *most_urgent(const struct planner *planner, const struct sink_list *list) {
    const struct sink *best = NULL;
    bool best_awaited = false;
    for (int i = 0; i < list->count; i++) {
        const struct sink *sink = &list->sinks[i];
        const struct node_notes *notes = &planner->notes[sink->node->id];
        bool awaited = sink->kind != SINK_OUTPUT && notes->awaited;
        if (notes->ready && (!best || awaited > best_awaited ||
                             (awaited == best_awaited && sink->rows < best->rows))) {
            best = sink;
            best_awaited = awaited;
        }
    }
    return best;
}

static bool has_long_rows(const struct planner *planner, const struct sink *sink) {
    return sink->rows > 0 && planner->notes[sink->node->id].most_elements / sink->rows >= LONG_ROW;
}

// A sink with several rows to each of the leader's saves a read of their file by joining it, as
// sum(x) does with sum(reshape(x, (-1, 1024)), axis=0), unless that makes the rows too long.
static bool can_join(const struct planner *planner, const struct sink *sink,
                     const struct sink *leader) {
    const struct node_notes *notes = &planner->notes[sink->node->id];
    if (!notes->ready)
        return false;
    // Very long rows may have to be split among chunks, which short ones beside them would prevent.
    if (sink->rows == leader->rows)
        return has_long_rows(planner, sink) == has_long_rows(planner, leader);
    return notes->source && notes->source == planner->notes[leader->node->id].source &&
           leader->rows > 0 && sink->rows > 0 && sink->rows % leader->rows == 0 &&
           notes->most_elements / leader->rows <= MAX_JOINED_ROW;
}

// Moves the next pass's sinks out of the list.
static void take_sinks(struct planner *planner, struct sink_list *list, struct pass *pass) {
    mark_ready(planner);
    struct sink leader = *most_urgent(planner, list);
    pass->rows = leader.rows;
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        struct sink sink = list->sinks[i];
        if (!can_join(planner, &sink, &leader)) {
            list->sinks[kept++] = sink;
            continue;
        }
        struct sink *taken = planner_append(planner, &pass->sinks, &pass->sink_count, sizeof sink);
        if (taken)
            *taken = sink;
    }
    list->count = kept;
}

// Starts afresh, and stops early if the set of whole arrays is revised.
static enum status plan_passes(struct planner *planner, const struct plan_limits *limits) {
    struct plan *plan = planner->plan;
    plan->passes = NULL;
    plan->pass_count = 0;
    plan->whole_bytes = 0;
    for (size_t i = 0; i < plan->job->input_count; i++)
        plan->whole_bytes =
            fmax(plan->whole_bytes, (double)plan->job->inputs[i].source->cache_bytes);
    planner->revised = false;
    planner->over_budget.status = STATUS_OK;
    struct sink_list list = {0};
    list_sinks(planner, &list);
    while (list.count > 0 && !planner->failed) {
        struct pass *pass = planner_append(planner, &plan->passes, &plan->pass_count, sizeof *pass);
        if (!pass)
            break;
        take_sinks(planner, &list, pass);
        lower_pass(planner, pass);
        if (planner->failed || planner->revised)
            break;
        TRY(size_pass(planner, pass, limits));
        for (int i = 0; i < pass->sink_count; i++)
            if (pass->sinks[i].kind == SINK_WHOLE || pass->sinks[i].kind == SINK_REDUCTION)
                planner->notes[pass->sinks[i].node->id].done = true;
    }
    return planner->failed ? fail_memory(planner->error) : STATUS_OK;
}

enum status plan_make(struct plan *plan, const struct job *job, const struct plan_limits *limits,
                      struct error *error) {
    *plan = (struct plan){.job = job};
    struct planner planner = {.plan = plan, .error = error, .graph = &job->graph};
    size_t nodes = (size_t)job->graph.node_count;
    plan->whole = arena_allocate(&plan->arena, nodes, sizeof *plan->whole);
    planner.notes = arena_allocate(&plan->arena, nodes, sizeof *planner.notes);
    if (!plan->whole || !planner.notes)
        return fail_memory(error);
    placement_decide(&planner);
    planner.spare_bytes = (double)min_int64(limits->host_memory, limits->device_memory) / 2;
    do
        TRY(plan_passes(&planner, limits));
    while (planner.revised);
    *error = planner.over_budget;
    return error->status == STATUS_OK ? plan_reuse(plan, limits, error) : error->status;
}

void plan_free(struct plan *plan) {
    arena_free(&plan->arena);
}

void pass_spans(const struct pass *pass, struct span rows, struct span spans[]) {
    windows_apply(pass->windows, pass->window_count, rows, spans);
}

uint64_t *pass_state_in(const struct pass *pass, char *states, int state) {
    return (void *)(states + (pass->states[state].offset - pass->layout.states));
}

struct span buffer_span(const struct buffer *buffer, const struct span spans[]) {
    if (buffer->role == BUFFER_RESIDENT)
        return (struct span){0, shape_elements(&buffer->node->shape)};
    return spans[buffer->window];
}

size_t buffer_bytes(const struct buffer *buffer, const struct span spans[]) {
    return (size_t)buffer_span(buffer, spans).count * dtypes[buffer->node->dtype].size;
}
