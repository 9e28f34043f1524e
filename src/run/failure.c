#include "run/failure.h"

#include "base/threads/interrupt.h"

enum gravity {
    GRAVITY_NONE,
    GRAVITY_STOPS,
    GRAVITY_SPOILS,
    GRAVITY_MISMATCH, // it outranks all, because a GPU that is wrong may well fail too
};

static enum gravity gravity_of(const struct error *error) {
    if (error->status == STATUS_OK)
        return GRAVITY_NONE;
    if (error->status == STATUS_INTERRUPTED || error_is_of_gpu(error))
        return GRAVITY_STOPS;
    return error->status == STATUS_MISMATCH ? GRAVITY_MISMATCH : GRAVITY_SPOILS;
}

void failure_start(struct failure *failure, struct result *result) {
    *failure = (struct failure){.result = result};
    pthread_mutex_init(&failure->lock, NULL);
}

void failure_free(struct failure *failure) {
    pthread_mutex_destroy(&failure->lock);
}

void failure_report(struct failure *failure, const struct error *error) {
    if (error->status == STATUS_OK)
        return;
    struct result *result = failure->result;
    pthread_mutex_lock(&failure->lock);
    if (gravity_of(error) > gravity_of(&result->error))
        result->error = *error;
    result->gpu_failed |= error_is_of_gpu(error);
    if (gravity_of(error) >= GRAVITY_SPOILS)
        atomic_store(&failure->spoiled, true);
    atomic_store(&failure->cancelled, true);
    pthread_mutex_unlock(&failure->lock);
}

bool failure_poll(struct failure *failure) {
    if (interrupt_is_requested()) {
        struct error error = {0};
        interrupt_check(&error);
        failure_report(failure, &error);
    }
    return atomic_load(&failure->cancelled);
}

struct error failure_error(struct failure *failure) {
    pthread_mutex_lock(&failure->lock);
    struct error error = failure->result->error;
    pthread_mutex_unlock(&failure->lock);
    return error;
}

enum status failure_status(struct failure *failure) {
    return failure_error(failure).status;
}

void failure_freeze(struct failure *failure) {
    pthread_mutex_lock(&failure->lock);
}
