// This file writes the report as JUnit XML, with a suite for each job and a case for each run.
#include "report/history/history.h"
#include "report/history/markup.h"

// Returns the JUnit element for a verdict, or NULL if it needs none. A failure is a wrong result;
// an error is a run that gave no result.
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

// Counts test cases from the number of runs with each verdict. A redone run is not a case: the run
// that took over has the same name, and stands for it.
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

static void write_output(const struct past_run *run, struct markup *xml) {
    MARKUP_LITERAL(xml, "      <system-out>");
    markup_text(xml, "run %s", run->id);
    MARKUP_LITERAL(xml, "\n");
    for (size_t i = 0; i < run->output_count; i++) {
        const struct past_output *output = &run->outputs[i];
        markup_text(xml, "%s%s%s, digest %s", output->name, output->text ? " = " : "",
                    output->text ? output->text : "", output->digest);
        MARKUP_LITERAL(xml, "\n");
    }
    if (run->change == CHANGE_DIFFERS) {
        markup_text(xml, "the digests differ from those of run %s", run->earlier->id);
        MARKUP_LITERAL(xml, "\n");
    }
    for (size_t i = 0; i < run->drop_count; i++) {
        markup_text(xml, "GPU %s was dropped: %s", run->drops[i].device, run->drops[i].cause);
        MARKUP_LITERAL(xml, "\n");
    }
    for (size_t i = 0; i < run->notice_count; i++) {
        markup_text(xml, "%s", run->notices[i]);
        MARKUP_LITERAL(xml, "\n");
    }
    MARKUP_LITERAL(xml, "</system-out>\n");
}

static void write_problem(const struct past_run *run, const char *element, struct markup *xml) {
    MARKUP_LITERAL(xml, "      <");
    markup_text(xml, "%s", element);
    markup_attribute(xml, "type", "%s", past_run_verdicts[run->verdict].name);
    markup_attribute(xml, "message", "%s", run->message);
    MARKUP_LITERAL(xml, ">");
    markup_text(xml, "%s", run->message);
    MARKUP_LITERAL(xml, "</");
    markup_text(xml, "%s", element);
    MARKUP_LITERAL(xml, ">\n");
}

static void write_case(const struct past_run *run, const char *suite, struct markup *xml) {
    MARKUP_LITERAL(xml, "    <testcase");
    markup_attribute(xml, "classname", "%s", suite);
    if (*run->params_text)
        markup_attribute(xml, "name", "%s [%s]", run->job, run->params_text);
    else
        markup_attribute(xml, "name", "%s", run->job);
    markup_attribute(xml, "time", "%.3f", run->seconds);
    MARKUP_LITERAL(xml, ">\n");
    const char *element = element_for(run->verdict);
    if (run->verdict == VERDICT_SKIPPED) {
        MARKUP_LITERAL(xml, "      <skipped");
        markup_attribute(xml, "message", "%s", run->message);
        MARKUP_LITERAL(xml, "/>\n");
    } else if (element) {
        write_problem(run, element, xml);
    }
    write_output(run, xml);
    MARKUP_LITERAL(xml, "    </testcase>\n");
}

// Writes a suite of the group's damaged runs if `damaged` is set, and otherwise of its other runs.
static void write_suite(const struct run_group *group, bool damaged, struct markup *xml) {
    const char *name = damaged ? "damaged records" : group->runs[0]->job;
    size_t only_damaged[VERDICT_COUNT] = {[VERDICT_DAMAGED] = group->verdicts[VERDICT_DAMAGED]};
    struct case_counts cases = count_cases(damaged ? only_damaged : group->verdicts);
    struct tm date = {0};
    struct label started = {""};
    gmtime_r(&group->runs[0]->started, &date);
    strftime(started.text, sizeof started.text, "%FT%T", &date);
    MARKUP_LITERAL(xml, "  <testsuite");
    markup_attribute(xml, "name", "%s", name);
    markup_attribute(xml, "tests", "%zu", cases.tests);
    markup_attribute(xml, "failures", "%zu", cases.failures);
    markup_attribute(xml, "errors", "%zu", cases.errors);
    markup_attribute(xml, "skipped", "%zu", cases.skipped);
    markup_attribute(xml, "time", "%.3f", damaged ? 0 : group->seconds);
    markup_attribute(xml, "timestamp", "%s", started.text);
    MARKUP_LITERAL(xml, ">\n");
    for (size_t i = 0; i < group->count; i++) {
        const struct past_run *run = group->runs[i];
        if (run->verdict != VERDICT_REDONE && (run->verdict == VERDICT_DAMAGED) == damaged)
            write_case(run, name, xml);
    }
    MARKUP_LITERAL(xml, "  </testsuite>\n");
}

void history_write_junit(const struct history *history, struct text *text) {
    struct markup *xml = &(struct markup){text};
    struct case_counts cases = count_cases(history->night.verdicts);
    MARKUP_LITERAL(xml,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpubatch\"");
    markup_attribute(xml, "tests", "%zu", cases.tests);
    markup_attribute(xml, "failures", "%zu", cases.failures);
    markup_attribute(xml, "errors", "%zu", cases.errors);
    markup_attribute(xml, "time", "%.3f", history->night.seconds);
    MARKUP_LITERAL(xml, ">\n");
    for (size_t i = 0; i < history->job_count; i++)
        write_suite(&history->jobs[i], false, xml);
    if (history->night.verdicts[VERDICT_DAMAGED] > 0)
        write_suite(&history->night, true, xml);
    MARKUP_LITERAL(xml, "</testsuites>\n");
}
