#include "report/history/past_run.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "report/history/values.h"
#include "report/report.h"

#define MAX_RECORD_BYTES (256 << 20) // below RECORD_MAX_BYTES, as many threads read at once
#define MAX_RUN_SECONDS 1e9

const struct verdict_traits past_run_verdicts[VERDICT_COUNT] = {
    [VERDICT_MISMATCH] = {"mismatch", "bad", STATUS_MISMATCH},
    [VERDICT_FAILED] = {"failed", "bad", STATUS_FAILED},
    [VERDICT_SKIPPED] = {"skipped", "warn", STATUS_FAILED},
    [VERDICT_DAMAGED] = {"damaged", "warn", STATUS_FAILED},
    [VERDICT_INVALID] = {"invalid", "bad", STATUS_INVALID},
    [VERDICT_EXPECTATION_FAILED] = {"expectation-failed", "bad", STATUS_EXPECTATION_FAILED},
    [VERDICT_INTERRUPTED] = {"interrupted", "warn", STATUS_INTERRUPTED},
    [VERDICT_REDONE] = {"redone", "quiet", STATUS_OK},
    [VERDICT_OK] = {"ok", "good", STATUS_OK},
};

static void check_syntax(struct record_reader *reader) {
    const struct record_syntax_error *syntax = &reader->syntax;
    if (reader->source.length == 0)
        fail(&reader->damage, STATUS_INVALID, "run.json is empty");
    else if (syntax->ends_early)
        fail(&reader->damage, STATUS_INVALID, "run.json ends early, at byte %zu",
             reader->source.length);
    else if (syntax->cause)
        fail(&reader->damage, STATUS_INVALID, "run.json is not JSON at byte %zu: %s",
             syntax->offset, syntax->cause);
}

static void load(const char *path, struct record_reader *reader, struct past_run *run) {
    struct stat info;
    if (stat(path, &info) != 0) {
        if (errno == ENOENT)
            fail(&reader->damage, STATUS_INVALID, "the folder has no run.json");
        fail_system(&reader->damage, STATUS_INVALID, "cannot open run.json");
        return;
    }
    // Opening a pipe would wait for ever.
    if (!S_ISREG(info.st_mode)) {
        fail(&reader->damage, STATUS_INVALID, "run.json is not a plain file");
        return;
    }
    run->modified = info.st_mtim;
    if (record_load(reader, path, MAX_RECORD_BYTES, &reader->damage) == STATUS_OK)
        check_syntax(reader);
}

static void read_heading(struct record_reader *reader, struct json_object *record,
                         struct past_run *run) {
    int format = json_object_get_int(record_take_field(reader, record, "format", json_type_int));
    if (format > RECORD_FORMAT)
        fail(&reader->damage, STATUS_INVALID,
             "run.json has format %d, which needs a newer gpubatch", format);
    if (format < 1 || !record_take_field(reader, record, "job", json_type_string))
        fail(&reader->damage, STATUS_INVALID, "run.json is not a run record: it has no '%s'",
             format < 1 ? "format" : "job");
    run->job = record_take_text(reader, record, "job");

    const char *status = record_take_text(reader, record, "status");
    run->verdict = VERDICT_DAMAGED;
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (verdict != VERDICT_REDONE && strcmp(status, past_run_verdicts[verdict].name) == 0)
            run->verdict = verdict;
    if (run->verdict == VERDICT_DAMAGED)
        fail(&reader->damage, STATUS_INVALID, "run.json has the unknown status '%s'", status);

    const char *started = record_take_text(reader, record, "started");
    struct tm date = {0};
    if (strptime(started, "%Y-%m-%dT%H:%M:%S", &date))
        run->started = timegm(&date);
    else if (*started)
        fail(&reader->damage, STATUS_INVALID, "'started' in run.json is not a time");
    run->seconds = record_take_amount(reader, record, "seconds", 0);
    if (run->seconds > MAX_RUN_SECONDS)
        fail(&reader->damage, STATUS_INVALID, "'seconds' in run.json is out of range");
    run->ended = run->started + (time_t)run->seconds;
}

static void read_workers(struct record_reader *reader, struct json_object *record,
                         struct past_run *run) {
    struct json_object *list;
    size_t count = record_take_list(reader, record, "workers", json_type_object, &list);
    run->workers = record_allocate(reader, count, sizeof *run->workers);
    for (size_t i = 0; run->workers && i < count; i++) {
        struct json_object *worker = json_object_array_get_idx(list, i);
        const char *host = record_take_text(reader, worker, "host");
        run->workers[run->worker_count++] = (struct past_worker){
            .device = record_take_text(reader, worker, "device"),
            .name = record_take_text(reader, worker, "name"),
            .uuid = record_take_text(reader, worker, "uuid"),
            .host = *host ? host : run->host,
            .chunks = record_take_amount(reader, worker, "chunks", 0),
            .seconds = record_take_amount(reader, worker, "compute_seconds", 0)};
    }
}

static void read_events(struct record_reader *reader, struct json_object *record,
                        struct past_run *run) {
    struct json_object *list;
    size_t count = record_take_list(reader, record, "dropped", json_type_object, &list);
    run->drops = record_allocate(reader, count, sizeof *run->drops);
    for (size_t i = 0; run->drops && i < count; i++) {
        struct json_object *drop = json_object_array_get_idx(list, i);
        // The GPU's number may be written as a JSON number or as text.
        const char *device = json_object_get_string(json_object_object_get(drop, "device"));
        run->drops[run->drop_count++] = (struct past_drop){record_copy_text(reader, device),
                                                           record_take_text(reader, drop, "uuid"),
                                                           record_take_text(reader, drop, "cause")};
    }
    count = record_take_list(reader, record, "notices", json_type_string, &list);
    run->notices = record_allocate(reader, count, sizeof *run->notices);
    for (size_t i = 0; run->notices && i < count; i++)
        run->notices[run->notice_count++] =
            record_copy_text(reader, json_object_get_string(json_object_array_get_idx(list, i)));
}

static void read_amounts(struct record_reader *reader, struct json_object *record,
                         struct past_run *run) {
    struct json_object *validation =
        record_take_field(reader, record, "validation", json_type_object);
    if (strcmp(record_take_text(reader, validation, "status"), "cpu-only") != 0) {
        run->chunks_on_gpu_runs = record_take_amount(reader, validation, "chunks_total", 0);
        run->chunks_checked = fmin(record_take_amount(reader, validation, "chunks_checked", 0),
                                   run->chunks_on_gpu_runs);
    }
    run->resumed_chunks = record_take_amount(reader, record, "resumed_chunks", 0);
    run->ranks = record_take_amount(reader, record, "ranks", 1);
    run->cost = record_take_amount(
        reader, record_take_field(reader, record, "cost", json_type_object), "amount", -1);
    run->joules = record_take_amount(reader, record, "energy_joules", -1);
}

static uint64_t hash_field(struct record_reader *reader, struct json_object *record,
                           const char *key, enum json_type type, uint64_t seed) {
    struct json_object *value = record_take_field(reader, record, key, type);
    const char *text = value ? json_object_get_string(value) : "";
    reader->out_of_memory |= !text;
    return values_hash(text ? text : "", seed);
}

static void read_record(struct record_reader *reader, struct json_object *record, bool with_arrays,
                        struct past_run *run) {
    read_heading(reader, record, run);
    run->job_file = record_take_text(reader, record, "job_file");
    run->message = record_take_text(reader, record, "error");
    run->host = record_take_text(reader, record, "host");
    run->bound_by = record_take_text(reader, record, "bound_by");
    run->version = record_take_text(
        reader, record_take_field(reader, record, "versions", json_type_object), "gpubatch");
    values_read_params(reader, run);
    values_read_outputs(reader, with_arrays, run);
    read_workers(reader, record, run);
    read_events(reader, record, run);
    read_amounts(reader, record, run);
    run->inputs = hash_field(reader, record, "inputs", json_type_array, 0);
    run->definition = hash_field(reader, record, "kernels", json_type_object,
                                 hash_field(reader, record, "job_text", json_type_string, 0));
}

bool past_run_read(struct past_run *run, const char *logs, const char *id, time_t started,
                   bool with_arrays) {
    const struct past_run blank = {.id = id,
                                   .job = id,
                                   .job_file = "",
                                   .host = "",
                                   .version = "",
                                   .bound_by = "",
                                   .params_text = "",
                                   .verdict = VERDICT_DAMAGED,
                                   .started = started,
                                   .ended = started,
                                   .cost = -1,
                                   .joules = -1,
                                   .change = CHANGE_NO_RESULTS};
    *run = blank;
    struct record_reader reader = {.arena = &run->arena};
    const char *path = arena_format(&run->arena, "%s/%s/run.json", logs, id);
    if (!path)
        return false;
    load(path, &reader, run);
    read_record(&reader, reader.root, with_arrays, run);
    record_close(&reader);
    if (reader.damage.status != STATUS_OK) {
        arena_free(&run->arena);
        *run = blank;
        run->message = record_copy_text(&reader, reader.damage.message);
    }
    return !reader.out_of_memory;
}

const struct past_output *past_run_output(const struct past_run *run, const char *name) {
    for (size_t i = 0; run && i < run->output_count; i++)
        if (strcmp(run->outputs[i].name, name) == 0)
            return &run->outputs[i];
    return NULL;
}

const struct past_param *past_run_param(const struct past_run *run, const char *name) {
    for (size_t i = 0; i < run->param_count; i++)
        if (strcmp(run->params[i].name, name) == 0)
            return &run->params[i];
    return NULL;
}
