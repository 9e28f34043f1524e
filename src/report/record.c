// This file writes run.json, the record of a run, as docs/records.md describes it.
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/path.h"
#include "base/system.h"
#include "base/system/host.h"
#include "format/writer.h"
#include "job/language/user_kernels.h"
#include "machine/ranks.h"
#include "report/bound.h"
#include "report/report.h"

#define MAX_LISTED_FILES 1000 // for each dataset; an entry takes a kilobyte of memory

const char *report_status(const struct report *report) {
    return report->skipped ? "skipped" : status_name(report->outcome->result.error.status);
}

int64_t report_chunks_checked(const struct report *report) {
    return statistics_sum(&report->outcome->statistics, report->machine).checked;
}

const char *report_validation_status(const struct report *report) {
    if (report->outcome->result.error.status == STATUS_MISMATCH)
        return "failed";
    if (!statistics_sum(&report->outcome->statistics, report->machine).on_gpu)
        return "cpu-only";
    // A run that failed before its first check ended has passed none.
    return report_chunks_checked(report) > 0 ? "passed" : "off";
}

double report_cost(const struct report *report) {
    if (!report->settings || report->settings->price_per_hour < 0)
        return -1;
    return report->settings->price_per_hour * report->seconds / 3600;
}

// Adds a path in its absolute form, so that it names the same file wherever the record is read.
static void add_path(struct json object, const char *key, const char *path) {
    char full[PATH_MAX];
    struct text joined = {0};
    if (path && realpath(path, full)) {
        path = full;
    } else if (path && path[0] != '/' && getcwd(full, sizeof full)) {
        text_format(&joined, "%s/%s", full, path);
        path = joined.failed ? path : joined.data;
    }
    json_add_text(object, key, path);
    text_free(&joined);
}

static void add_params(struct json record, const struct job *job) {
    struct json params = json_add_object(record, "params");
    for (size_t i = 0; i < job->param_count; i++) {
        const struct job_param *param = &job->params[i];
        if (param->text)
            json_add_text(params, param->name, param->text);
        else
            json_add_array(params, param->name, param->dtype, &(struct shape){0}, &param->value);
    }
}

// Adds what replay needs beside `params`. That includes how each number was spelled, since a path
// may hold that spelling.
static void add_job(struct json record, const struct job *job) {
    struct json swept = json_add_list(record, "sweep");
    for (size_t i = 0; i < job->swept_count; i++)
        json_add_text(swept, NULL, job->swept[i]);
    struct json spellings = json_add_object(record, "param_spellings");
    for (size_t i = 0; i < job->param_count; i++)
        if (!job->params[i].text)
            json_add_text(spellings, job->params[i].name, job->params[i].spelling);
    struct arena arena = {0};
    const char *folder = job->path ? path_folder(&arena, job->path) : NULL;
    *record.failed |= job->path && !folder;
    add_path(record, "job_file", job->path);
    add_path(record, "job_folder", folder);
    json_add_text(record, "job_text", job->text);
    arena_free(&arena);
}

static void add_outputs(struct json record, const struct report *report) {
    struct json results = json_add_object(record, "results");
    struct json outputs = json_add_object(record, "outputs");
    for (size_t i = 0; report->outcome->result.outputs && i < report->job->output_count; i++) {
        const struct job_output *wanted = &report->job->outputs[i];
        const struct output_result *made = &report->outcome->result.outputs[i];
        if (wanted->print)
            json_add_array(results, wanted->name, wanted->node->dtype, &made->shape, made->values);
        struct json output = json_add_object(outputs, wanted->name);
        add_path(output, "path", wanted->path);
        const struct job_file *file = wanted->path ? &report->job->files[wanted->file] : NULL;
        if (file && writer_takes_key(file->writer, &writer_array_key))
            json_add_text(output, "key", file->arrays[wanted->array].key);
        json_add_text(output, "dtype", dtypes[wanted->node->dtype].name);
        json_add_shape(output, "shape", &made->shape);
        json_add_text(output, "digest", made->digest.text);
    }
}

static struct json add_input(struct json inputs, const char *dataset, struct input_file file) {
    struct json input = json_add_object(inputs, NULL);
    json_add_text(input, "dataset", dataset);
    add_path(input, "path", file.path);
    json_add_integer(input, "size", file.identity.size);
    json_add_integer(input, "mtime_ns", file.identity.modified);
    return input;
}

static void add_many_inputs(struct json inputs, const char *dataset, const struct source *source) {
    struct input_file all = source->files[0];
    uint64_t size = 0, fingerprint = 0;
    for (size_t i = 0; i < source->file_count; i++) {
        const struct input_file *file = &source->files[i];
        size += (uint64_t)file->identity.size;
        all.identity.modified = max_int64(all.identity.modified, file->identity.modified);
        const char *name = path_name(file->path);
        const int64_t facts[] = {file->identity.size, file->identity.modified};
        fingerprint = XXH3_64bits_withSeed(name, strlen(name), fingerprint);
        fingerprint = XXH3_64bits_withSeed(facts, sizeof facts, fingerprint);
    }
    all.identity.size = (int64_t)size;
    struct json input = add_input(inputs, dataset, all);
    json_add_integer(input, "files", (int64_t)source->file_count);
    add_path(input, "last_path", source->files[source->file_count - 1].path);
    json_add_text(input, "fingerprint", label_format("%016" PRIx64, fingerprint).text);
}

static void add_inputs(struct json record, const struct job *job) {
    struct json inputs = json_add_list(record, "inputs");
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (input->source->file_count > MAX_LISTED_FILES) {
            add_many_inputs(inputs, input->name, input->source);
            continue;
        }
        for (size_t j = 0; j < input->source->file_count; j++)
            add_input(inputs, input->name, input->source->files[j]);
    }
}

static void add_kernel_files(struct json files, const struct user_source *source) {
    for (size_t i = 0; i < source->file_count; i++) {
        struct json file = json_add_object(files, NULL);
        add_path(file, "path", source->files[i].path);
        json_add_text(file, "hash", source->files[i].hash);
    }
}

static void add_kernels(struct json record, const struct user_kernels *kernels) {
    struct json all = json_add_object(record, "kernels");
    for (size_t i = 0; kernels && i < kernels->kernel_count; i++) {
        const struct user_kernel *kernel = &kernels->kernels[i];
        struct json object = json_add_object(all, kernel->name);
        json_add_bool(object, "inexact", kernel->inexact);
        add_kernel_files(json_add_list(object, "cuda"), &kernel->sources[USER_CUDA]);
        add_kernel_files(json_add_list(object, "cpu"), &kernel->sources[USER_CPU]);
    }
}

static void add_validation(struct json record, const struct report *report) {
    struct json validation = json_add_object(record, "validation");
    struct label mode = label_format("%g%%", 100 * report->validation.share);
    if (report->validation.mode != VALIDATE_SHARE)
        mode = label_format("%s", report->validation.mode == VALIDATE_AUTO ? "auto" : "off");
    else if (report->validation.share == 1)
        mode = label_format("full");
    json_add_text(validation, "status", report_validation_status(report));
    json_add_text(validation, "mode", mode.text);
    json_add_integer(validation, "chunks_checked", report_chunks_checked(report));
    json_add_integer(validation, "chunks_total", report->outcome->statistics.chunks_total);
}

static void add_worker(struct json workers, const struct worker_statistics *worker) {
    struct json object = json_add_object(workers, NULL);
    json_add_text(object, "device", worker->device.text);
    json_add_integer(object, "chunks", worker->done.chunks);
    json_add_integer(object, "chunks_checked", worker->done.checked);
    json_add_seconds(object, "compute_seconds", worker->done.compute_seconds);
    json_add_seconds(object, "check_seconds", worker->done.check_seconds);
    if (worker->uuid.text[0]) {
        json_add_text(object, "name", worker->name.text);
        json_add_text(object, "uuid", worker->uuid.text);
    } else {
        json_add_integer(object, "threads", worker->threads);
    }
    if (ranks_count() > 1) {
        json_add_integer(object, "rank", worker->rank);
        json_add_text(object, "host", worker->host.text);
    }
}

static void add_workers(struct json record, const struct report *report) {
    struct json workers = json_add_list(record, "workers");
    int count =
        report->plan ? statistics_count_workers(&report->outcome->statistics, report->machine) : 0;
    for (int i = 0; i < count; i++) {
        struct worker_statistics worker =
            statistics_describe_worker(&report->outcome->statistics, report->machine, i);
        add_worker(workers, &worker);
    }
    json_add_integer(record, "ranks", ranks_count());
}

static void add_dropped(struct json record, const struct settings *settings) {
    struct json list = json_add_list(record, "dropped");
    for (int i = 0; settings && settings->exclusions && i < settings->exclusions->count; i++) {
        const struct dropped_gpu *gpu = &settings->exclusions->dropped[i];
        struct json object = json_add_object(list, NULL);
        json_add_text(object, "device", label_format("%d", gpu->gpu.number).text);
        json_add_text(object, "uuid", gpu->gpu.uuid);
        json_add_text(object, "cause", gpu->cause);
    }
}

static void add_notices(struct json record, const struct report *report) {
    struct text notices = {0};
    machine_write_notices(report->machine, &notices);
    text_format(&notices, "%s", text_string(&report->outcome->result.notices));
    *record.failed |= notices.failed;
    struct json list = json_add_list(record, "notices");
    for (const char *line = text_string(&notices); *line;) {
        size_t length = strcspn(line, "\n");
        struct text notice = {0};
        text_append(&notice, line, length);
        *record.failed |= notice.failed;
        json_add_text(list, NULL, text_string(&notice));
        text_free(&notice);
        line += length + (line[length] != '\0');
    }
    text_free(&notices);
}

static void add_times(struct json record, const struct report *report) {
    const struct outcome *outcome = report->outcome;
    struct tm date;
    struct label started;
    strftime(started.text, sizeof started.text, "%FT%TZ", gmtime_r(&report->started, &date));
    json_add_text(record, "started", started.text);
    json_add_seconds(record, "seconds", report->seconds);
    struct json stages = json_add_object(record, "stages");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        json_add_seconds(stages, statistics_stage_name(stage),
                         statistics_stage_seconds(&outcome->statistics, stage));
    enum stage bound = bound_estimate_stage(report);
    json_add_text(record, "bound_by", bound < STAGE_COUNT ? statistics_stage_name(bound) : NULL);
    struct json checkpoints = json_add_object(record, "checkpoints");
    json_add_integer(checkpoints, "count", outcome->statistics.checkpoints);
    json_add_seconds(checkpoints, "seconds", outcome->statistics.checkpoint_seconds);
}

static void add_cost(struct json record, const struct report *report) {
    if (report_cost(report) >= 0) {
        struct json cost = json_add_object(record, "cost");
        json_add_real(cost, "price_per_hour", report->settings->price_per_hour);
        json_add_real(cost, "amount", report_cost(report));
    } else {
        json_add_text(record, "cost", NULL);
    }
    if (report->energy.seconds > 0) {
        json_add_real(record, "energy_joules", report->energy.joules);
        json_add_seconds(record, "energy_seconds", report->energy.seconds);
    } else {
        json_add_text(record, "energy_joules", NULL);
        json_add_text(record, "energy_seconds", NULL);
    }
}

enum status report_write_record(const struct report *report, bool pretty, struct text *text,
                                struct error *error) {
    const struct outcome *outcome = report->outcome;
    bool failed = false;
    struct json record = json_start(&failed);
    json_add_integer(record, "format", RECORD_FORMAT);
    json_add_text(record, "id", report->id);
    json_add_text(record, "job", report->job->name);
    json_add_text(record, "status", report_status(report));
    json_add_text(record, "error",
                  outcome->result.error.status ? outcome->result.error.message : NULL);
    add_params(record, report->job);
    add_outputs(record, report);
    add_validation(record, report);
    add_workers(record, report);
    add_dropped(record, report->settings);
    json_add_integer(record, "passes", report->plan ? report->plan->pass_count : 0);
    json_add_integer(record, "resumed_chunks", outcome->statistics.resumed_chunks);
    add_notices(record, report);
    add_times(record, report);
    add_cost(record, report);
    json_add_text(record, "host", host_name().text);
    json_add_integer(record, "peak_host_bytes", system_peak_resident_bytes());
    add_inputs(record, report->job);
    add_kernels(record, report->job->kernels);
    report_add_versions(json_add_object(record, "versions"), &report->machine->survey);
    add_job(record, report->job);
    return json_finish(record, pretty, text, error);
}
