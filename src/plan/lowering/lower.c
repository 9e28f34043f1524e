// Lowering a launch only asks for buffers. The launches that fill them are added afterwards and
// sorted, so a chain of any length needs no recursion.
#include "plan/lowering/lower.h"

#include <stdlib.h>

#include "plan/lowering/fuse.h"
#include "plan/placement.h"

#define MAX_BUFFERS_OF_NODE 32

static int window_of_rows(struct planner *planner, struct pass_program *program, int64_t elements) {
    int64_t row = program->rows ? elements / program->rows : 0;
    return fusion_find_window(planner, program,
                              (struct window){CHUNK_ROWS, 1, row, 0, row, elements});
}

static int find_state(struct planner *planner, struct pass_program *program,
                      const struct node *user, const struct node *operand,
                      struct accumulator accumulator) {
    for (int i = 0; i < program->state_count; i++)
        if (program->states[i].operand == operand &&
            accumulator_equal(&program->states[i].accumulator, &accumulator))
            return i;
    int64_t elements = operand == user ? user->routine->rows : shape_elements(&operand->shape);
    int window = window_of_rows(planner, program, elements);
    struct state *state =
        planner_append(planner, &program->states, &program->state_count, sizeof *state);
    if (state)
        *state = (struct state){accumulator, operand, user, window, 0};
    return program->state_count - 1;
}

static int find_reduction_state(struct planner *planner, struct pass_program *program,
                                const struct node *user, int input, enum reduction_kind kind) {
    const struct node *operand = user->inputs[input];
    int64_t cells = user->kind == NODE_GUARD ? 1 : shape_elements(&user->shape);
    return find_state(planner, program, user, operand,
                      accumulator_for(kind, operand->dtype, cells));
}

static int find_result(struct planner *planner, struct pass_program *program,
                       const struct node *node) {
    struct buffer wanted = {.node = node_without_reshapes(node),
                            .role = BUFFER_RESULT,
                            .window =
                                window_of_rows(planner, program, shape_elements(&node->shape))};
    for (int i = 0; i < program->buffer_count; i++)
        if (program->buffers[i].node == wanted.node)
            return i;
    struct buffer *added =
        planner_append(planner, &program->buffers, &program->buffer_count, sizeof wanted);
    if (added)
        *added = wanted;
    return program->buffer_count - 1;
}

static void connect_sink(struct planner *planner, struct pass_program *program, struct sink *sink) {
    const struct node *node = sink->node;
    if (sink->kind == SINK_OUTPUT || sink->kind == SINK_ARRAY) {
        sink->buffer = find_result(planner, program, node);
    } else if (sink->kind == SINK_GUARD) {
        sink->state = find_reduction_state(planner, program, node, 1, REDUCE_ARGMAX);
    } else if (node->kind == NODE_ROUTINE) {
        sink->state = find_state(planner, program, node, node, node->routine->sums);
    } else {
        enum reduction_kind kind = node->reduction.kind;
        sink->state = find_reduction_state(planner, program, node, 0, kind);
        if (kind == REDUCE_VAR || kind == REDUCE_STD)
            sink->sums = find_reduction_state(planner, program, node, 0, REDUCE_SUM);
        if (node->input_count > 1)
            sink->counts = find_reduction_state(planner, program, node, 1, REDUCE_SUM);
    }
}

static void add_launch(struct planner *planner, struct pass_program *program,
                       const struct launch *launch) {
    struct launch *added =
        planner_append(planner, &program->launches, &program->launch_count, sizeof *added);
    if (added)
        *added = *launch;
}

// `window` counts `unit` elements to a row of the routine.
static void lower_routine(struct planner *planner, struct pass_program *program,
                          const struct node *node, int window, struct destination destination) {
    const struct routine *routine = node->routine;
    struct launch launch = {.window = window, .produces = node, .routine = routine};
    int64_t unit = placement_node_folds(node) ? 1 : routine->row_elements;
    for (int i = 0; i < node->input_count; i++) {
        const struct routine_input *input = &routine->inputs[i];
        int64_t elements = shape_elements(&node->inputs[i]->shape);
        struct window needed = {window, unit, input->step, input->low, input->high, elements};
        bool resident = placement_is_resident(planner, node->inputs[i]);
        launch.inputs[i] =
            fusion_find_buffer(planner, program, node->inputs[i],
                               resident ? NONE : fusion_find_window(planner, program, needed));
    }
    struct destination *added =
        planner_append(planner, &launch.destinations, &launch.destination_count, sizeof *added);
    if (added)
        *added = destination;
    add_launch(planner, program, &launch);
}

// A target is a result or a state that waits for a launch.
struct target {
    int buffer, state, window;
    int64_t cells; // 0 for a result, which may join any launch of its window
    bool placed;
};

// Fuses the first target and all later ones that can join it.
static void fuse_targets(struct fusion *fusion, struct target targets[], int count) {
    fusion_begin(fusion, targets[0].window, targets[0].cells);
    for (int i = 0; i < count && fusion_has_room(fusion); i++) {
        struct target *target = &targets[i];
        if (target->placed || target->window != fusion->launch.window ||
            (target->cells && target->cells != fusion->launch.cells))
            continue;
        target->placed = true;
        if (target->state != NONE)
            fusion_accumulate(fusion, target->state);
        else
            fusion_store(fusion, fusion->program->buffers[target->buffer].node, target->buffer);
    }
    add_launch(fusion->planner, fusion->program, &fusion->launch);
}

// A routine whose rows line up with the chunks writes its result itself.
static bool is_routine_result(const struct planner *planner, const struct pass_program *program,
                              const struct buffer *buffer) {
    return buffer->node->kind == NODE_ROUTINE && !placement_is_gathered(planner, buffer->node) &&
           program->windows[buffer->window].step % buffer->node->routine->row_elements == 0;
}

static void lower_sinks(struct planner *planner, struct pass_program *program) {
    int results = program->buffer_count, count = 0;
    struct target *targets = arena_allocate(
        &planner->plan->arena, (size_t)results + (size_t)program->state_count, sizeof *targets);
    planner->failed |= !targets;
    for (int i = 0; !planner->failed && i < program->state_count; i++) {
        const struct state *state = &program->states[i];
        if (state->operand == state->user)
            lower_routine(planner, program, state->user, state->window,
                          (struct destination){NONE, NONE, i, NONE});
        else
            targets[count++] =
                (struct target){NONE, i, state->window, state->accumulator.cells, false};
    }
    for (int i = 0; !planner->failed && i < results; i++) {
        struct buffer buffer = program->buffers[i];
        if (is_routine_result(planner, program, &buffer))
            lower_routine(planner, program, buffer.node, buffer.window,
                          (struct destination){NONE, i, NONE, NONE});
        else
            targets[count++] = (struct target){i, NONE, buffer.window, 0, false};
    }
    struct fusion fusion = {.planner = planner, .program = program};
    for (int i = 0; !planner->failed && i < count; i++)
        if (!targets[i].placed)
            fuse_targets(&fusion, &targets[i], count - i);
}

static void lower_temporaries_of(struct planner *planner, struct pass_program *program,
                                 const struct node *node) {
    struct fusion fusion = {.planner = planner, .program = program};
    for (int i = 0; !planner->failed && i < program->buffer_count; i++) {
        struct buffer buffer = program->buffers[i];
        if (buffer.role != BUFFER_TEMPORARY || buffer.node != node)
            continue;
        if (buffer.node->kind == NODE_ROUTINE) {
            lower_routine(planner, program, buffer.node, buffer.window,
                          (struct destination){NONE, i, NONE, NONE});
            // A checker compares such a routine by itself, so its output is handed back.
            if (buffer.node->routine->type->tolerance)
                program->buffers[i].role = BUFFER_RESULT;
            continue;
        }
        fusion_begin(&fusion, buffer.window, 0);
        fusion.launch.produces = buffer.node;
        fusion_store(&fusion, buffer.node, i);
        add_launch(planner, program, &fusion.launch);
    }
}

// Returns the node with the highest id below `limit` that has a temporary, or NULL.
static const struct node *next_temporary(const struct pass_program *program, int limit) {
    const struct node *next = NULL;
    for (int i = 0; i < program->buffer_count; i++) {
        const struct node *node = program->buffers[i].node;
        if (program->buffers[i].role == BUFFER_TEMPORARY && node->id < limit &&
            (!next || node->id > next->id))
            next = node;
    }
    return next;
}

// Where each step reads distant parts of the one before, the buffers double with every step.
// Storing the array ends that.
static bool is_better_stored(const struct planner *planner, const struct pass_program *program,
                             const struct node *node) {
    int buffers = 0;
    for (int i = 0; i < program->buffer_count; i++)
        buffers += program->buffers[i].node == node;
    double budget = (double)min_int64(planner->limits->host_memory, planner->limits->device_memory);
    return buffers > MAX_BUFFERS_OF_NODE &&
           planner->stored_bytes + (double)node_bytes(node) <= budget / 2;
}

// Users come before their inputs, whose windows they may still widen.
static void lower_temporaries(struct planner *planner, struct pass_program *program) {
    for (const struct node *node = next_temporary(program, planner->graph->node_count); node;
         node = next_temporary(program, node->id)) {
        if (is_better_stored(planner, program, node)) {
            placement_store(planner, node, RESIDENCY_WANTED);
            planner->revised = true;
            return;
        }
        lower_temporaries_of(planner, program, node);
    }
}

// Inputs have lower ids than their users. Launches that produce nothing for others go last.
static int compare_launches(const void *a, const void *b) {
    const struct launch *first = a, *second = b;
    unsigned first_id = first->produces ? (unsigned)first->produces->id : ~0U;
    unsigned second_id = second->produces ? (unsigned)second->produces->id : ~0U;
    return (first_id > second_id) - (first_id < second_id);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Where nothing looks beyond its own elements, chunks need not be whole rows: an array of shape
// (2, 10^10) streams too. A window may be shifted, as those of a join are.
static void split_rows(struct pass_program *program) {
    int64_t parts = 0;
    for (int i = 0; i < program->window_count; i++) {
        const struct window *window = &program->windows[i];
        if (window->parent != CHUNK_ROWS || window->high - window->low != window->step)
            return;
        parts = common_divisor(parts, window->step);
    }
    for (int i = 0; i < program->launch_count; i++) {
        const struct launch *launch = &program->launches[i];
        int64_t unit = launch->routine && !launch->routine->sums.cells
                           ? launch->routine->row_elements
                           : max_int64(launch->cells, 1);
        parts = common_divisor(parts, program->windows[launch->window].step / unit);
        // A view may read its elements in another order within a row.
        for (int j = 0; j < launch->instruction_count; j++) {
            const struct fused_instruction *read = &launch->instructions[j];
            if (read->kind == INSTRUCTION_GATHER && read->access.rank != 1 &&
                program->buffers[read->buffer].role != BUFFER_RESIDENT)
                return;
        }
    }
    for (int i = 0; parts > 1 && i < program->window_count; i++) {
        struct window *window = &program->windows[i];
        window->step /= parts;
        window->high = window->low + window->step;
    }
    program->rows *= max_int64(parts, 1);
}

void lower_program(struct planner *planner, struct pass_program *program) {
    for (int i = 0; i < program->sink_count; i++)
        connect_sink(planner, program, &program->sinks[i]);
    if (program->rows == 0 || planner->failed)
        return;
    lower_sinks(planner, program);
    lower_temporaries(planner, program);
    if (planner->failed || planner->revised)
        return;
    qsort(program->launches, (size_t)program->launch_count, sizeof *program->launches,
          compare_launches);
    split_rows(program);
}
