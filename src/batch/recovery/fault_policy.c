#include "batch/recovery/fault_policy.h"

#include <stdio.h>
#include <string.h>

#include "machine/ranks.h"

// Every rank reaches the same decision, and the leader alone tells it.
static void tell(const struct batch_request *request, const char *notice) {
    if (ranks_own() == LEADER)
        request->callbacks->notice(notice);
}

static void drop(struct device_table_entry *entry, enum health health,
                 const struct batch_request *request) {
    char notice[1024];
    entry->health = health;
    snprintf(notice, sizeof notice, "%s; dropping it (%s)%s, and going on with the other devices",
             entry->cause, entry->gpu.uuid, health == HEALTH_TOO_FULL ? " for this job" : "");
    tell(request, notice);
}

// Drops the suspects, unless no device would be left, and returns whether it dropped any. Either
// way none is suspect afterwards.
static bool drop_suspects(struct measures *measures, struct device_table *table,
                          const struct batch_request *request) {
    if (device_table_count(table, HEALTH_SOUND) == 0)
        device_table_change(table, HEALTH_SUSPECT, HEALTH_SOUND);
    if (device_table_count(table, HEALTH_SUSPECT) == 0)
        return false;
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].health == HEALTH_SUSPECT)
            drop(&table->entries[i], table->entries[i].is_full ? HEALTH_TOO_FULL : HEALTH_DROPPED,
                 request);
    retry_end(&measures->retry, table);
    measures->notice[0] = '\0';
    return true;
}

void fault_policy_drop_failed(struct measures *measures, struct device_table *table,
                              const struct batch_request *request) {
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].health == HEALTH_SUSPECT && table->entries[i].is_full)
            table->entries[i].health = HEALTH_SOUND;
    drop_suspects(measures, table, request);
}

// A lack of memory does not spread, so the GPU that reports it is the one that has it.
static bool drop_full_gpu(struct measures *measures, struct device_table *table,
                          const struct error *error, const struct batch_request *request) {
    if (error->cause != CAUSE_GPU_MEMORY || device_table_count(table, HEALTH_SOUND) < 2)
        return false;
    for (struct device_table_entry *entry = table->entries; entry < table->entries + table->count;
         entry++) {
        if (!device_table_is_sound_gpu(entry) || strcmp(entry->gpu.uuid, error->gpu_uuid) != 0)
            continue;
        snprintf(entry->cause, sizeof entry->cause, "%.511s", error->message);
        drop(entry, HEALTH_TOO_FULL, request);
        retry_end(&measures->retry, table);
        measures->notice[0] = '\0';
        return true;
    }
    return false;
}

static void try_again(struct measures *measures, const struct error *error, const char *how,
                      const struct batch_request *request) {
    snprintf(measures->notice, sizeof measures->notice,
             "%.600s; the probes single out no GPU, so trying again %.200s", error->message, how);
    tell(request, measures->notice);
}

static struct label describe_set(const struct device_table *table) {
    struct label numbers = {""};
    int used = 0, gpus = 0;
    for (int i = 0; i < table->count; i++) {
        const struct device_table_entry *entry = &table->entries[i];
        gpus += device_table_is_sound_gpu(entry);
        if (device_table_is_in_use(entry))
            numbers = label_format("%s%s%d", numbers.text, used++ ? "," : "", entry->gpu.number);
    }
    if (used == gpus)
        return label_format("on the same GPUs");
    if (ranks_count() > 1)
        return label_format("on %d of the %d GPUs", used, gpus);
    return label_format("on only device%s %s", used == 1 ? "" : "s", numbers.text);
}

// Points that now run one at a time would use the CPU too, which could hide the one at fault. The
// first set of a retry is all the GPUs and no CPU.
static void keep_sweep_off_the_cpu(struct measures *measures, struct device_table *table) {
    if (fault_policy_allows_slots(measures, measures->job))
        return;
    retry_end(&measures->retry, table);
    retry_advance(&measures->retry, table, "");
}

bool fault_policy_decide(struct measures *measures, struct device_table *table,
                         struct gpu_fault *fault, const struct batch_request *request) {
    if (strcmp(measures->job.text, fault->job.text) != 0) {
        fault_policy_give_back(measures, table);
        *measures = (struct measures){.job = fault->job};
    }
    if (strcmp(measures->run.text, fault->run.text) != 0)
        retry_end(&measures->retry, table);
    measures->run = fault->run;
    struct error *error = &fault->error;
    bool all_passed = device_table_count(table, HEALTH_SUSPECT) == 0;
    if (drop_suspects(measures, table, request) || drop_full_gpu(measures, table, error, request))
        return true;
    if (fault->beside_others) {
        measures->faults_beside_others++;
        bool at_once = fault_policy_allows_slots(measures, fault->job);
        keep_sweep_off_the_cpu(measures, table);
        try_again(measures, error, at_once ? "on the same GPUs" : "one point at a time", request);
        return true;
    }
    if (all_passed && retry_advance(&measures->retry, table, error->gpu_uuid)) {
        try_again(measures, error, describe_set(table).text, request);
        return true;
    }
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, "%s",
             all_passed
                 ? "; every GPU passes its probe, yet the run fails on any that it is given, "
                   "so the job is the likely cause"
                 : "; no GPU passes its probe");
    fault_policy_give_back(measures, table);
    keep_sweep_off_the_cpu(measures, table);
    return false;
}

bool fault_policy_give_back(struct measures *measures, struct device_table *table) {
    bool took_any = device_table_count(table, HEALTH_TOO_FULL) > 0;
    device_table_change(table, HEALTH_TOO_FULL, HEALTH_SOUND);
    measures->notice[0] = '\0';
    return retry_end(&measures->retry, table) || took_any;
}

bool fault_policy_allows_slots(const struct measures *measures, struct label job) {
    return measures->faults_beside_others < 2 || strcmp(measures->job.text, job.text) != 0;
}
