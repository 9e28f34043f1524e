#include "run/ranks/protocol.h"

#include <errno.h>
#include <stdlib.h>

static void share_arrays(struct shared_state *shared, const struct current_pass *current) {
    const struct array_table *table = &current->run->plan->arrays;
    for (int id = 0; id < table->count; id++) {
        const struct planned_array *array = &table->entries[id];
        if (array->writing_pass >= shared->shared_passes && array->writing_pass < current->index)
            ranks_broadcast(array_store_at(current->run->arrays, array->node, 0),
                            node_bytes(array->node));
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
