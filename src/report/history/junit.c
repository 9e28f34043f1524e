// The report as JUnit XML: a suite per job and a case per run.
#include "report/history/escape.h"
#include "report/history/history.h"

// A failure is a wrong result; an error is a run that gave none.
static const char *element_for(enum verdict verdict) {
    if (verdict == VERDICT_MISMATCH || verdict == VERDICT_EXPECTATION_FAILED)
        return "failure";
    return verdict == VERDICT_SKIPPED         ? "skipped"
           : verdict_needs_attention(verdict) ? "error"
                                              : NULL;
}

struct case_counts {
    size_t tests, failures, errors, skipped;
};

// A redone run is no case: the run that took over has its name and speaks for it.
static struct case_counts count_cases(const size_t counts[VERDICT_COUNT]) {
    struct case_counts cases = {.failures =
                                    counts[VERDICT_MISMATCH] + counts[VERDICT_EXPECTATION_FAILED],
                                .skipped = counts[VERDICT_SKIPPED]};
    for (enum verdict verdict = 0; verdict_needs_attention(verdict); verdict++)
        cases.tests += counts[verdict];
    cases.errors = cases.tests - cases.failures - cases.skipped;
    cases.tests += counts[VERDICT_OK];
    return cases;
}

static void write_output(const struct past_run *run, struct text *text) {
    markup(text, "      <system-out>run %s\n", run->id);
    for (size_t i = 0; i < run->output_count; i++) {
        const struct past_output *output = &run->outputs[i];
        markup(text, "%s%s%s, digest %s\n", output->name, output->text ? " = " : "",
               output->text ? output->text : "", output->digest);
    }
    if (run->change == CHANGE_DIFFERS)
        markup(text, "the digests differ from those of run %s\n", run->earlier->id);
    for (size_t i = 0; i < run->drop_count; i++)
        markup(text, "GPU %s was dropped: %s\n", run->drops[i].device, run->drops[i].cause);
    for (size_t i = 0; i < run->notice_count; i++)
        markup(text, "%s\n", run->notices[i]);
    markup(text, "</system-out>\n");
}

static void write_case(const struct past_run *run, const char *suite, struct text *text) {
    markup(text, "    <testcase classname=\"%s\" name=\"%s", suite, run->job);
    if (*run->params_text)
        markup(text, " [%s]", run->params_text);
    markup(text, "\" time=\"%.3f\">\n", run->seconds);
    const char *element = element_for(run->verdict);
    if (run->verdict == VERDICT_SKIPPED)
        markup(text, "      <skipped message=\"%s\"/>\n", run->message);
    else if (element)
        markup(text, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", element,
               verdicts[run->verdict].name, run->message, run->message, element);
    write_output(run, text);
    markup(text, "    </testcase>\n");
}

// Takes the group's damaged runs, or the others.
static void write_suite(const struct run_group *group, bool damaged, struct text *text) {
    const char *name = damaged ? "damaged records" : group->runs[0]->job;
    size_t only_damaged[VERDICT_COUNT] = {[VERDICT_DAMAGED] = group->verdicts[VERDICT_DAMAGED]};
    struct case_counts cases = count_cases(damaged ? only_damaged : group->verdicts);
    struct tm date = {0};
    struct label started = {""};
    gmtime_r(&group->runs[0]->started, &date);
    strftime(started.text, sizeof started.text, "%FT%T", &date);
    markup(text,
           "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" "
           "time=\"%.3f\" timestamp=\"%s\">\n",
           name, cases.tests, cases.failures, cases.errors, cases.skipped,
           damaged ? 0 : group->seconds, started.text);
    for (size_t i = 0; i < group->count; i++) {
        const struct past_run *run = group->runs[i];
        if (run->verdict != VERDICT_REDONE && (run->verdict == VERDICT_DAMAGED) == damaged)
            write_case(run, name, text);
    }
    markup(text, "  </testsuite>\n");
}

void history_write_junit(const struct history *history, struct text *text) {
    struct case_counts cases = count_cases(history->night.verdicts);
    markup(text,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
           "<testsuites name=\"gpubatch\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
           "time=\"%.3f\">\n",
           cases.tests, cases.failures, cases.errors, history->night.seconds);
    for (size_t i = 0; i < history->job_count; i++)
        write_suite(&history->jobs[i], false, text);
    if (history->night.verdicts[VERDICT_DAMAGED] > 0)
        write_suite(&history->night, true, text);
    markup(text, "</testsuites>\n");
}
