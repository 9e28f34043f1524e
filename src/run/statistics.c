#include "run/statistics.h"

#include <pthread.h>
#include <string.h>

#include "base/system.h"
#include "base/system/host.h"
#include "machine/ranks.h"

// One lock serves all runs, so that statistics are plain data. It is held for a few additions.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

const char *statistics_stage_name(enum stage stage) {
    static const char *const names[STAGE_COUNT] = {"plan",     "start",   "compile",  "read",
                                                   "upload",   "compute", "download", "write",
                                                   "validate", "publish"};
    return names[stage];
}

void statistics_add_time(struct statistics *statistics, enum stage stage, double start) {
    double seconds = system_seconds() - start;
    pthread_mutex_lock(&lock);
    statistics->stage_seconds[stage] += seconds;
    pthread_mutex_unlock(&lock);
}

void statistics_add_chunk(struct statistics *statistics, int entry, bool unplanned) {
    pthread_mutex_lock(&lock);
    statistics->chunks_total += unplanned;
    statistics->entries[entry].chunks++;
    pthread_mutex_unlock(&lock);
}

void statistics_add_check(struct statistics *statistics, int entry, double compute_seconds) {
    pthread_mutex_lock(&lock);
    statistics->entries[entry].checked++;
    statistics->entries[entry].check_seconds += compute_seconds;
    pthread_mutex_unlock(&lock);
}

void statistics_add_worker(struct statistics *statistics, int entry, struct device_times times) {
    pthread_mutex_lock(&lock);
    statistics->stage_seconds[STAGE_UPLOAD] += times.upload;
    statistics->stage_seconds[STAGE_COMPUTE] += times.compute;
    statistics->stage_seconds[STAGE_DOWNLOAD] += times.download;
    statistics->entries[entry].started = true;
    statistics->entries[entry].compute_seconds += times.compute;
    pthread_mutex_unlock(&lock);
}

void statistics_copy_times(const struct statistics *statistics, double seconds[STAGE_COUNT]) {
    pthread_mutex_lock(&lock);
    memcpy(seconds, statistics->stage_seconds, sizeof statistics->stage_seconds);
    pthread_mutex_unlock(&lock);
}

int statistics_count_workers(const struct statistics *statistics, const struct machine *machine) {
    int count = machine->entry_count;
    for (int i = 0; i < statistics->follower_count; i++)
        count += statistics->followers[i].worker_count;
    return count;
}

struct worker_statistics statistics_describe_worker(const struct statistics *statistics,
                                                    const struct machine *machine, int index) {
    if (index >= machine->entry_count) {
        const struct rank_statistics *follower = statistics->followers;
        for (index -= machine->entry_count; index >= follower->worker_count; follower++)
            index -= follower->worker_count;
        return follower->workers[index];
    }
    const struct machine_entry *entry = &machine->entries[index];
    return (struct worker_statistics){
        .rank = ranks_own(),
        .host = host_name(),
        .device = machine_entry_name(entry),
        .name = label_format("%.191s", entry->gpu ? entry->gpu->name : ""),
        .uuid = label_format("%s", entry->gpu ? entry->gpu->uuid : ""),
        .threads = entry->threads,
        .done = statistics->entries[index]};
}

static void add_entry(struct work_totals *totals, const struct entry_statistics *done,
                      bool is_gpu) {
    totals->chunks += done->chunks;
    totals->checked += done->checked;
    totals->on_gpu |= is_gpu && done->started;
}

struct work_totals statistics_sum(const struct statistics *statistics,
                                  const struct machine *machine) {
    struct work_totals totals = {.chunks = statistics->resumed_chunks,
                                 .checked = statistics->resumed_checked,
                                 .on_gpu = statistics->resumed_from_gpu};
    for (int i = 0; i < machine->entry_count; i++)
        add_entry(&totals, &statistics->entries[i], machine->entries[i].gpu != NULL);
    for (int rank = 0; rank < statistics->follower_count; rank++) {
        const struct rank_statistics *follower = &statistics->followers[rank];
        for (int i = 0; i < follower->worker_count; i++)
            add_entry(&totals, &follower->workers[i].done, follower->workers[i].uuid.text[0]);
    }
    return totals;
}

double statistics_stage_seconds(const struct statistics *statistics, enum stage stage) {
    double seconds = statistics->stage_seconds[stage];
    for (int i = 0; i < statistics->follower_count; i++)
        seconds += statistics->followers[i].stage_seconds[stage];
    return seconds;
}
