// This file adds up the night's runs: as a whole, by job, by row of the table and by device.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "report/history/history.h"

#define MAX_ROWS_OF_A_JOB 8
#define MAX_STAGES 16

// Returns the stage that bounded the most run time, or "" if no run names one.
static const char *longest_bound(const struct run_group *group) {
    struct {
        const char *name;
        double seconds;
    } stages[MAX_STAGES] = {0};
    size_t longest = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct past_run *run = group->runs[i];
        size_t at = 0;
        while (at < MAX_STAGES && stages[at].name && strcmp(stages[at].name, run->bound_by) != 0)
            at++;
        if (!*run->bound_by || at == MAX_STAGES)
            continue;
        stages[at].name = run->bound_by;
        stages[at].seconds += run->seconds;
        longest = stages[at].seconds > stages[longest].seconds ? at : longest;
    }
    return stages[longest].name ? stages[longest].name : "";
}

// Adds two amounts, each of which is negative if it is unknown.
static double add_known(double total, double amount) {
    return amount < 0 ? total : fmax(total, 0) + amount;
}

static struct run_group make_group(const struct past_run **runs, size_t count) {
    struct run_group group = {
        .runs = runs, .count = count, .verdict = VERDICT_OK, .cost = -1, .joules = -1};
    for (size_t i = 0; i < count; i++) {
        const struct past_run *run = runs[i];
        group.verdicts[run->verdict]++;
        group.changes[run->change]++;
        group.attention_count += verdict_needs_attention(run->verdict);
        if (run->verdict < group.verdict && run->verdict != VERDICT_REDONE)
            group.verdict = run->verdict;
        group.seconds += run->seconds;
        // A redone run's chunks are counted again by the run that resumed it.
        if (run->verdict != VERDICT_REDONE) {
            group.chunks_checked += run->chunks_checked;
            group.chunks_on_gpu_runs += run->chunks_on_gpu_runs;
        }
        group.cost = add_known(group.cost, run->cost);
        group.joules = add_known(group.joules, run->joules);
    }
    if (count > 0 && group.verdicts[VERDICT_REDONE] == count)
        group.verdict = VERDICT_REDONE;
    group.bound_by = longest_bound(&group);
    return group;
}

// Ties are broken by address, which is the order of time because the history's runs are sorted.
static int by_job(const void *left, const void *right) {
    const struct past_run *a = *(const struct past_run *const *)left;
    const struct past_run *b = *(const struct past_run *const *)right;
    int order = strcmp(a->job, b->job);
    return order ? order : (a > b) - (a < b);
}

static int by_first_run(const void *left, const void *right) {
    const struct run_group *a = left, *b = right;
    return (a->runs[0] > b->runs[0]) - (a->runs[0] < b->runs[0]);
}

static bool append_group(struct history *history, struct run_group **groups, size_t *count,
                         struct run_group group) {
    return ARRAY_APPEND(&history->arena, *groups, *count, group);
}

static bool add_job(struct history *history, const struct past_run **runs, size_t count) {
    struct run_group job = make_group(runs, count);
    if (!append_group(history, &history->jobs, &history->job_count, job))
        return false;
    if (count > MAX_ROWS_OF_A_JOB && !history->request.show_all)
        return append_group(history, &history->rows, &history->row_count, job);
    for (size_t i = 0; i < count; i++)
        if (!append_group(history, &history->rows, &history->row_count, make_group(runs + i, 1)))
            return false;
    return true;
}

static bool group_by_job(struct history *history) {
    const struct run_group *night = &history->night;
    const struct past_run **runs = arena_allocate(&history->arena, night->count, sizeof(void *));
    if (!runs)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < night->count; i++)
        if (night->runs[i]->verdict != VERDICT_DAMAGED)
            runs[count++] = night->runs[i];
    if (count == 0)
        return true;
    qsort(runs, count, sizeof(void *), by_job);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(runs[end]->job, runs[first]->job) == 0)
            end++;
        if (!add_job(history, runs + first, end - first))
            return false;
    }
    qsort(history->jobs, history->job_count, sizeof *history->jobs, by_first_run);
    qsort(history->rows, history->row_count, sizeof *history->rows, by_first_run);
    return true;
}

// Compares by UUID where there is one, since CUDA_VISIBLE_DEVICES renumbers the GPUs.
static bool is_same_device(const struct past_worker *a, const struct past_worker *b) {
    return strcmp(a->uuid, b->uuid) == 0 && strcmp(a->host, b->host) == 0 &&
           (*a->uuid || strcmp(a->device, b->device) == 0);
}

size_t history_device_index(const struct history *history, const struct past_worker *worker) {
    size_t index = 0;
    while (index < history->device_count && !is_same_device(history->devices[index].worker, worker))
        index++;
    return index;
}

// Finds the worker's device, or adds it. Returns NULL if memory runs out.
static struct device_share *find_device(struct history *history, const struct past_worker *worker) {
    size_t index = history_device_index(history, worker);
    if (index < history->device_count)
        return &history->devices[index];
    if (!ARRAY_GROW(&history->arena, history->devices, history->device_count))
        return NULL;
    history->devices[history->device_count].worker = worker;
    return &history->devices[history->device_count++];
}

// Counts a drop against its GPU, which need not be among the run's workers.
static bool count_drop(struct history *history, const struct past_run *run,
                       const struct past_drop *drop) {
    for (size_t i = 0; *drop->uuid && i < history->device_count; i++) {
        if (strcmp(history->devices[i].worker->uuid, drop->uuid) == 0) {
            history->devices[i].drops++;
            return true;
        }
    }
    struct past_worker *worker = arena_allocate(&history->arena, 1, sizeof *worker);
    if (!worker)
        return false;
    *worker = (struct past_worker){
        .device = drop->device, .name = "", .uuid = drop->uuid, .host = run->host};
    struct device_share *device = find_device(history, worker);
    if (device)
        device->drops++;
    return device != NULL;
}

static int by_place(const void *left, const void *right) {
    const struct past_worker *a = ((const struct device_share *)left)->worker;
    const struct past_worker *b = ((const struct device_share *)right)->worker;
    int order = text_compare_naturally(a->host, b->host);
    order = order ? order : text_compare_naturally(a->device, b->device);
    return order ? order : strcmp(a->uuid, b->uuid);
}

static bool group_by_device(struct history *history) {
    const struct run_group *night = &history->night;
    double chunks = 0;
    for (size_t i = 0; i < night->count; i++) {
        for (size_t j = 0; j < night->runs[i]->worker_count; j++) {
            const struct past_worker *worker = &night->runs[i]->workers[j];
            struct device_share *device = find_device(history, worker);
            if (!device)
                return false;
            device->chunks += worker->chunks;
            device->seconds += worker->seconds;
            chunks += worker->chunks;
        }
    }
    for (size_t i = 0; i < night->count; i++)
        for (size_t j = 0; j < night->runs[i]->drop_count; j++)
            if (!count_drop(history, night->runs[i], &night->runs[i]->drops[j]))
                return false;
    for (size_t i = 0; chunks > 0 && i < history->device_count; i++)
        history->devices[i].share = history->devices[i].chunks / chunks;
    if (history->device_count == 0)
        return true;
    struct device_share *devices = history->devices;
    qsort(devices, history->device_count, sizeof *devices, by_place);
    history->several_hosts =
        strcmp(devices[0].worker->host, devices[history->device_count - 1].worker->host) != 0;
    return true;
}

bool history_group_runs(struct history *history) {
    const struct past_run **runs =
        arena_allocate(&history->arena, history->run_count, sizeof(void *));
    if (!runs)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < history->run_count; i++)
        if (history_is_in_night(history, &history->runs[i]))
            runs[count++] = &history->runs[i];
    history->night = make_group(runs, count);
    return group_by_job(history) && group_by_device(history);
}
