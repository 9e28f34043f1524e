// This file describes a run in words: the summary on the terminal, and run.log.
#include <inttypes.h>
#include <math.h>

#include "base/display/printable.h"
#include "base/version.h"
#include "machine/ranks.h"
#include "report/bound.h"
#include "report/report.h"

#define LINE_WIDTH 100

struct printer {
    struct text *text;
    enum dtype dtype;
    const struct shape *shape;
    const void *values;
    int64_t next;
    size_t line_start;
    int margin;
};

static void break_line(struct printer *printer, int axis) {
    text_format(printer->text, "\n");
    printer->line_start = printer->text->length;
    text_format(printer->text, "%*s", printer->margin + axis + 1, "");
}

// Prints an array as nested lists, with each innermost list on a line of its own.
static void write_axis(struct printer *printer, int axis) {
    const struct shape *shape = printer->shape;
    enum dtype dtype = printer->dtype;
    if (axis == shape->rank) {
        text_format(
            printer->text, "%s",
            dtype_format_element(dtype, dtype_element_at(dtype, printer->values, printer->next++))
                .text);
        return;
    }
    text_format(printer->text, "[");
    for (int64_t i = 0; shape_elements(shape) > 0 && i < shape->lengths[axis]; i++) {
        bool full = printer->text->length - printer->line_start > LINE_WIDTH - 20;
        bool breaks = i > 0 && (axis + 1 < shape->rank || full);
        text_format(printer->text, "%s", i == 0 ? "" : breaks ? "," : ", ");
        if (breaks)
            break_line(printer, axis);
        write_axis(printer, axis + 1);
    }
    text_format(printer->text, "]");
}

static void write_outputs(const struct report *report, struct text *text) {
    for (size_t i = 0; report->outcome->result.outputs && i < report->job->output_count; i++) {
        const struct job_output *wanted = &report->job->outputs[i];
        const struct output_result *made = &report->outcome->result.outputs[i];
        if (wanted->print) {
            struct printer printer = {.text = text,
                                      .dtype = wanted->node->dtype,
                                      .shape = &made->shape,
                                      .values = made->values,
                                      .line_start = text->length,
                                      .margin = (int)strlen(wanted->name) + 3};
            text_append_printable(text, wanted->name);
            text_format(text, " = ");
            write_axis(&printer, 0);
            text_format(text, "\n");
        }
        if (wanted->path && report->outcome->result.error.status == STATUS_OK) {
            text_append_printable(text, wanted->name);
            text_format(text, " -> ");
            text_append_printable(text, wanted->path);
            text_format(text, ": %s %s, digest %s\n", dtypes[wanted->node->dtype].name,
                        shape_format(&made->shape).text, made->digest.text);
        }
    }
}

static struct label format_seconds(double seconds) {
    if (seconds < 0.1)
        return label_format("%.*f ms", seconds < 0.01 ? 2 : 1, 1000 * seconds);
    return label_format("%.2f s", seconds);
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static void write_worker(struct worker_statistics worker, struct text *text) {
    const struct entry_statistics *done = &worker.done;
    bool is_gpu = worker.uuid.text[0];
    text_format(text, "  ");
    if (ranks_count() > 1)
        text_format(text, "rank %d on %s, ", worker.rank, worker.host.text);
    if (is_gpu)
        text_format(text, "device %s (%s): ", worker.device.text, worker.name.text);
    else
        text_format(text, "cpu (%d thread%s): ", worker.threads, plural(worker.threads));
    text_format(text, "%" PRId64 " chunk%s, %s time %s", done->chunks, plural(done->chunks),
                is_gpu ? "GPU" : "CPU", format_seconds(done->compute_seconds).text);
    if (done->checked > 0)
        text_format(text, "; CPU time %s for the %" PRId64 " checked",
                    format_seconds(done->check_seconds).text, done->checked);
    text_format(text, "\n");
}

static void write_validation(const struct report *report, struct text *text) {
    const char *status = report_validation_status(report);
    int64_t checked = report_chunks_checked(report),
            total = report->outcome->statistics.chunks_total;
    if (strcmp(status, "cpu-only") == 0)
        text_format(text, "  validation: cpu-only, as no GPU ran\n");
    else if (checked == 0)
        text_format(text, "  validation: no chunk was checked\n");
    else
        text_format(text,
                    "  validation: %s, %" PRId64 " of %" PRId64 " chunk%s (%.3g%%) checked against "
                    "the CPU\n",
                    status, checked, total, plural(total), 100.0 * (double)checked / (double)total);
}

static struct label format_energy(double joules) {
    if (joules >= 3.6e6)
        return label_format("%.2f kWh", joules / 3.6e6);
    return joules >= 3600 ? label_format("%.1f Wh", joules / 3600) : label_format("%.0f J", joules);
}

// Formats a cost with three digits of even the smallest amount, and never with an exponent.
static struct label format_amount(double amount) {
    int decimals = amount > 0 && amount < 1 ? (int)fmin(2 - floor(log10(amount)), 12) : 2;
    return label_format("%.*f", decimals, amount);
}

static void write_expenses(const struct report *report, struct text *text) {
    const struct outcome *outcome = report->outcome;
    enum stage bound = bound_estimate_stage(report);
    if (outcome->statistics.resumed_chunks > 0)
        text_format(text, "  resumed: %" PRId64 " of %" PRId64 " chunk%s from a checkpoint\n",
                    outcome->statistics.resumed_chunks, outcome->statistics.chunks_total,
                    plural(outcome->statistics.chunks_total));
    if (bound < STAGE_COUNT)
        text_format(text, "  bound by: %s\n", statistics_stage_name(bound));
    if (report_cost(report) >= 0)
        text_format(text, "  cost: %s at %g an hour\n", format_amount(report_cost(report)).text,
                    report->settings->price_per_hour);
    if (report->energy.seconds > 0)
        text_format(text, "  energy: %s drawn by the GPUs in %s of the run, %.0f W\n",
                    format_energy(report->energy.joules).text,
                    format_seconds(report->energy.seconds).text,
                    report->energy.joules / report->energy.seconds);
}

void report_write_summary(const struct report *report, struct text *text) {
    write_outputs(report, text);
    text_append_printable_lines(text, text_string(&report->outcome->result.kernel_report));
    text_append_printable(text, report->job->name);
    text_format(text, ": %s in %s\n", report_status(report), format_seconds(report->seconds).text);
    if (!report->plan)
        return;
    for (int i = 0; i < statistics_count_workers(&report->outcome->statistics, report->machine);
         i++)
        write_worker(statistics_describe_worker(&report->outcome->statistics, report->machine, i),
                     text);
    const struct exclusions *exclusions = report->settings ? report->settings->exclusions : NULL;
    for (int i = 0; exclusions && i < exclusions->count; i++)
        text_format(text, "  dropped %s (%s)\n", exclusions->dropped[i].cause,
                    exclusions->dropped[i].gpu.uuid);
    write_validation(report, text);
    write_expenses(report, text);
}

static void write_heading(const struct report *report, struct text *text) {
    const struct job *job = report->job;
    text_format(text, "gpubatch " GPUBATCH_VERSION ", run %s of ", report->id);
    text_append_printable(text, job->path ? job->path : "");
    for (size_t i = 0; i < job->param_count; i++) {
        const struct job_param *param = &job->params[i];
        text_format(text, "\nparam %s = ", param->name);
        text_append_printable(text, param->text
                                        ? param->text
                                        : dtype_format_element(param->dtype, param->value).text);
    }
    text_format(text, "\n");
    for (size_t i = 0; i < job->warning_count; i++)
        text_format(text, "%s\n", job->warnings[i]);
    if (report->machine->fell_back)
        text_format(text, "running on the CPU: %s\n", report->machine->survey.problem);
    else
        machine_write_notices(report->machine, text);
    text_format(text, "%s", text_string(&report->outcome->result.notices));
}

static void write_stages(const struct outcome *outcome, struct text *text) {
    text_format(text, "\nTime per stage, summed over the threads and streams that overlap:\n");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        text_format(text, "  %-9s %10.4f s\n", statistics_stage_name(stage),
                    statistics_stage_seconds(&outcome->statistics, stage));
    if (outcome->statistics.checkpoints > 0)
        text_format(text, "%d checkpoint%s took %s.\n", outcome->statistics.checkpoints,
                    plural(outcome->statistics.checkpoints),
                    format_seconds(outcome->statistics.checkpoint_seconds).text);
}

void report_write_log(const struct report *report, struct text *text) {
    struct text raw = {0};
    write_heading(report, &raw);
    if (report->plan) {
        text_format(&raw, "\n");
        report_write_plan(report->plan, &raw);
    }
    text_format(&raw, "\n");
    report_write_summary(report, &raw);
    if (report->outcome->result.error.status != STATUS_OK)
        text_format(&raw, "%s\n", report->outcome->result.error.message);
    write_stages(report->outcome, &raw);
    text_append_printable_lines(text, text_string(&raw));
    text->failed |= raw.failed;
    text_free(&raw);
}
