// Reads the `sweep` section, and turns each axis into a list of values.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/path.h"
#include "format/glob.h"
#include "job/schema/loader.h"

struct axis_reader {
    struct job_loader *loader;
    const struct output_paths *expected;
    struct sweep_axis *axis;
    struct place place;
    struct hash_table seen; // holds the values so far, each after a letter for its kind
};

static enum status fail_too_many(struct job_loader *loader, struct place place) {
    return fail_at(loader->error, place, "the sweep passes the limit of 10,000 runs");
}

static enum status add_value(struct axis_reader *reader, const struct item *value) {
    struct job_loader *loader = reader->loader;
    struct sweep_axis *axis = reader->axis;
    TRY(schema_check_param_kind(loader, axis->name, value));
    if (axis->count == MAX_SWEEP_POINTS)
        return fail_too_many(loader, reader->place);
    const char *key = value->kind == ITEM_TEXT
                          ? arena_format(loader->arena, "t%s", value->text)
                          : arena_format(loader->arena, "n%s",
                                         dtype_format_element(value->dtype, value->value).text);
    size_t position = 0;
    if (key && hash_table_get(&reader->seen, key, strlen(key), &position))
        return fail_at(loader->error, value->place, "the axis '%s' has %s twice", axis->name,
                       item_describe(value).text);
    if (!key || !hash_table_put(&reader->seen, loader->arena, key, axis->count) ||
        !ARRAY_APPEND(loader->arena, axis->values, axis->count, value))
        return fail_memory(loader->error);
    return STATUS_OK;
}

// Adds a value that is not written in the job. Its `text` is NULL if memory ran out.
static enum status add_made_value(struct axis_reader *reader, struct item value) {
    struct item *copy = arena_allocate(reader->loader->arena, 1, sizeof *copy);
    if (!copy || !value.text)
        return fail_memory(reader->loader->error);
    *copy = value;
    copy->place = reader->place;
    return add_value(reader, copy);
}

static enum status read_bound(struct job_loader *loader, const struct item *item,
                              wide_integer *bound) {
    struct value value = {0};
    TRY(field_number(loader, item, "a number in a range", &value));
    if (value.kind == VALUE_BOOL || !number_as_integer(value, bound) ||
        !number_fits(*bound, DTYPE_INT64))
        return fail_at(loader->error, item->place,
                       "a range takes integers that fit int64, not %s; list the values, or scale "
                       "the param in an operation",
                       value_describe(value).text);
    return STATUS_OK;
}

static enum status read_range(struct axis_reader *reader, const struct item *range,
                              const struct item *step_item) {
    struct job_loader *loader = reader->loader;
    if (range->kind != ITEM_LIST || range->count < 2 || range->count > (step_item ? 2U : 3U))
        return fail_at(loader->error, range->place, "a range must be [start, stop]%s",
                       step_item ? " beside 'step'" : " or [start, stop, step]");
    wide_integer start = 0, stop = 0, step = 1;
    step_item = range->count == 3 ? range->items[2] : step_item;
    TRY(read_bound(loader, range->items[0], &start));
    TRY(read_bound(loader, range->items[1], &stop));
    if (step_item)
        TRY(read_bound(loader, step_item, &step));
    if (step_item && step == 0)
        return fail_at(loader->error, step_item->place, "the step of a range cannot be 0");
    for (wide_integer at = start; step > 0 ? at < stop : at > stop; at += step)
        TRY(add_made_value(
            reader, (struct item){.kind = ITEM_NUMBER,
                                  .text = arena_format(loader->arena, "%" PRId64, (int64_t)at),
                                  .dtype = DTYPE_INT64,
                                  .value = {.i64 = (int64_t)at}}));
    return STATUS_OK;
}

// Spells the path of a file that `pattern` will match as the glob would: the pattern's folders up
// to its first wildcard, then as many names from the end of `resolved` as the pattern has left.
static const char *spell_like(struct arena *arena, const char *pattern, const char *resolved) {
    size_t plain = strcspn(pattern, "*?[");
    while (plain > 0 && pattern[plain - 1] != '/')
        plain--;
    const char *tail = path_name(resolved);
    for (const char *at = pattern + plain; *at; at++)
        if (*at == '/' && at[1] != '/' && tail > resolved + 1)
            tail = (const char *)memrchr(resolved, '/', (size_t)(tail - 1 - resolved)) + 1;
    return arena_format(arena, "%.*s%s", (int)plain, pattern, tail);
}

static enum status append_expected(struct axis_reader *reader, const char *pattern,
                                   struct path_list *list) {
    struct job_loader *loader = reader->loader;
    for (size_t i = 0; reader->expected && list->glob_count && i < reader->expected->count; i++) {
        const struct output_path *file = &reader->expected->files[i];
        bool matches = false;
        TRY(output_path_matches(file, list->globs[0], &matches, loader->error));
        if (!matches)
            continue;
        const char *path = spell_like(loader->arena, pattern, file->resolved);
        path = path ? path_join(loader->arena, loader->folder, path) : NULL;
        if (!path || !ARRAY_APPEND(loader->arena, list->paths, list->count, path))
            return fail_memory(loader->error);
    }
    return STATUS_OK;
}

static int compare_paths(const void *left, const void *right) {
    return text_compare_naturally(*(const char *const *)left, *(const char *const *)right);
}

// Adds the files that a glob finds. The values are relative to the job's folder, as any path in the
// job is.
static enum status read_glob(struct axis_reader *reader, const struct item *item) {
    struct job_loader *loader = reader->loader;
    const char *pattern = NULL;
    struct path_list list = {0};
    struct error search = {0};
    TRY(field_relative_path(loader, item, &pattern));
    glob_append(&list, loader->arena, loader->folder, pattern, SIZE_MAX, &search);
    if (search.status == STATUS_OK || list.unmatched)
        TRY(append_expected(reader, pattern, &list));
    if (search.status != STATUS_OK && !(list.unmatched && list.count > 0)) {
        *loader->error = search;
        return error_locate(loader->error, item->place);
    }
    const char *joined = path_join(loader->arena, loader->folder, pattern);
    if (!joined)
        return fail_memory(loader->error);
    size_t prefix = strlen(joined) - strlen(pattern);
    reader->axis->glob = list.glob_count ? list.globs[0] : NULL;
    qsort(list.paths, list.count, sizeof *list.paths, compare_paths);
    for (size_t i = 0; i < list.count; i++)
        if (i == 0 || strcmp(list.paths[i], list.paths[i - 1]) != 0)
            TRY(add_made_value(reader,
                               (struct item){.kind = ITEM_TEXT, .text = list.paths[i] + prefix}));
    return STATUS_OK;
}

static enum status read_values(struct axis_reader *reader, const struct item *item) {
    static const char *const keys[] = {"range", "step", "glob", NULL};
    struct error *error = reader->loader->error;
    struct label subject = label_format("the axis '%s'", reader->axis->name);
    if (item->kind == ITEM_LIST) {
        for (size_t i = 0; i < item->count; i++)
            TRY(add_value(reader, item->items[i]));
        return STATUS_OK;
    }
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, subject.text, "a list, {range: [a, b]} or {glob: pattern}",
                              error);
    TRY(mapping_check_keys(item, keys, subject.text, error));
    const struct item *range = mapping_get(item, "range"), *glob = mapping_get(item, "glob");
    if (glob ? item->count > 1 : !range)
        return fail_at(error, item->place, "%s needs either 'range' or 'glob'", subject.text);
    return glob ? read_glob(reader, glob) : read_range(reader, range, mapping_get(item, "step"));
}

// Reads the text of `--set name=text`. It gives the axis one value or, in brackets or braces, all
// its values.
static enum status read_replacement(struct axis_reader *reader, const char *text) {
    struct job_loader *loader = reader->loader;
    struct document document = {0};
    if (text[0] != '[' && text[0] != '{') {
        TRY(schema_read_override(loader, text, reader->place, &document.root));
        return add_value(reader, document.root);
    }
    const char *source = arena_format(loader->arena, "--set %s", reader->axis->name);
    if (!source)
        return fail_memory(loader->error);
    TRY(document_parse(&document, loader->arena, source, text, strlen(text), loader->error));
    reader->place = document.root->place;
    return read_values(reader, document.root);
}

static enum status read_axis(struct axis_reader *reader, const struct sweep *sweep,
                             const struct mapping_entry *entry) {
    const char *replacement = NULL;
    size_t length = strlen(entry->key);
    for (size_t i = 0; i < sweep->override_count; i++)
        if (strncmp(sweep->overrides[i], entry->key, length) == 0 &&
            sweep->overrides[i][length] == '=')
            replacement = sweep->overrides[i] + length + 1;
    reader->axis->name = entry->key;
    TRY(replacement ? read_replacement(reader, replacement) : read_values(reader, entry->value));
    if (reader->axis->count == 0)
        return fail_at(reader->loader->error, reader->place, "the axis '%s' has no values",
                       entry->key);
    return STATUS_OK;
}

enum status schema_load_axes(struct job_loader *loader, struct sweep *sweep,
                             const struct output_paths *expected) {
    const struct item *section = NULL;
    TRY(schema_section(loader, "sweep", &section));
    struct sweep_axis *axes = arena_allocate(loader->arena, section->count, sizeof *axes);
    if (!axes)
        return fail_memory(loader->error);
    size_t points = 1;
    for (size_t i = 0; i < section->count; i++) {
        const struct mapping_entry *entry = &section->entries[i];
        struct axis_reader reader = {
            .loader = loader, .expected = expected, .axis = &axes[i], .place = entry->value->place};
        TRY(read_axis(&reader, sweep, entry));
        points *= axes[i].count;
        if (points > MAX_SWEEP_POINTS)
            return fail_too_many(loader, entry->place);
    }
    sweep->axes = axes;
    sweep->axis_count = section->count;
    sweep->point_count = points;
    return STATUS_OK;
}
