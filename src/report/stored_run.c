#include "report/stored_run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "report/report.h"

static enum status fail_field(const struct stored_run *run, const char *key, struct error *error) {
    return fail_at(error, (struct place){.file = run->path},
                   "the record is damaged: '%s' is missing or malformed", key);
}

static struct place place_at(const char *path, const char *text, size_t offset) {
    struct place place = {path, 1, 1};
    for (size_t i = 0; i < offset; i++) {
        place.line += text[i] == '\n';
        place.column = text[i] == '\n' ? 1 : place.column + 1;
    }
    return place;
}

static enum status check_syntax(const struct stored_run *run, struct error *error) {
    const struct record_reader *record = &run->record;
    if (!record->syntax.cause)
        return STATUS_OK;
    return fail_at(error, place_at(run->path, text_string(&record->source), record->syntax.offset),
                   "the record is damaged: %s", record->syntax.cause);
}

static enum status check_format(const struct stored_run *run, struct error *error) {
    int64_t format =
        json_object_get_int64(record_member(run->record.root, "format", json_type_int));
    if (format > RECORD_FORMAT)
        return fail_at(error, (struct place){.file = run->path},
                       "the record has format %lld, and this program reads format %d; use a newer "
                       "gpubatch",
                       (long long)format, RECORD_FORMAT);
    return format < 1 ? fail_field(run, "format", error) : STATUS_OK;
}

static bool valid_outputs(struct json_object *outputs) {
    if (!outputs)
        return false;
    json_object_object_foreach(outputs, name, output) {
        const char *digest = record_text(output, "digest");
        if (!*name || !digest || strlen(digest) != 32 ||
            digest[strspn(digest, "0123456789abcdef")] || !record_text(output, "dtype") ||
            !record_member(output, "shape", json_type_array))
            return false;
    }
    return true;
}

// Returns whether `files` is a list whose entries all have the strings `path` and `key`.
static bool valid_files(struct json_object *files, const char *key) {
    for (size_t i = 0; files && i < json_object_array_length(files); i++) {
        struct json_object *file = json_object_array_get_idx(files, i);
        if (!record_text(file, "path") || !record_text(file, key))
            return false;
    }
    return files;
}

static bool valid_kernels(struct json_object *kernels) {
    if (!kernels)
        return false;
    json_object_object_foreach(kernels, name, kernel) {
        if (!*name || !valid_files(record_member(kernel, "cuda", json_type_array), "hash") ||
            !valid_files(record_member(kernel, "cpu", json_type_array), "hash"))
            return false;
    }
    return true;
}

static enum status check_results(const struct stored_run *run, struct error *error) {
    struct json_object *outputs = record_member(run->record.root, "outputs", json_type_object);
    if (!valid_outputs(outputs))
        return fail_field(run, "outputs", error);
    // A job may have expectations and no outputs.
    if (json_object_object_length(outputs) == 0 &&
        strcmp(run->status, status_name(STATUS_OK)) != 0 &&
        strcmp(run->status, status_name(STATUS_EXPECTATION_FAILED)) != 0)
        return fail_at(error, (struct place){.file = run->path},
                       "the record has no results to compare with: its status is '%.40s'",
                       run->status);
    if (!valid_files(record_member(run->record.root, "inputs", json_type_array), "dataset"))
        return fail_field(run, "inputs", error);
    // The first records of this format were written before jobs could have kernels.
    if (json_object_object_get_ex(run->record.root, "kernels", NULL) &&
        !valid_kernels(record_member(run->record.root, "kernels", json_type_object)))
        return fail_field(run, "kernels", error);
    return STATUS_OK;
}

// Returns whether a param's text stands for infinity or NaN, which JSON lacks. A record that has
// spellings has one for each number, which tells these from a string that reads "nan".
static bool is_special_float(const char *text, const struct job_param *param, bool has_spellings) {
    bool is_special = !strcmp(text, "inf") || !strcmp(text, "-inf") || !strcmp(text, "nan");
    return is_special && (param->spelling || !has_spellings);
}

static bool read_param(struct json_object *value, bool has_spellings, struct job_param *param) {
    if (!json_object_is_type(value, json_type_string))
        return record_element(value, &param->dtype, &param->value);
    const char *text = json_object_get_string(value);
    if (is_special_float(text, param, has_spellings)) {
        param->dtype = DTYPE_FLOAT64;
        param->value.f64 = strtod(text, NULL);
    } else {
        param->text = param->spelling = text;
    }
    return true;
}

static enum status read_params(struct stored_run *run, struct error *error) {
    struct json_object *params = record_member(run->record.root, "params", json_type_object);
    struct json_object *spellings =
        record_member(run->record.root, "param_spellings", json_type_object);
    if (!params)
        return fail_field(run, "params", error);
    run->params =
        arena_allocate(&run->arena, (size_t)json_object_object_length(params), sizeof *run->params);
    if (!run->params)
        return fail_memory(error);
    json_object_object_foreach(params, name, value) {
        struct job_param *param = &run->params[run->param_count++];
        *param = (struct job_param){.name = name, .spelling = record_text(spellings, name)};
        if (!read_param(value, spellings, param))
            return fail_field(run, label_format("params.%s", name).text, error);
    }
    return STATUS_OK;
}

// Finds the job's text and path. `job_file` has its symbolic links resolved, but a job's relative
// paths start from the folder in which it was named, which is `job_folder`.
static enum status find_job(struct stored_run *run, struct error *error) {
    const char *file = record_text(run->record.root, "job_file");
    const char *folder = record_text(run->record.root, "job_folder");
    run->job_text = record_text(run->record.root, "job_text");
    if (!file || !run->job_text)
        return fail_field(run, file ? "job_text" : "job_file", error);
    run->job_path = folder ? path_join(&run->arena, folder, path_name(file)) : file;
    return run->job_path ? STATUS_OK : fail_memory(error);
}

static enum status read_fields(struct stored_run *run, struct error *error) {
    TRY(check_syntax(run, error));
    TRY(check_format(run, error));
    run->id = record_text(run->record.root, "id");
    run->job = record_text(run->record.root, "job");
    run->status = record_text(run->record.root, "status");
    if (!run->job || !run->status)
        return fail_field(run, run->job ? "status" : "job", error);
    TRY(check_results(run, error));
    TRY(read_params(run, error));
    return find_job(run, error);
}

enum status stored_run_parse(struct stored_run *run, const char *name, const struct text *content,
                             struct error *error) {
    run->path = name;
    TRY(record_parse(&run->record, content, error));
    return read_fields(run, error);
}

enum status stored_run_load(struct stored_run *run, const char *path, struct error *error) {
    struct stat about;
    bool is_folder = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    run->path = is_folder ? path_join(&run->arena, path, "run.json") : path;
    if (!run->path)
        return fail_memory(error);
    TRY(record_load(&run->record, run->path, RECORD_MAX_BYTES, error));
    const char *text = text_string(&run->record.source), *extension = strrchr(run->path, '.');
    if (text[strspn(text, " \t\r\n")] != '{' && !(extension && strcmp(extension, ".json") == 0))
        return fail(error, STATUS_INVALID, "%s is not a record: give a run.json or its folder",
                    path);
    return read_fields(run, error);
}

void stored_run_free(struct stored_run *run) {
    record_close(&run->record);
    arena_free(&run->arena);
}
