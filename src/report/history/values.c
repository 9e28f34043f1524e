#include "report/history/values.h"

#include <math.h>
#include <time.h>

#define MAX_ELEMENTS_AS_TEXT 4
#define MAX_PRINTED_ELEMENTS 10000

static size_t member_count(struct json_object *object) {
    return object ? (size_t)json_object_object_length(object) : 0;
}

static const char *keep_text(struct record_reader *reader, struct text *text) {
    reader->out_of_memory |= text->failed;
    const char *copy = record_copy_text(reader, text_string(text));
    text_free(text);
    return copy;
}

// Returns the length of the date of this century that `text` starts with, or 0 if there is none.
static size_t date_length(const char *text) {
    static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y_%m_%d", "%Y.%m.%d", "%Y%m%d"};
    for (size_t i = 0; strncmp(text, "20", 2) == 0 && i < COUNT_OF(formats); i++) {
        struct tm date = {0};
        struct label padded;
        const char *end = strptime(text, formats[i], &date);
        if (!end || is_digit(*end))
            continue;
        // strptime also accepts "2026-3-1", so the date must print as it was written.
        size_t length = strftime(padded.text, sizeof padded.text, formats[i], &date);
        if (date.tm_year >= 100 && strncmp(text, padded.text, length) == 0)
            return length;
    }
    return 0;
}

static uint64_t hash_without_dates(const char *text, uint64_t hash) {
    for (const char *at = text; *at;) {
        size_t length = at > text && is_digit(at[-1]) ? 0 : date_length(at);
        hash = values_hash(length ? "date" : (char[]){*at, '\0'}, hash);
        at += length ? length : 1;
    }
    return hash;
}

static void read_param(struct record_reader *reader, struct json_object *value,
                       struct past_param *param) {
    param->text = record_copy_text(reader, json_object_get_string(value));
    param->is_text = json_object_is_type(value, json_type_string);
    param->number = param->is_text ? NAN : json_object_get_double(value);
    if (!param->is_text && !record_element(value, &param->dtype, &param->element))
        fail(&reader->damage, STATUS_INVALID, "the param '%s' in run.json is not a single value",
             param->name);
}

void values_read_params(struct record_reader *reader, struct past_run *run) {
    struct json_object *params =
                           record_take_field(reader, reader->root, "params", json_type_object),
                       *sweep;
    size_t axis_count = record_take_list(reader, reader->root, "sweep", json_type_string, &sweep);
    run->identity = run->series = run->sweep = values_hash(run->job, 0);
    run->params = record_allocate(reader, member_count(params), sizeof *run->params);
    if (!run->params)
        return;
    struct json_object *spellings =
        record_take_field(reader, reader->root, "param_spellings", json_type_object);
    struct text all = {0};
    struct json_object_iter member;
    json_object_object_foreachC(params, member) {
        struct past_param *param = &run->params[run->param_count++];
        param->name = record_copy_text(reader, member.key);
        read_param(reader, member.val, param);
        for (size_t i = 0; i < axis_count; i++)
            param->swept |=
                !strcmp(param->name, json_object_get_string(json_object_array_get_idx(sweep, i)));
        run->swept_count += param->swept;
        const char *spelling = record_take_text(reader, spellings, param->name);
        text_format(&all, "%s%s=%s", all.length ? ", " : "", param->name,
                    *spelling ? spelling : param->text);
        // The hashes are added up, so that the order of the params does not matter.
        uint64_t name = values_hash(param->name, 0), exact = values_hash(param->text, name);
        run->identity += exact;
        uint64_t lasting = param->swept ? exact : hash_without_dates(param->text, name);
        run->series += lasting;
        run->sweep += param->swept ? name : lasting;
    }
    run->params_text = keep_text(reader, &all);
}

// This is the state of a walk over one result, which checks it against its output's shape.
struct result_walk {
    struct record_reader *reader;
    const struct past_output *output;
    struct text *text; // NULL if the result is too long to spell out
    double *values;    // receives the elements, unless it is NULL
    size_t next;
    double last; // the element that was read last
};

static void note_bad_result(struct result_walk *walk) {
    fail(&walk->reader->damage, STATUS_INVALID,
         "the result '%s' in run.json is not numbers of shape %s", walk->output->name,
         shape_format(&walk->output->shape).text);
}

static double read_real(struct result_walk *walk, struct json_object *value) {
    enum json_type type = json_object_get_type(value);
    if (type == json_type_int || type == json_type_double || type == json_type_boolean)
        return json_object_get_double(value);
    const char *word = type == json_type_string ? json_object_get_string(value) : "";
    if (strcmp(word, "inf") == 0 || strcmp(word, "-inf") == 0)
        return word[0] == '-' ? -INFINITY : INFINITY;
    if (strcmp(word, "nan") != 0)
        note_bad_result(walk);
    return NAN;
}

static void read_element(struct result_walk *walk, struct json_object *value) {
    if (json_object_is_type(value, json_type_object)) {
        double real = read_real(walk, json_object_object_get(value, "real"));
        double imaginary = read_real(walk, json_object_object_get(value, "imag"));
        walk->last = hypot(real, imaginary);
        if (walk->text)
            text_format(walk->text, "%.7g%+.7gj", real, imaginary);
    } else {
        walk->last = read_real(walk, value);
        if (walk->text && json_object_is_type(value, json_type_double))
            text_format(walk->text, "%.7g", walk->last);
        else if (walk->text && value)
            text_format(walk->text, "%s", json_object_get_string(value));
    }
    if (walk->values)
        walk->values[walk->next++] = walk->last;
}

static void append_punctuation(struct result_walk *walk, const char *punctuation) {
    if (walk->text)
        text_format(walk->text, "%s", punctuation);
}

static void read_axis(struct result_walk *walk, struct json_object *value, int axis) {
    const struct shape *shape = &walk->output->shape;
    if (axis == shape->rank) {
        read_element(walk, value);
        return;
    }
    size_t length = shape_elements(shape) ? (size_t)shape->lengths[axis] : 0;
    if (!json_object_is_type(value, json_type_array) || json_object_array_length(value) != length) {
        note_bad_result(walk);
        return;
    }
    append_punctuation(walk, "[");
    for (size_t i = 0; i < length; i++) {
        append_punctuation(walk, i ? ", " : "");
        read_axis(walk, json_object_array_get_idx(value, i), axis + 1);
    }
    append_punctuation(walk, "]");
}

static void read_result(struct record_reader *reader, struct json_object *value, bool with_arrays,
                        struct past_output *output) {
    size_t count = (size_t)shape_elements(&output->shape);
    struct text text = {0};
    struct result_walk walk = {.reader = reader, .output = output};
    if (count <= MAX_ELEMENTS_AS_TEXT)
        walk.text = &text;
    if (with_arrays && count > 1 && count <= MAX_PRINTED_ELEMENTS)
        walk.values = record_allocate(reader, count, sizeof *walk.values);
    read_axis(&walk, value, 0);
    output->printed = true;
    output->text = walk.text ? keep_text(reader, &text) : NULL;
    output->number = count == 1 ? walk.last : NAN;
    output->values = walk.values;
}

static void read_shape(struct record_reader *reader, struct json_object *output,
                       struct shape *shape) {
    struct json_object *lengths;
    size_t rank = record_take_list(reader, output, "shape", json_type_int, &lengths);
    for (size_t axis = 0; axis < rank && axis < MAX_DIMENSIONS; axis++)
        shape->lengths[shape->rank++] =
            json_object_get_int64(json_object_array_get_idx(lengths, axis));
    if (rank <= MAX_DIMENSIONS && shape_within_limits(shape))
        return;
    fail(&reader->damage, STATUS_INVALID, "'shape' in run.json is out of range");
    *shape = (struct shape){0};
}

void values_read_outputs(struct record_reader *reader, bool with_arrays, struct past_run *run) {
    struct json_object *outputs =
        record_take_field(reader, reader->root, "outputs", json_type_object);
    struct json_object *results =
        record_take_field(reader, reader->root, "results", json_type_object);
    run->outputs = record_allocate(reader, member_count(outputs), sizeof *run->outputs);
    if (!run->outputs)
        return;
    struct json_object_iter member;
    json_object_object_foreachC(outputs, member) {
        struct json_object *entry =
                               record_take_field(reader, outputs, member.key, json_type_object),
                           *result;
        struct past_output *output = &run->outputs[run->output_count++];
        *output = (struct past_output){.name = record_copy_text(reader, member.key),
                                       .digest = record_take_text(reader, entry, "digest"),
                                       .dtype = record_take_text(reader, entry, "dtype"),
                                       .number = NAN};
        read_shape(reader, entry, &output->shape);
        if (json_object_object_get_ex(results, member.key, &result))
            read_result(reader, result, with_arrays, output);
        run->digests += values_hash(output->digest, values_hash(output->name, 0));
    }
}
