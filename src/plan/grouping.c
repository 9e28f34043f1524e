#include "plan/grouping.h"

#include <string.h>

#include "plan/lowering/lower.h"
#include "plan/placement.h"

#define MAX_JOINED_ROW 65536
#define LONG_ROW (1 << 20)

// A node is ready once all the stored arrays that computing it takes are done.
struct readiness {
    int missing;               // its inputs that are not there yet
    int first_user;            // the head of its list in `uses`, or NONE
    int first_sink;            // the head of its list in `sinks`, or NONE
    const struct node *source; // a streamed file that it is computed from, or NULL
    int64_t most_elements;     // the size of the largest streamed array that it is computed from
};

struct use {
    int user, next;
};

struct listed_sink {
    struct sink sink;
    int next; // the same node's next sink, or NONE
};

// Each node and each sink is visited once, so the time grows in step with the job.
struct grouping {
    struct planner *planner;
    struct readiness *nodes; // by id
    struct use *uses;
    struct listed_sink *sinks;
    int use_count, sink_count;
    int *ready; // the sinks that are ready and in no pass yet, in ascending order
    int ready_count;
    int *stack; // nodes that are there, and whose users have not been told yet
    int stack_count;
};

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

static void add_sink(struct grouping *grouping, enum sink_kind kind, const struct node *node,
                     size_t output) {
    struct listed_sink *added =
        planner_append(grouping->planner, &grouping->sinks, &grouping->sink_count, sizeof *added);
    if (!added)
        return;
    added->sink =
        (struct sink){kind, node, output, rows_of_sink(kind, node), NONE, NONE, NONE, NONE};
    added->next = grouping->nodes[node->id].first_sink;
    grouping->nodes[node->id].first_sink = grouping->sink_count - 1;
}

static void list_uses(struct grouping *grouping, const struct node *node) {
    struct readiness *own = &grouping->nodes[node->id];
    *own = (struct readiness){.missing = node->input_count,
                              .first_user = NONE,
                              .first_sink = NONE,
                              .source = node->kind == NODE_SOURCE ? node : NULL,
                              .most_elements = shape_elements(&node->shape)};
    for (int i = 0; i < node->input_count; i++) {
        struct readiness *input = &grouping->nodes[node->inputs[i]->id];
        struct use *use =
            planner_append(grouping->planner, &grouping->uses, &grouping->use_count, sizeof *use);
        if (!use)
            return;
        *use = (struct use){.user = node->id, .next = input->first_user};
        input->first_user = grouping->use_count - 1;
        if (!array_table_stores(&grouping->planner->plan->arrays, node->inputs[i])) {
            own->source = own->source ? own->source : input->source;
            own->most_elements = max_int64(own->most_elements, input->most_elements);
        }
    }
}

// Returns whether a stored array is filled without a pass. A file goes through one if it goes to
// scratch or takes long to unpack, since a pass shares that work out and can resume it.
static bool is_loaded(const struct planned_array *array) {
    const struct node *node = array->node;
    if (array->placement != PLACEMENT_HOST)
        return false;
    return node->kind == NODE_VALUES ||
           (node->kind == NODE_SOURCE &&
            (node->source->contiguous || node_bytes(node) <= LARGE_ARRAY_BYTES));
}

static void list_sinks(struct grouping *grouping) {
    struct planner *planner = grouping->planner;
    struct plan *plan = planner->plan;
    planner->stored_bytes = planner->cache_bytes;
    for (int id = 0; id < plan->arrays.count; id++) {
        struct planned_array *array = &plan->arrays.entries[id];
        const struct node *node = array->node;
        list_uses(grouping, node);
        if (planner->notes[id].used && node->kind == NODE_GUARD)
            add_sink(grouping, SINK_GUARD, node, 0);
        if (array->placement == PLACEMENT_STREAMED)
            continue;
        planner->stored_bytes += (double)node_bytes(node);
        array->writing_pass = NONE;
        planner->notes[id].done = is_loaded(array);
        if (!planner->notes[id].done)
            add_sink(grouping, placement_node_folds(node) ? SINK_REDUCTION : SINK_ARRAY, node, 0);
    }
    for (size_t i = 0; i < plan->job->output_count; i++) {
        const struct node *node = plan->job->outputs[i].node;
        if (!array_table_stores(&plan->arrays, node_without_reshapes(node)))
            add_sink(grouping, SINK_OUTPUT, node, i);
    }
}

// Lists the sinks of a node that has become ready. A stored node is not there until it is done.
static void note_ready(struct grouping *grouping, int id) {
    const struct planner *planner = grouping->planner;
    for (int sink = grouping->nodes[id].first_sink; sink != NONE;
         sink = grouping->sinks[sink].next) {
        int at = grouping->ready_count++;
        for (; at > 0 && grouping->ready[at - 1] > sink; at--)
            grouping->ready[at] = grouping->ready[at - 1];
        grouping->ready[at] = sink;
    }
    if (planner->plan->arrays.entries[id].placement == PLACEMENT_STREAMED ||
        planner->notes[id].done)
        grouping->stack[grouping->stack_count++] = id;
}

static void tell_users(struct grouping *grouping) {
    while (grouping->stack_count > 0) {
        int id = grouping->stack[--grouping->stack_count];
        for (int use = grouping->nodes[id].first_user; use != NONE; use = grouping->uses[use].next)
            if (--grouping->nodes[grouping->uses[use].user].missing == 0)
                note_ready(grouping, grouping->uses[use].user);
    }
}

// Returns the sink to lead the next pass. Those that others wait for go first, the shortest first:
// by the time a long pass runs, as many sinks as possible can share its read of the data.
static const struct sink *most_urgent(const struct grouping *grouping) {
    const struct sink *best = NULL;
    bool best_awaited = false;
    for (int i = 0; i < grouping->ready_count; i++) {
        const struct sink *sink = &grouping->sinks[grouping->ready[i]].sink;
        bool awaited =
            sink->kind != SINK_OUTPUT && grouping->planner->notes[sink->node->id].awaited;
        if (!best || awaited > best_awaited ||
            (awaited == best_awaited && sink->rows < best->rows)) {
            best = sink;
            best_awaited = awaited;
        }
    }
    return best;
}

static bool has_long_rows(const struct grouping *grouping, const struct sink *sink) {
    return sink->rows > 0 && grouping->nodes[sink->node->id].most_elements / sink->rows >= LONG_ROW;
}

// A sink with several rows to each of the leader's saves a read of their file by joining it, as
// sum(x) does with sum(reshape(x, (-1, 1024)), axis=0), unless that makes the rows too long.
static bool can_join(const struct grouping *grouping, const struct sink *sink,
                     const struct sink *leader) {
    const struct readiness *own = &grouping->nodes[sink->node->id];
    // Very long rows may have to be split among chunks, which short ones beside them would prevent.
    if (sink->rows == leader->rows)
        return has_long_rows(grouping, sink) == has_long_rows(grouping, leader);
    return own->source && own->source == grouping->nodes[leader->node->id].source &&
           leader->rows > 0 && sink->rows > 0 && sink->rows % leader->rows == 0 &&
           own->most_elements / leader->rows <= MAX_JOINED_ROW;
}

// Moves the next pass's sinks out of the ready ones.
static void take_sinks(struct grouping *grouping, struct pass_program *program) {
    const struct sink *leader = most_urgent(grouping);
    program->rows = leader->rows;
    int kept = 0;
    for (int i = 0; i < grouping->ready_count; i++) {
        const struct sink *sink = &grouping->sinks[grouping->ready[i]].sink;
        if (!can_join(grouping, sink, leader)) {
            grouping->ready[kept++] = grouping->ready[i];
            continue;
        }
        struct sink *taken =
            planner_append(grouping->planner, &program->sinks, &program->sink_count, sizeof *sink);
        if (taken)
            *taken = *sink;
    }
    grouping->ready_count = kept;
}

static void note_filled_arrays(struct grouping *grouping, const struct pass_program *program) {
    for (int i = 0; i < program->sink_count; i++) {
        const struct sink *sink = &program->sinks[i];
        if (sink->kind != SINK_ARRAY && sink->kind != SINK_REDUCTION)
            continue;
        grouping->planner->notes[sink->node->id].done = true;
        grouping->planner->plan->arrays.entries[sink->node->id].writing_pass = program->index;
        grouping->stack[grouping->stack_count++] = sink->node->id;
    }
    tell_users(grouping);
}

// Lists the sinks, and finds those that are ready from the start. Returns false if memory runs out.
static bool start(struct grouping *grouping) {
    struct plan *plan = grouping->planner->plan;
    size_t nodes = (size_t)plan->arrays.count;
    grouping->nodes = arena_allocate(&plan->arena, nodes, sizeof *grouping->nodes);
    grouping->stack = arena_allocate(&plan->arena, nodes, sizeof *grouping->stack);
    if (!grouping->nodes || !grouping->stack)
        return false;
    list_sinks(grouping);
    // Every pass takes one sink at least. The passes must not move, since layouts point into them.
    plan->passes = arena_allocate(&plan->arena, (size_t)grouping->sink_count, sizeof *plan->passes);
    grouping->ready = arena_allocate(&plan->arena, (size_t)grouping->sink_count, sizeof(int));
    if (grouping->planner->failed || !plan->passes || !grouping->ready)
        return false;
    for (int id = 0; id < plan->arrays.count; id++)
        if (plan->arrays.entries[id].node->input_count == 0)
            note_ready(grouping, id);
    tell_users(grouping);
    return true;
}

void grouping_make_passes(struct planner *planner) {
    struct plan *plan = planner->plan;
    struct grouping grouping = {.planner = planner};
    plan->pass_count = 0;
    planner->failed = planner->failed || !start(&grouping);
    while (grouping.ready_count > 0 && !planner->failed && !planner->revised) {
        struct pass_program *program = &plan->passes[plan->pass_count].program;
        program->index = plan->pass_count++;
        take_sinks(&grouping, program);
        lower_program(planner, program);
        note_filled_arrays(&grouping, program);
    }
}
