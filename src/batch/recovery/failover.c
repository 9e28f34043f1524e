#include "batch/recovery/failover.h"

#include <pthread.h>
#include <string.h>

#include "base/system.h"
#include "batch/batch.h"
#include "batch/recovery/probes.h"
#include "machine/ranks.h"
#include "run/checkpoint/fingerprints.h"

// Guards the shared state among this process's threads. Only one process uses it at a time.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void failover_init(struct failover *failover, struct batch_request *request) {
    *failover = (struct failover){.request = request, .previous.token = system_random_word() | 1};
}

enum status failover_start(struct failover *failover, struct error *error) {
    void *memory = NULL;
    struct supervision supervision = {.shared_bytes = sizeof *failover->shared,
                                      .gpu_timeout = failover->request->settings.gpu_timeout,
                                      .catches_signals = true};
    TRY(failover->request->callbacks->supervise(supervision, &memory, error));
    failover->shared = memory;
    // The token was drawn before the first process began, so all have the same.
    failover->shared->state.token = failover->previous.token;
    return STATUS_OK;
}

// A command's only device is never dropped, so a probe would tell nothing of use.
void failover_probe(struct failover *failover) {
    struct failover_memory *shared = failover->shared;
    if (!shared->state.needs_probes || device_table_count(&shared->table, HEALTH_SOUND) < 2)
        return;
    // Probes that a signal cut short say nothing about the fault. Ranks still have to deal with it,
    // since the others may have had no signal.
    if (!probes_run(&shared->table, failover->request->settings.gpu_timeout) && ranks_count() == 1)
        shared->state.fault = (struct gpu_fault){0};
}

enum status failover_take_over(struct failover *failover, struct error *error) {
    struct failover_state *state = &failover->shared->state;
    struct device_table *table = &failover->shared->table;
    if (state->fault.error.status == STATUS_OK)
        fault_policy_drop_failed(&state->measures, table, failover->request);
    else if (!fault_policy_decide(&state->measures, table, &state->fault, failover->request))
        state->lost = state->fault;
    state->fault = (struct gpu_fault){0};
    state->needs_probes = false;
    failover->previous = *state;
    return device_table_apply(table, &failover->view, &failover->request->settings, error);
}

// Only a process's first fault counts. It makes other GPUs fail too, and is their cause.
static bool note_fault(struct failover_state *state, struct device_table *table,
                       const struct gpu_fault *fault) {
    state->needs_probes = true;
    if (!error_is_of_gpu(&fault->error))
        return false;
    if (!fault->beside_others && device_table_count(table, HEALTH_SOUND) == 1) {
        fault_policy_give_back(&state->measures, table);
        return false;
    }
    if (state->fault.error.status == STATUS_OK)
        state->fault = *fault;
    return true;
}

static void note_left_out(struct failover_state *state, const struct machine *machine) {
    for (int i = 0; i < machine->survey.count; i++) {
        const char *notice = machine->survey.gpus[i].problem;
        size_t length = strlen(state->left_out);
        if (notice[0] && length + strlen(notice) + 1 < sizeof state->left_out)
            stpcpy(stpcpy(state->left_out + length, notice), "\n");
    }
}

bool failover_note_fault(struct failover *failover, const struct machine *machine,
                         const struct gpu_fault *fault) {
    struct failover_memory *shared = failover->shared;
    pthread_mutex_lock(&lock);
    if (shared->table.count == 0)
        device_table_fill(&shared->table, machine);
    if (!shared->state.left_out[0])
        note_left_out(&shared->state, machine);
    bool goes_on = note_fault(&shared->state, &shared->table, fault);
    pthread_mutex_unlock(&lock);
    return goes_on;
}

void failover_set_lost_run(struct failover *failover, const struct gpu_fault *fault) {
    pthread_mutex_lock(&lock);
    failover->shared->state.lost = *fault;
    pthread_mutex_unlock(&lock);
}

enum status failover_recall_run(const struct failover *failover, const char *key,
                                const struct job *job, struct result *result) {
    const struct gpu_fault *lost = &failover->previous.lost;
    const struct measures *measures = &failover->previous.measures;
    if (failover->previous.left_out[0])
        text_format(&result->notices, "%s", failover->previous.left_out);
    if (measures->notice[0] && strcmp(measures->run.text, key) == 0)
        text_format(&result->notices, "%s\n", measures->notice);
    if (lost->error.status == STATUS_OK || strcmp(lost->run.text, key) != 0)
        return STATUS_OK;
    // Between two launches the user may have mended the job.
    if (failover->relaunched && strcmp(fingerprint_job(job).text, lost->fingerprint.text) != 0)
        return STATUS_OK;
    result->error = lost->error;
    result->can_resume = lost->can_resume;
    return result->error.status;
}

struct label failover_job_key(const char *path, size_t repeats) {
    struct fingerprint key = {0};
    fingerprint_add_path(&key, path);
    fingerprint_add(&key, &repeats, sizeof repeats);
    return fingerprint_text(key);
}

// No run is going on between two job files, so this needs no lock.
bool failover_end_job(struct failover *failover, struct label job) {
    struct failover_memory *shared = failover->shared;
    return shared && strcmp(shared->state.measures.job.text, job.text) == 0 &&
           fault_policy_give_back(&shared->state.measures, &shared->table);
}

// Returns the position of the open run with this key, or `open_count` if there is none.
static size_t find_open(const struct failover_state *state, const char *key) {
    size_t at = 0;
    while (at < state->open_count && strcmp(state->open[at].key.text, key) != 0)
        at++;
    return at;
}

void failover_open_run(struct failover *failover, struct open_run run) {
    if (!failover->shared)
        return;
    struct failover_state *shared = &failover->shared->state;
    pthread_mutex_lock(&lock);
    if (find_open(shared, run.key.text) == shared->open_count &&
        shared->open_count < COUNT_OF(shared->open))
        shared->open[shared->open_count++] = run;
    pthread_mutex_unlock(&lock);
}

void failover_close_run(struct failover *failover, const char *key, enum status status) {
    if (!failover->shared)
        return;
    struct failover_state *shared = &failover->shared->state;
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

enum status failover_freeze(struct failover *failover, enum status status) {
    pthread_mutex_lock(&lock);
    return batch_graver_status(failover->shared->state.status, status);
}
