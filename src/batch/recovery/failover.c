#include "batch/recovery/failover.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "batch/batch.h"
#include "run/checkpoint/fingerprints.h"

// Guards the shared state among this process's threads. Only one process uses it at a time.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void failover_init(struct failover *failover, const struct batch_request *request) {
    *failover = (struct failover){.request = request, .previous.token = system_random_word() | 1};
}

enum status failover_start(struct failover *failover, struct error *error) {
    void *memory = NULL;
    TRY(failover->request->callbacks->supervise(sizeof *failover->shared, &memory, error));
    struct failover_state *shared = failover->shared = memory;
    // Only the first process finds no token.
    if (shared->token)
        failover->previous = *shared;
    shared->token = failover->previous.token;
    return STATUS_OK;
}

static struct label file_key(const char *path) {
    struct fingerprint key = {0};
    fingerprint_add_path(&key, path);
    return fingerprint_text(key);
}

static bool has_other_workers(const struct gpu_fault *fault) {
    for (int i = 0; i < fault->machine->entry_count; i++) {
        const struct gpu *gpu = fault->machine->entries[i].gpu;
        if (!gpu || gpu->ordinal != fault->gpu->ordinal)
            return true;
    }
    return false;
}

// Excludes the GPU from the rest of the command, and charges that to the running job.
static void drop(struct failover *failover, const struct gpu_fault *fault) {
    struct failover_state *shared = failover->shared;
    struct exclusions *exclusions = &shared->exclusions;
    const struct gpu_survey *survey = &fault->machine->survey;
    if (exclusions->first_count == 0)
        for (; exclusions->first_count < survey->count; exclusions->first_count++)
            memcpy(exclusions->first_uuids[exclusions->first_count],
                   survey->gpus[exclusions->first_count].uuid, sizeof fault->gpu->uuid);
    shared->charged_to[exclusions->count] = file_key(fault->job->path);
    struct dropped_gpu *dropped = &exclusions->dropped[exclusions->count++];
    dropped->ordinal = fault->gpu->ordinal;
    memcpy(dropped->uuid, fault->gpu->uuid, sizeof dropped->uuid);
    snprintf(dropped->cause, sizeof dropped->cause, "%.*s", (int)sizeof dropped->cause - 1,
             fault->cause);
    request_notify(failover->request, "%s; dropping it, and going on with the other devices",
                   dropped->cause);
}

// Lets the command use the GPUs again that were dropped while this job file ran.
static void give_back(struct failover_state *shared, const char *job_file) {
    struct exclusions *exclusions = &shared->exclusions;
    struct label key = file_key(job_file);
    int kept = 0;
    for (int i = 0; i < exclusions->count; i++) {
        if (strcmp(shared->charged_to[i].text, key.text) == 0)
            continue;
        shared->charged_to[kept] = shared->charged_to[i];
        exclusions->dropped[kept++] = exclusions->dropped[i];
    }
    exclusions->count = kept;
}

static bool blame(struct failover *failover, const struct gpu_fault *fault) {
    struct failover_state *shared = failover->shared;
    if (has_other_workers(fault) && shared->exclusions.count < MAX_GPUS) {
        drop(failover, fault);
        return true;
    }
    give_back(shared, fault->job->path);
    if (fault->beside_others) {
        shared->serial_file = file_key(fault->job->path);
        request_notify(failover->request,
                       "%s; going on with one point at a time, to find the one at fault",
                       fault->cause);
    }
    return fault->beside_others;
}

bool failover_blame(struct failover *failover, struct gpu_fault fault) {
    if (!failover->shared)
        return false;
    pthread_mutex_lock(&lock);
    bool goes_on = failover->blamed || blame(failover, &fault);
    failover->blamed = true;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

// Returns the position of the open run with this key, or `open_count` if there is none.
static size_t find_open(const struct failover_state *state, const char *key) {
    size_t at = 0;
    while (at < state->open_count && strcmp(state->open[at].key.text, key) != 0)
        at++;
    return at;
}

void failover_open_run(struct failover *failover, struct open_run run) {
    struct failover_state *shared = failover->shared;
    if (!shared)
        return;
    pthread_mutex_lock(&lock);
    if (find_open(shared, run.key.text) == shared->open_count &&
        shared->open_count < COUNT_OF(shared->open))
        shared->open[shared->open_count++] = run;
    pthread_mutex_unlock(&lock);
}

void failover_close_run(struct failover *failover, const char *key, enum status status) {
    struct failover_state *shared = failover->shared;
    if (!shared)
        return;
    pthread_mutex_lock(&lock);
    size_t at = find_open(shared, key);
    if (at < shared->open_count)
        shared->open[at] = shared->open[--shared->open_count];
    shared->status = batch_graver_status(shared->status, status);
    pthread_mutex_unlock(&lock);
}

const struct open_run *failover_find_open_run(const struct failover *failover, const char *key) {
    size_t at = find_open(&failover->previous, key);
    return at < failover->previous.open_count ? &failover->previous.open[at] : NULL;
}

void failover_set_lost_run(struct failover *failover, struct label key, const struct error *error) {
    pthread_mutex_lock(&lock);
    failover->shared->lost_key = key;
    failover->shared->lost_error = *error;
    pthread_mutex_unlock(&lock);
}

enum status failover_check_lost_run(const struct failover *failover, const char *key,
                                    struct error *error) {
    if (strcmp(failover->previous.lost_key.text, key) == 0)
        *error = failover->previous.lost_error;
    return error->status;
}

void failover_exit(struct failover *failover, enum status status) {
    pthread_mutex_lock(&lock);
    _exit((int)batch_graver_status(failover->shared->status, status));
}

bool failover_allows_slots(const struct failover *failover, const char *job_file) {
    const char *serial = failover->previous.serial_file.text;
    return !serial[0] || strcmp(serial, file_key(job_file).text) != 0;
}
