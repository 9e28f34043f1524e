#include "run/ranks/protocol.h"

#include <errno.h>
#include <stdlib.h>

// Every piece is sent even after a failure, so that the ranks stay in step.
static void share_array(const struct run_context *run, const struct node *node) {
    if (array_store_at(run->arrays, node, 0)) {
        ranks_broadcast(array_store_at(run->arrays, node, 0), node_bytes(node));
        return;
    }
    struct storage storage = array_store_find(run->arrays, node);
    int64_t step = array_store_piece_elements(node), elements = shape_elements(&node->shape);
    size_t size = dtypes[node->dtype].size;
    char *buffer = ranks_require_memory(calloc((size_t)step, size));
    struct error error = {0};
    for (int64_t first = 0; first < elements; first += step) {
        struct span piece = {first, min_int64(step, elements - first)};
        if (ranks_own() == LEADER && error.status == STATUS_OK)
            gather_read(&storage, node, piece, (struct gather_part){.index = 0, .count = 1}, buffer,
                        &error);
        ranks_broadcast(buffer, (size_t)piece.count * size);
        if (ranks_own() != LEADER && !atomic_load(&run->failure->spoiled))
            array_store_write(run->arrays, node, piece, buffer, &error);
        failure_report(run->failure, &error);
    }
    free(buffer);
}

static void share_arrays(struct shared_state *shared, const struct current_pass *current) {
    const struct array_table *table = &current->run->plan->arrays;
    for (int id = 0; id < table->count; id++) {
        const struct planned_array *array = &table->entries[id];
        if (array->writing_pass >= shared->shared_passes && array->writing_pass < current->index &&
            planned_array_exists(array, current->index))
            share_array(current->run, array->node);
    }
    shared->shared_passes = current->index;
}

void protocol_share(struct shared_state *shared, struct epoch *epoch, struct epoch_order order) {
    struct row_set *left = &shared->left;
    if (!epoch->current->pass)
        return;
    share_arrays(shared, epoch->current);
    if (ranks_own() != LEADER) {
        free(left->spans);
        free(shared->shares);
        *left =
            (struct row_set){ranks_require_memory(calloc(order.span_count, sizeof(struct span))),
                             order.span_count, order.span_count};
        shared->shares = ranks_require_memory(calloc((size_t)ranks_count(), sizeof(struct span)));
    }
    ranks_broadcast(left->spans, left->count * sizeof(struct span));
    ranks_broadcast(shared->shares, (size_t)ranks_count() * sizeof(struct span));
    if (!row_set_part(left, shared->shares[ranks_own()], &epoch->rows))
        ranks_abort_for_memory();
}

void protocol_merge(const struct current_pass *current) {
    for (int i = 0; current->pass && i < current->pass->program.state_count; i++)
        ranks_merge(&current->pass->program.states[i].accumulator, current_pass_total(current, i));
}

void protocol_free(struct shared_state *shared) {
    row_set_free(&shared->left);
    free(shared->shares);
}

pthread_t protocol_start_thread(void *(*attend)(void *context), void *context) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, attend, context);
    if (errno != 0) {
        struct error error = {0};
        fail_system(&error, STATUS_FAILED, "cannot start a thread");
        ranks_abort(&error);
    }
    return thread;
}
