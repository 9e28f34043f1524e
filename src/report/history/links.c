// This file links each run to the earlier one that it is compared with, and to a later one that
// took over its work.
#include <stdlib.h>
#include <string.h>

#include "report/history/history.h"

struct keyed_run {
    uint64_t key;
    struct past_run *run;
};

// Links the runs of a chain: those with one key, oldest first.
typedef void link_chain(const struct history *history, const struct keyed_run *chain, size_t count);

// Ties are broken by address, which is the order of time because the history's runs are sorted.
static int by_key(const void *left, const void *right) {
    const struct keyed_run *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->run > b->run) - (a->run < b->run);
}

// Sets each run's `earlier`. A run of an earlier night is preferred, so that running a job twice
// does not hide a change.
static void link_earlier(const struct history *history, const struct keyed_run *chain, size_t count,
                         bool by_series) {
    const struct past_run *last = NULL, *last_before_night = NULL;
    for (size_t i = 0; i < count; i++) {
        struct past_run *run = chain[i].run;
        if (run->output_count == 0)
            continue;
        if (by_series)
            run->series_earlier = last;
        if (!run->earlier)
            run->earlier = last_before_night ? last_before_night : last;
        last = run;
        if (run->ended < history->from)
            last_before_night = run;
    }
}

static void link_identical(const struct history *history, const struct keyed_run *chain,
                           size_t count) {
    link_earlier(history, chain, count, false);
    for (size_t i = 0; i < count; i++) {
        struct past_run *run = chain[i].run;
        // Two files may give their jobs one name, and neither finishes the other's work.
        size_t next = i + 1;
        while (run->verdict != VERDICT_OK && next < count &&
               strcmp(run->job_file, chain[next].run->job_file) != 0)
            next++;
        if (run->verdict == VERDICT_OK || next == count)
            continue;
        run->later = chain[next].run;
        if (run->verdict == VERDICT_INTERRUPTED)
            run->verdict = VERDICT_REDONE;
    }
}

static void link_series(const struct history *history, const struct keyed_run *chain,
                        size_t count) {
    link_earlier(history, chain, count, true);
}

static void for_each_chain(const struct history *history, struct keyed_run *keyed, size_t count,
                           link_chain *link) {
    qsort(keyed, count, sizeof *keyed, by_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keyed[end].key == keyed[first].key)
            end++;
        link(history, keyed + first, end - first);
    }
}

static enum change compare_with_earlier(const struct past_run *run) {
    if (run->output_count == 0)
        return CHANGE_NO_RESULTS;
    if (!run->earlier)
        return CHANGE_FIRST;
    if (run->digests == run->earlier->digests)
        return CHANGE_SAME;
    return run->identity == run->earlier->identity ? CHANGE_DIFFERS : CHANGE_NEW_DATE;
}

bool history_link_runs(struct history *history) {
    struct keyed_run *keyed = arena_allocate(&history->arena, history->run_count, sizeof *keyed);
    if (!keyed)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < history->run_count; i++)
        if (history->runs[i].verdict != VERDICT_DAMAGED)
            keyed[count++] = (struct keyed_run){history->runs[i].identity, &history->runs[i]};
    for_each_chain(history, keyed, count, link_identical);
    for (size_t i = 0; i < count; i++)
        keyed[i].key = keyed[i].run->series;
    for_each_chain(history, keyed, count, link_series);
    for (size_t i = 0; i < count; i++)
        keyed[i].run->change = compare_with_earlier(keyed[i].run);
    return true;
}
