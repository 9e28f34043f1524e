#include "report/stored_run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "report/report.h"

#define MAX_RECORD_BYTES ((size_t)1 << 30)

struct json_object *stored_member(struct json_object *object, const char *key,
                                  enum json_type type) {
    struct json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *stored_text(struct json_object *object, const char *key) {
    return json_object_get_string(stored_member(object, key, json_type_string));
}

static enum status refuse_field(const struct stored_run *run, const char *key,
                                struct error *error) {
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

static enum status parse(struct stored_run *run, const struct text *content, struct error *error) {
    struct json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return fail_memory(error);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    // With the final zero, which tells json-c that no more will come.
    run->root = json_tokener_parse_ex(tokener, text_string(content), (int)content->length + 1);
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (problem == json_tokener_success)
        return STATUS_OK;
    end = end < content->length ? end : content->length;
    return fail_at(error, place_at(run->path, text_string(content), end),
                   "the record is damaged: %s", json_tokener_error_desc(problem));
}

static enum status check_format(const struct stored_run *run, struct error *error) {
    int64_t format = json_object_get_int64(stored_member(run->root, "format", json_type_int));
    if (format > RECORD_FORMAT)
        return fail_at(error, (struct place){.file = run->path},
                       "the record has format %lld, and this program reads format %d; use a newer "
                       "gpubatch",
                       (long long)format, RECORD_FORMAT);
    return format < 1 ? refuse_field(run, "format", error) : STATUS_OK;
}

static bool are_outputs(struct json_object *outputs) {
    if (!outputs)
        return false;
    json_object_object_foreach(outputs, name, output) {
        const char *digest = stored_text(output, "digest");
        if (!*name || !digest || strlen(digest) != 32 ||
            digest[strspn(digest, "0123456789abcdef")] || !stored_text(output, "dtype") ||
            !stored_member(output, "shape", json_type_array))
            return false;
    }
    return true;
}

// Each has a path and the text `key`.
static bool are_files(struct json_object *files, const char *key) {
    for (size_t i = 0; files && i < json_object_array_length(files); i++) {
        struct json_object *file = json_object_array_get_idx(files, i);
        if (!stored_text(file, "path") || !stored_text(file, key))
            return false;
    }
    return files;
}

static bool are_kernels(struct json_object *kernels) {
    if (!kernels)
        return false;
    json_object_object_foreach(kernels, name, kernel) {
        if (!*name || !are_files(stored_member(kernel, "cuda", json_type_array), "hash") ||
            !are_files(stored_member(kernel, "cpu", json_type_array), "hash"))
            return false;
    }
    return true;
}

static enum status check_results(const struct stored_run *run, struct error *error) {
    struct json_object *outputs = stored_member(run->root, "outputs", json_type_object);
    if (!are_outputs(outputs))
        return refuse_field(run, "outputs", error);
    // A job may have expectations and no outputs.
    if (json_object_object_length(outputs) == 0 &&
        strcmp(run->status, status_name(STATUS_OK)) != 0 &&
        strcmp(run->status, status_name(STATUS_EXPECTATION_FAILED)) != 0)
        return fail_at(error, (struct place){.file = run->path},
                       "the record has no results to compare with: its status is '%.40s'",
                       run->status);
    if (!are_files(stored_member(run->root, "inputs", json_type_array), "dataset"))
        return refuse_field(run, "inputs", error);
    // The first records of this format were written before jobs could have kernels.
    if (json_object_object_get_ex(run->root, "kernels", NULL) &&
        !are_kernels(stored_member(run->root, "kernels", json_type_object)))
        return refuse_field(run, "kernels", error);
    return STATUS_OK;
}

// JSON has no infinity or NaN, so they are text. A record with spellings has one for each number.
static bool is_number(const char *text, const struct job_param *param, bool has_spellings) {
    bool is_special = !strcmp(text, "inf") || !strcmp(text, "-inf") || !strcmp(text, "nan");
    return is_special && (param->spelling || !has_spellings);
}

static bool read_param(struct json_object *value, bool has_spellings, struct job_param *param) {
    const char *text = json_object_get_string(value);
    enum json_type type = json_object_get_type(value);
    if (type == json_type_boolean) {
        param->dtype = DTYPE_BOOL;
        param->value.u8 = json_object_get_boolean(value) != 0;
    } else if (type == json_type_int && json_object_get_uint64(value) > INT64_MAX) {
        param->dtype = DTYPE_UINT64;
        param->value.u64 = json_object_get_uint64(value);
    } else if (type == json_type_int) {
        param->dtype = DTYPE_INT64;
        param->value.i64 = json_object_get_int64(value);
    } else if (type == json_type_string && !is_number(text, param, has_spellings)) {
        param->text = param->spelling = text;
    } else if (text && (type == json_type_double || type == json_type_string)) {
        param->dtype = DTYPE_FLOAT64;
        param->value.f64 = strtod(text, NULL);
    } else {
        return false;
    }
    return true;
}

static enum status read_params(struct stored_run *run, struct error *error) {
    struct json_object *params = stored_member(run->root, "params", json_type_object);
    struct json_object *spellings = stored_member(run->root, "param_spellings", json_type_object);
    if (!params)
        return refuse_field(run, "params", error);
    run->params =
        arena_allocate(&run->arena, (size_t)json_object_object_length(params), sizeof *run->params);
    if (!run->params)
        return fail_memory(error);
    json_object_object_foreach(params, name, value) {
        struct job_param *param = &run->params[run->param_count++];
        *param = (struct job_param){.name = name, .spelling = stored_text(spellings, name)};
        if (!read_param(value, spellings, param))
            return refuse_field(run, label_format("params.%s", name).text, error);
    }
    return STATUS_OK;
}

// `job_file` has its links resolved, but a job's paths count from where it was named.
static enum status find_job(struct stored_run *run, struct error *error) {
    const char *file = stored_text(run->root, "job_file");
    const char *folder = stored_text(run->root, "job_folder");
    run->job_text = stored_text(run->root, "job_text");
    if (!file || !run->job_text)
        return refuse_field(run, file ? "job_text" : "job_file", error);
    run->job_path = folder ? path_join(&run->arena, folder, path_name(file)) : file;
    return run->job_path ? STATUS_OK : fail_memory(error);
}

enum status stored_run_parse(struct stored_run *run, const char *name, const struct text *content,
                             struct error *error) {
    run->path = name;
    TRY(parse(run, content, error));
    TRY(check_format(run, error));
    run->id = stored_text(run->root, "id");
    run->job = stored_text(run->root, "job");
    run->status = stored_text(run->root, "status");
    if (!run->job || !run->status)
        return refuse_field(run, run->job ? "status" : "job", error);
    TRY(check_results(run, error));
    TRY(read_params(run, error));
    return find_job(run, error);
}

enum status stored_run_load(struct stored_run *run, const char *path, struct error *error) {
    struct stat about;
    bool is_folder = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    run->path = is_folder ? path_join(&run->arena, path, "run.json") : path;
    if (!run->path)
        return fail_memory(error);
    struct text content = {0};
    if (file_load(run->path, MAX_RECORD_BYTES, &content, error) == STATUS_OK) {
        const char *text = text_string(&content), *extension = strrchr(run->path, '.');
        if (text[strspn(text, " \t\r\n")] == '{' || (extension && strcmp(extension, ".json") == 0))
            stored_run_parse(run, run->path, &content, error);
        else
            fail(error, STATUS_INVALID, "%s is not a record: give a run.json or its folder", path);
    }
    text_free(&content);
    return error->status;
}

void stored_run_free(struct stored_run *run) {
    json_object_put(run->root);
    arena_free(&run->arena);
}
