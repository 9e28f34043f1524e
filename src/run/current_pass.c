#include "run/current_pass.h"

#include <stdlib.h>
#include <string.h>

// Merging this much of a state is worth waking a thread for.
#define MERGED_PIECE_BYTES (256 << 10)

void current_pass_start(struct current_pass *current, const struct run_context *run) {
    *current = (struct current_pass){.run = run};
    pthread_mutex_init(&current->totals_lock, NULL);
}

void current_pass_free(struct current_pass *current) {
    free(current->totals);
    row_set_free(&current->done);
    pthread_mutex_destroy(&current->totals_lock);
}

enum status current_pass_enter(struct current_pass *current, int index, struct error *error) {
    const struct plan *plan = current->run->plan;
    struct progress *progress = current->run->progress;
    current->index = index;
    current->pass = index < plan->pass_count ? &plan->passes[index] : NULL;
    row_set_free(&current->done);
    free(current->totals);
    current->totals = NULL;
    TRY(array_store_enter(current->run->arrays, index, error));
    if (!current->pass)
        return STATUS_OK;
    atomic_store(&progress->rows, 0);
    atomic_store(&progress->resumed_rows, 0);
    atomic_store(&progress->pass, index);
    current->totals = calloc(current->pass->program.state_bytes + 1, 1);
    return current->totals ? STATUS_OK : fail_memory(error);
}

uint64_t *current_pass_total(const struct current_pass *current, int state) {
    return program_state_in(&current->pass->program, current->totals, state);
}

struct merging {
    const struct accumulator *accumulator;
    uint64_t *total;
    const uint64_t *states;
    int64_t piece_cells;
};

static void merge_piece(void *context, int piece) {
    const struct merging *merging = context;
    struct accumulator part = *merging->accumulator;
    int64_t first = piece * merging->piece_cells, words = accumulator_layout(&part).words;
    part.cells = min_int64(merging->piece_cells, part.cells - first);
    accumulator_merge(&part, merging->total + first * words, merging->states + first * words);
}

// Where the GPUs hold the data, merging a large state is all that the host does for a chunk, so the
// pool's idle threads share it. Busy ones would only make the merge wait.
static void merge_state(const struct current_pass *current, int index, char *states) {
    const struct pass_program *program = &current->pass->program;
    const struct accumulator *accumulator = &program->states[index].accumulator;
    struct pool *pool = current->run->pool;
    int64_t pieces = (int64_t)accumulator_bytes(accumulator) / MERGED_PIECE_BYTES;
    if (pieces > 1)
        pieces = pool ? min_int64(pieces, pool_idle_threads(pool)) : 1;
    pieces = max_int64(pieces, 1);
    struct merging merging = {.accumulator = accumulator,
                              .total = current_pass_total(current, index),
                              .states = program_state_in(program, states, index),
                              .piece_cells = divide_up(accumulator->cells, pieces)};
    struct task task = {.run = merge_piece, .context = &merging};
    pool = pieces > 1 ? pool : NULL;
    pool_submit(pool, &task, (int)divide_up(accumulator->cells, max_int64(merging.piece_cells, 1)));
    pool_wait(pool, &task);
}

void current_pass_merge(struct current_pass *current, char *states) {
    pthread_mutex_lock(&current->totals_lock);
    for (int i = 0; i < current->pass->program.state_count; i++)
        merge_state(current, i, states);
    pthread_mutex_unlock(&current->totals_lock);
}

static struct label at_element(const struct node *node, int64_t flat) {
    if (node->shape.rank == 0)
        return (struct label){""};
    return label_format(" at element %s", shape_format_position(&node->shape, flat).text);
}

// A guard's state is the argmax of its condition: the largest value, then its inverted position.
static enum status finish_guard(const struct current_pass *current, const struct sink *sink,
                                struct error *error) {
    const uint64_t *first = current_pass_total(current, sink->state);
    if (first[0] != key_of(true, wide_type_of(DTYPE_BOOL), false, false))
        return STATUS_OK;
    const struct node *node = sink->node;
    const char *cause = node->guard_cause, *advice = cause + strcspn(cause, ";");
    return fail_at(error, node->place, "step '%s' meets %.*s%s%s", node->step,
                   (int)(advice - cause), cause,
                   at_element(node->inputs[1], (int64_t)~first[1]).text, advice);
}

static enum status finish_reduction(const struct current_pass *current, const struct sink *sink,
                                    struct error *error) {
    const struct node *node = sink->node;
    struct reduced reduced = {
        .kind = REDUCE_SUM,
        .operand = current->pass->program.states[sink->state].accumulator.operand,
        .result = node->dtype,
        .cells = shape_elements(&node->shape),
        .states = current_pass_total(current, sink->state),
        .sums = sink->sums == NONE ? NULL : current_pass_total(current, sink->sums),
        .counts = sink->counts == NONE ? NULL : current_pass_total(current, sink->counts),
    };
    if (node->kind == NODE_REDUCTION) {
        reduced.kind = node->reduction.kind;
        reduced.count = node->reduction.reduced;
        reduced.ddof = node->reduction.ddof;
    }
    int64_t overflowing =
        accumulator_finish(&reduced, array_store_at(current->run->arrays, node, 0));
    if (overflowing < 0)
        return STATUS_OK;
    return fail_at(error, node->place, "step '%s' meets " SUM_OVERFLOW "%s", node->step,
                   at_element(node, overflowing).text);
}

enum status current_pass_finish(const struct current_pass *current, struct error *error) {
    const struct pass_program *program = &current->pass->program;
    for (int i = 0; i < program->sink_count; i++) {
        if (program->sinks[i].kind == SINK_GUARD)
            TRY(finish_guard(current, &program->sinks[i], error));
        if (program->sinks[i].kind == SINK_REDUCTION)
            TRY(finish_reduction(current, &program->sinks[i], error));
    }
    return STATUS_OK;
}
