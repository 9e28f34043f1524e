#include "report/differences.h"

#include <string.h>

#include "base/array.h"

static void add_difference(struct differences *found, struct difference difference,
                           const char *cause) {
    difference.cause = arena_format(&found->arena, "%s", cause);
    if (!difference.cause || !ARRAY_APPEND(&found->arena, found->list, found->count, difference)) {
        found->failed = true;
        return;
    }
}

static bool same_member(struct json_object *then, struct json_object *now, const char *key) {
    return json_object_equal(json_object_object_get(then, key), json_object_object_get(now, key));
}

static struct label format_member(struct json_object *object, const char *key) {
    struct json_object *member = json_object_object_get(object, key);
    const char *text = json_object_is_type(member, json_type_string)
                           ? json_object_get_string(member)
                           : json_object_to_json_string_ext(member, JSON_C_TO_STRING_PLAIN);
    return label_format("%.70s", text ? text : "?");
}

static struct label change_of(struct json_object *then, struct json_object *now, const char *key,
                              const char *what) {
    return label_format("%s was %s, is now %s", what, format_member(then, key).text,
                        format_member(now, key).text);
}

// Describes how an output has changed. Returns "" if it has not.
static struct label output_change(const struct stored_run *then, const struct stored_run *now,
                                  const char *name) {
    struct json_object *outputs[2], *results[2];
    for (int i = 0; i < 2; i++) {
        struct json_object *root = i ? now->record.root : then->record.root;
        outputs[i] = json_object_object_get(json_object_object_get(root, "outputs"), name);
        results[i] = record_member(root, "results", json_type_object);
    }
    if (!outputs[1])
        return label_format("is no longer made");
    if (!same_member(outputs[0], outputs[1], "dtype"))
        return change_of(outputs[0], outputs[1], "dtype", "its dtype");
    if (!same_member(outputs[0], outputs[1], "shape"))
        return change_of(outputs[0], outputs[1], "shape", "its shape");
    if (same_member(outputs[0], outputs[1], "digest"))
        return (struct label){""};
    bool is_scalar = json_object_array_length(json_object_object_get(outputs[0], "shape")) == 0;
    if (is_scalar && results[0] && !same_member(results[0], results[1], name))
        return change_of(results[0], results[1], name, "its value");
    return change_of(outputs[0], outputs[1], "digest", "its digest");
}

static void compare_results(struct differences *found, const struct stored_run *then,
                            const struct stored_run *now) {
    struct json_object *recorded = json_object_object_get(then->record.root, "outputs");
    struct json_object *made = json_object_object_get(now->record.root, "outputs");
    struct json_object_iter output;
    json_object_object_foreachC(recorded, output) {
        struct label change = output_change(then, now, output.key);
        if (change.text[0])
            add_difference(found, (struct difference){.kind = "output", .name = output.key},
                           change.text);
    }
    json_object_object_foreachC(made, output) {
        if (!json_object_object_get(recorded, output.key))
            add_difference(found, (struct difference){.kind = "output", .name = output.key},
                           "is not in the record");
    }
    const char *unmet = status_name(STATUS_EXPECTATION_FAILED);
    bool failed_then = strcmp(then->status, unmet) == 0;
    if (failed_then != (strcmp(now->status, unmet) == 0))
        add_difference(found, (struct difference){.kind = "expect"},
                       failed_then ? "failed, and now holds" : "held, and now fails");
}

// Finds the entry of `files` with the same path and dataset as `wanted`; kernels' sources have no
// dataset. The search starts at `likely`, where the entry is if the list has not changed.
static struct json_object *find_file(struct json_object *files, struct json_object *wanted,
                                     size_t likely) {
    size_t count = files ? json_object_array_length(files) : 0;
    for (size_t i = 0; i < count; i++) {
        struct json_object *file = json_object_array_get_idx(files, (likely + i) % count);
        if (same_member(file, wanted, "path") && same_member(file, wanted, "dataset"))
            return file;
    }
    return NULL;
}

static struct label file_change(struct json_object *then, struct json_object *now) {
    if (!now)
        return label_format("is no longer read");
    if (!same_member(then, now, "hash"))
        return label_format("its content has changed");
    if (!same_member(then, now, "files"))
        return change_of(then, now, "files", "the number of files");
    if (!same_member(then, now, "fingerprint"))
        return label_format("a name, size or time among its %s files has changed",
                            format_member(now, "files").text);
    if (!same_member(then, now, "size"))
        return change_of(then, now, "size", "its size in bytes");
    if (!same_member(then, now, "mtime_ns"))
        return label_format("its modification time has changed");
    return (struct label){""};
}

// Lists a changed file. `kernel` is NULL for an input. A header that both the CUDA and the CPU
// source of a kernel include is listed once.
static void add_file_difference(struct differences *found, const char *kernel,
                                struct json_object *file, const char *cause) {
    const char *path = record_text(file, "path");
    for (size_t i = found->count; kernel && i > 0 && found->list[i - 1].name == kernel; i--)
        if (strcmp(found->list[i - 1].path, path) == 0)
            return;
    add_difference(found,
                   (struct difference){.kind = kernel ? "kernel" : "input",
                                       .name = kernel ? kernel : record_text(file, "dataset"),
                                       .path = path},
                   cause);
}

static void compare_files(struct differences *found, const char *kernel, struct json_object *then,
                          struct json_object *now) {
    for (size_t i = 0; i < json_object_array_length(then); i++) {
        struct json_object *file = json_object_array_get_idx(then, i);
        struct label change = file_change(file, find_file(now, file, i));
        if (change.text[0])
            add_file_difference(found, kernel, file, change.text);
    }
    for (size_t i = 0; now && i < json_object_array_length(now); i++) {
        struct json_object *file = json_object_array_get_idx(now, i);
        if (!find_file(then, file, i))
            add_file_difference(found, kernel, file, "is not in the record");
    }
}

static void compare_kernels(struct differences *found, struct json_object *then,
                            struct json_object *now) {
    static const char *const sides[] = {"cuda", "cpu"};
    json_object_object_foreach(then, name, kernel) {
        struct json_object *current = json_object_object_get(now, name);
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            compare_files(found, name, json_object_object_get(kernel, sides[i]),
                          record_member(current, sides[i], json_type_array));
    }
}

enum status differences_find(struct differences *found, const struct stored_run *then,
                             const struct stored_run *now, struct error *error) {
    compare_results(found, then, now);
    found->in_results = found->count;
    compare_files(found, NULL, json_object_object_get(then->record.root, "inputs"),
                  json_object_object_get(now->record.root, "inputs"));
    struct json_object *kernels = json_object_object_get(then->record.root, "kernels");
    if (kernels)
        compare_kernels(found, kernels, json_object_object_get(now->record.root, "kernels"));
    struct json_object *versions = record_member(then->record.root, "versions", json_type_object);
    struct json_object *current = json_object_object_get(now->record.root, "versions");
    if (versions && !same_member(versions, current, "gpubatch"))
        add_difference(found, (struct difference){.kind = "version"},
                       change_of(versions, current, "gpubatch", "gpubatch").text);
    return found->failed ? fail_memory(error) : STATUS_OK;
}
