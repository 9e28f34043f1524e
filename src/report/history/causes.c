// This file chooses which of the runs that need attention the report lists, and in what order.
#include <string.h>

#include "report/history/history.h"

// Without --all, the report lists at most so many runs.
#define MAX_CAUSES 3   // for each job and verdict
#define MAX_DAMAGED 50 // with damaged records

// Returns whether a later run failed in the same way, as when a resumed command meets its bad input
// again.
static bool is_repeated_later(const struct history *history, const struct past_run *run) {
    const struct past_run *later = run->later;
    return !history->request.show_all && later && history_is_in_night(history, later) &&
           later->verdict == run->verdict && strcmp(later->message, run->message) == 0;
}

static void visit_causes(const struct history *history, const struct run_group *group,
                         enum verdict verdict, void *context, history_cause_visitor *visit) {
    size_t most = verdict == VERDICT_DAMAGED ? MAX_DAMAGED : MAX_CAUSES, shown = 0;
    const struct past_run *last = NULL;
    for (size_t i = 0; i < group->count && (shown < most || history->request.show_all); i++) {
        const struct past_run *run = group->runs[i];
        if (run->verdict != verdict || is_repeated_later(history, run))
            continue;
        if (last)
            visit(context, last, 0);
        last = run;
        shown++;
    }
    if (last)
        visit(context, last, group->verdicts[verdict] - shown);
}

void history_for_each_cause(const struct history *history, void *context,
                            history_cause_visitor *visit) {
    for (enum verdict verdict = 0; verdict_needs_attention(verdict); verdict++) {
        if (verdict == VERDICT_DAMAGED)
            visit_causes(history, &history->night, verdict, context, visit);
        for (size_t i = 0; verdict != VERDICT_SKIPPED && i < history->job_count; i++)
            visit_causes(history, &history->jobs[i], verdict, context, visit);
    }
    // Skipped runs come last, since they only follow from another failure.
    for (size_t i = 0; i < history->job_count; i++)
        visit_causes(history, &history->jobs[i], VERDICT_SKIPPED, context, visit);
}
