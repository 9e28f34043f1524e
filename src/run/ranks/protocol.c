#include "run/ranks/protocol.h"

#include <errno.h>
#include <stdlib.h>

void ranks_abort_for_memory(void) {
    struct error error = {0};
    fail_memory(&error);
    ranks_abort(&error);
}

void *ranks_require_memory(void *pointer) {
    if (!pointer)
        ranks_abort_for_memory();
    return pointer;
}

static void share_wholes(struct shared_state *shared, const struct execution *execution) {
    for (; shared->shared_passes < execution->pass_index; shared->shared_passes++) {
        const struct pass *pass = &execution->plan->passes[shared->shared_passes];
        for (int i = 0; i < pass->sink_count; i++)
            if (sink_fills_whole(&pass->sinks[i]))
                ranks_broadcast(execution->wholes[pass->sinks[i].node->id],
                                node_bytes(pass->sinks[i].node));
    }
}

void protocol_share(struct shared_state *shared, struct execution *execution, struct order order) {
    struct row_set *left = &shared->left;
    execution->epoch_rows.count = 0;
    if (!execution->pass)
        return;
    share_wholes(shared, execution);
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
    if (!row_set_part(left, shared->shares[ranks_own()], &execution->epoch_rows))
        ranks_abort_for_memory();
}

void protocol_merge(struct execution *execution) {
    for (int i = 0; execution->pass && i < execution->pass->state_count; i++)
        ranks_merge(&execution->pass->states[i].accumulator, execution_total(execution, i));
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

void close_epoch(struct execution *execution) {
    pthread_mutex_lock(&execution->lock);
    execution->epoch_deadline = 0;
    pthread_mutex_unlock(&execution->lock);
}
