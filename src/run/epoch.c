#include "run/epoch.h"

#include "base/system.h"

void epoch_start(struct epoch *epoch, struct current_pass *current, double deadline) {
    *epoch = (struct epoch){.current = current, .deadline = deadline};
    pthread_mutex_init(&epoch->lock, NULL);
}

void epoch_free(struct epoch *epoch) {
    row_set_free(&epoch->rows);
    row_set_free(&epoch->done);
    pthread_mutex_destroy(&epoch->lock);
}

struct span epoch_claim(struct epoch *epoch, int worker, bool *retired) {
    pthread_mutex_lock(&epoch->lock);
    if (system_seconds() >= epoch->deadline)
        epoch->queue.closed = true;
    int64_t chunk = queue_claim(&epoch->queue, worker);
    *retired = epoch->queue.workers[worker].retired;
    pthread_mutex_unlock(&epoch->lock);
    if (chunk == NO_CHUNK)
        return (struct span){0, 0};
    return row_set_chunk(&epoch->rows, epoch->current->pass->layout.chunk_rows, chunk);
}

enum status epoch_commit(struct epoch *epoch, int worker, struct span rows, bool ends_claim,
                         char *states, struct error *error) {
    pthread_mutex_lock(&epoch->lock);
    bool added = row_set_add(&epoch->done, rows);
    if (added && ends_claim)
        queue_finish(&epoch->queue, worker);
    pthread_mutex_unlock(&epoch->lock);
    if (!added)
        return fail_memory(error);
    atomic_fetch_add(&epoch->current->run->progress->rows, rows.count);
    current_pass_merge(epoch->current, states);
    return STATUS_OK;
}

void epoch_close(struct epoch *epoch) {
    pthread_mutex_lock(&epoch->lock);
    epoch->deadline = 0;
    pthread_mutex_unlock(&epoch->lock);
}
