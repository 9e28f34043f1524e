// This file finds what a job must produce, and groups it into as few passes as its dependencies
// allow.
#include "plan/plan.h"

#include <math.h>

#include "plan/lower.h"
#include "plan/placement.h"
#include "plan/reuse.h"
#include "plan/size.h"

#define MAX_JOINED_ROW 65536
#define LONG_ROW (1 << 20)

// Returns the length of the first axis that has more than one index.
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
        if (!array_table_stores(&plan->arrays, node))
            continue;
        plan->arrays.host_bytes += (double)node_bytes(node);
        // These are loaded, not computed.
        planner->notes[id].done = node->kind == NODE_VALUES || node->kind == NODE_SOURCE;
        if (!planner->notes[id].done)
            add_sink(planner, list, placement_node_folds(node) ? SINK_REDUCTION : SINK_ARRAY, node,
                     0);
    }
    for (size_t i = 0; i < plan->job->output_count; i++) {
        const struct node *node = plan->job->outputs[i].node;
        if (!array_table_stores(&plan->arrays, node_without_reshapes(node)))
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
            bool stored = array_table_stores(&planner->plan->arrays, node->inputs[i]);
            notes->ready &= stored ? input->done : input->ready;
            if (!stored) {
                notes->source = notes->source ? notes->source : input->source;
                notes->most_elements = max_int64(notes->most_elements, input->most_elements);
            }
        }
    }
}

// Returns the sink to lead the next pass. Those that others wait for go first, the shortest first:
// by the time a long pass runs, as many sinks as possible can share its read of the data.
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
static void take_sinks(struct planner *planner, struct sink_list *list,
                       struct pass_program *program) {
    mark_ready(planner);
    struct sink leader = *most_urgent(planner, list);
    program->rows = leader.rows;
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        struct sink sink = list->sinks[i];
        if (!can_join(planner, &sink, &leader)) {
            list->sinks[kept++] = sink;
            continue;
        }
        struct sink *taken =
            planner_append(planner, &program->sinks, &program->sink_count, sizeof sink);
        if (taken)
            *taken = sink;
    }
    list->count = kept;
}

static void note_filled_arrays(struct planner *planner, const struct pass_program *program) {
    for (int i = 0; i < program->sink_count; i++) {
        const struct sink *sink = &program->sinks[i];
        if (sink->kind != SINK_ARRAY && sink->kind != SINK_REDUCTION)
            continue;
        planner->notes[sink->node->id].done = true;
        planner->plan->arrays.entries[sink->node->id].writing_pass = program->index;
    }
}

// Plans all passes afresh. It stops early if one more array is to be stored.
static enum status plan_passes(struct planner *planner, const struct plan_limits *limits) {
    struct plan *plan = planner->plan;
    plan->pass_count = 0;
    plan->arrays.host_bytes = 0;
    for (size_t i = 0; i < plan->job->input_count; i++)
        plan->arrays.host_bytes =
            fmax(plan->arrays.host_bytes, (double)plan->job->inputs[i].source->cache_bytes);
    planner->revised = false;
    planner->over_budget.status = STATUS_OK;
    struct sink_list list = {0};
    list_sinks(planner, &list);
    // Every pass takes one sink at least. The passes must not move, since layouts point into them.
    plan->passes = arena_allocate(&plan->arena, (size_t)list.count, sizeof *plan->passes);
    planner->failed |= !plan->passes;
    while (list.count > 0 && !planner->failed) {
        struct pass *pass = &plan->passes[plan->pass_count];
        pass->program.index = plan->pass_count++;
        take_sinks(planner, &list, &pass->program);
        lower_program(planner, &pass->program);
        if (planner->failed || planner->revised)
            break;
        TRY(size_pass(planner, pass, limits));
        note_filled_arrays(planner, &pass->program);
    }
    return planner->failed ? fail_memory(planner->error) : STATUS_OK;
}

enum status plan_make(struct plan *plan, const struct job *job, const struct plan_limits *limits,
                      struct error *error) {
    *plan = (struct plan){.job = job, .workers_per_gpu = limits->workers_per_gpu};
    struct planner planner = {.plan = plan, .error = error, .graph = &job->graph};
    size_t nodes = (size_t)job->graph.node_count;
    struct planned_array *arrays = arena_allocate(&plan->arena, nodes, sizeof *arrays);
    planner.notes = arena_allocate(&plan->arena, nodes, sizeof *planner.notes);
    if (!arrays || !planner.notes)
        return fail_memory(error);
    plan->arrays = (struct array_table){.entries = arrays, .count = job->graph.node_count};
    for (size_t id = 0; id < nodes; id++)
        arrays[id] = (struct planned_array){.node = job->graph.nodes[id], .writing_pass = NONE};
    placement_decide(&planner);
    planner.spare_bytes = (double)min_int64(limits->host_memory, limits->device_memory) / 2;
    do
        TRY(plan_passes(&planner, limits));
    while (planner.revised);
    *error = planner.over_budget;
    return error->status == STATUS_OK ? reuse_plan(plan, limits, error) : error->status;
}

void plan_free(struct plan *plan) {
    arena_free(&plan->arena);
}
