#include "batch/recovery/verdict.h"

#include <stdio.h>
#include <string.h>

#include "machine/ranks.h"

// Every rank reaches the same verdict, and the leader alone tells it.
static void tell(const struct batch_request *request, const char *notice) {
    if (ranks_own() == LEADER)
        request->callbacks->notice(notice);
}

static void drop(struct roster_entry *entry, enum standing standing,
                 const struct batch_request *request) {
    char notice[1024];
    entry->standing = standing;
    snprintf(notice, sizeof notice, "%s; dropping it (%s)%s, and going on with the other devices",
             entry->cause, entry->gpu.uuid, standing == STANDING_TOO_FULL ? " for this job" : "");
    tell(request, notice);
}

// Drops the suspects, unless no device would be left, and returns whether it dropped any. Either
// way none is suspect afterwards.
static bool drop_suspects(struct measures *measures, struct roster *roster,
                          const struct batch_request *request) {
    if (roster_count(roster, STANDING_SOUND) == 0)
        roster_change(roster, STANDING_SUSPECT, STANDING_SOUND);
    if (roster_count(roster, STANDING_SUSPECT) == 0)
        return false;
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].standing == STANDING_SUSPECT)
            drop(&roster->entries[i],
                 roster->entries[i].is_full ? STANDING_TOO_FULL : STANDING_DROPPED, request);
    trial_end(&measures->trial, roster);
    measures->notice[0] = '\0';
    return true;
}

void verdict_drop_failed(struct measures *measures, struct roster *roster,
                         const struct batch_request *request) {
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].standing == STANDING_SUSPECT && roster->entries[i].is_full)
            roster->entries[i].standing = STANDING_SOUND;
    drop_suspects(measures, roster, request);
}

// A lack of memory does not spread, so the GPU that reports it is the one that has it.
static bool drop_full_gpu(struct measures *measures, struct roster *roster,
                          const struct error *error, const struct batch_request *request) {
    if (error->cause != CAUSE_GPU_MEMORY || roster_count(roster, STANDING_SOUND) < 2)
        return false;
    for (struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count;
         entry++) {
        if (!roster_is_sound_gpu(entry) || strcmp(entry->gpu.uuid, error->gpu_uuid) != 0)
            continue;
        snprintf(entry->cause, sizeof entry->cause, "%.511s", error->message);
        drop(entry, STANDING_TOO_FULL, request);
        trial_end(&measures->trial, roster);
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

static struct label describe_set(const struct roster *roster) {
    struct label numbers = {""};
    int used = 0, gpus = 0;
    for (int i = 0; i < roster->count; i++) {
        const struct roster_entry *entry = &roster->entries[i];
        gpus += roster_is_sound_gpu(entry);
        if (roster_is_in_use(entry))
            numbers = label_format("%s%s%d", numbers.text, used++ ? "," : "", entry->gpu.number);
    }
    if (used == gpus)
        return label_format("on the same GPUs");
    if (ranks_count() > 1)
        return label_format("on %d of the %d GPUs", used, gpus);
    return label_format("on only device%s %s", used == 1 ? "" : "s", numbers.text);
}

// Points that now run one at a time would use the CPU too, which could hide the one at fault. The
// first set of a trial is all the GPUs and no CPU.
static void keep_sweep_off_the_cpu(struct measures *measures, struct roster *roster) {
    if (verdict_allows_slots(measures, measures->job))
        return;
    trial_end(&measures->trial, roster);
    trial_advance(&measures->trial, roster, "");
}

bool verdict_reach(struct measures *measures, struct roster *roster, struct gpu_fault *fault,
                   const struct batch_request *request) {
    if (strcmp(measures->job.text, fault->job.text) != 0) {
        verdict_give_back(measures, roster);
        *measures = (struct measures){.job = fault->job};
    }
    if (strcmp(measures->run.text, fault->run.text) != 0)
        trial_end(&measures->trial, roster);
    measures->run = fault->run;
    struct error *error = &fault->error;
    bool all_passed = roster_count(roster, STANDING_SUSPECT) == 0;
    if (drop_suspects(measures, roster, request) || drop_full_gpu(measures, roster, error, request))
        return true;
    if (fault->beside_others) {
        measures->faults_beside_others++;
        bool at_once = verdict_allows_slots(measures, fault->job);
        keep_sweep_off_the_cpu(measures, roster);
        try_again(measures, error, at_once ? "on the same GPUs" : "one point at a time", request);
        return true;
    }
    if (all_passed && trial_advance(&measures->trial, roster, error->gpu_uuid)) {
        try_again(measures, error, describe_set(roster).text, request);
        return true;
    }
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, "%s",
             all_passed
                 ? "; every GPU passes its probe, yet the run fails on any that it is given, "
                   "so the job is the likely cause"
                 : "; no GPU passes its probe");
    verdict_give_back(measures, roster);
    keep_sweep_off_the_cpu(measures, roster);
    return false;
}

bool verdict_give_back(struct measures *measures, struct roster *roster) {
    bool took_any = roster_count(roster, STANDING_TOO_FULL) > 0;
    roster_change(roster, STANDING_TOO_FULL, STANDING_SOUND);
    measures->notice[0] = '\0';
    return trial_end(&measures->trial, roster) || took_any;
}

bool verdict_allows_slots(const struct measures *measures, struct label job) {
    return measures->faults_beside_others < 2 || strcmp(measures->job.text, job.text) != 0;
}
