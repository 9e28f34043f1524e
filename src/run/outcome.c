#include "run/outcome.h"

#include "base/system/host.h"
#include "machine/ranks.h"

const char *stage_name(enum stage stage) {
    static const char *const names[STAGE_COUNT] = {"plan",     "start",   "compile",  "read",
                                                   "upload",   "compute", "download", "write",
                                                   "validate", "publish"};
    return names[stage];
}

int count_workers(const struct machine *machine, const struct outcome *outcome) {
    int count = machine->entry_count;
    for (int i = 0; i < outcome->follower_count; i++)
        count += outcome->followers[i].worker_count;
    return count;
}

struct worker_outcome describe_worker(const struct machine *machine, const struct outcome *outcome,
                                      int index) {
    if (index >= machine->entry_count) {
        const struct follower_outcome *follower = outcome->followers;
        for (index -= machine->entry_count; index >= follower->worker_count; follower++)
            index -= follower->worker_count;
        return follower->workers[index];
    }
    const struct machine_entry *entry = &machine->entries[index];
    return (struct worker_outcome){.rank = ranks_own(),
                                   .host = host_name(),
                                   .device = machine_entry_name(entry),
                                   .name =
                                       label_format("%.191s", entry->gpu ? entry->gpu->name : ""),
                                   .uuid = label_format("%s", entry->gpu ? entry->gpu->uuid : ""),
                                   .threads = entry->threads,
                                   .done = outcome->entries[index]};
}

struct work_totals outcome_sum(const struct outcome *outcome, const struct machine *machine) {
    struct work_totals all = {outcome->resumed_chunks, outcome->resumed_checked,
                              outcome->resumed_from_gpu};
    for (int i = 0, count = count_workers(machine, outcome); i < count; i++) {
        struct worker_outcome worker = describe_worker(machine, outcome, i);
        all.chunks += worker.done.chunks;
        all.checked += worker.done.checked;
        all.on_gpu |= worker.uuid.text[0] && worker.done.started;
    }
    return all;
}

double outcome_stage_seconds(const struct outcome *outcome, enum stage stage) {
    double seconds = outcome->stage_seconds[stage];
    for (int i = 0; i < outcome->follower_count; i++)
        seconds += outcome->followers[i].stage_seconds[stage];
    return seconds;
}

void outcome_free(struct outcome *outcome) {
    text_free(&outcome->notices);
    text_free(&outcome->kernel_report);
    arena_free(&outcome->arena);
}
