// Compares the paths of a sweep's points, to find those that write one file or read another's.
#include <string.h>

#include "base/array.h"
#include "format/writer.h"
#include "job/sweep/point_paths.h"

// These are the files that the points write.
struct written_files {
    struct sweep *sweep;
    struct arena arena;
    struct output_paths files;
    size_t *points;          // for each of `files`, the point that writes it
    struct hash_table globs; // maps a glob that is read to its first match in `files`
};

static enum status fail_shared_file(const struct written_files *written,
                                    const struct point_paths *paths,
                                    const struct point_path *output, size_t first_point) {
    struct error *error = &written->sweep->error;
    struct point_paths first;
    if (point_paths_find(written->sweep, first_point, &first, error) == STATUS_OK)
        fail_at(error, output->place,
                "the points (%s) and (%s) both write %s; put every swept param in the path",
                sweep_point_label(&first.job).text, sweep_point_label(&paths->job).text,
                output->path);
    point_paths_free(&first);
    return error->status;
}

static enum status check_no_axis_matches(struct sweep *sweep, const struct point_path *output) {
    for (size_t i = 0; i < sweep->axis_count; i++) {
        const struct sweep_axis *axis = &sweep->axes[i];
        bool matches = false;
        if (axis->glob)
            TRY(output_path_matches(&(struct output_path){.resolved = output->resolved}, axis->glob,
                                    &matches, &sweep->error));
        if (matches)
            return fail_at(&sweep->error, output->place,
                           "cannot write %s: it matches %s, so the next run would take it as a "
                           "value of '%s'; choose another folder or name",
                           output->path, axis->glob, axis->name);
    }
    return STATUS_OK;
}

static enum status note_outputs(struct written_files *written, const struct point_paths *paths,
                                size_t point) {
    struct error *error = &written->sweep->error;
    for (size_t i = 0; i < paths->output_count; i++) {
        const struct point_path *output = &paths->outputs[i];
        size_t position = written->files.count;
        // A name of no known format is skipped: each point will report that, which is the better
        // reason.
        const struct writer *writer = NULL;
        if (writer_for_path(output->path, &writer, &(struct error){0}) != STATUS_OK)
            continue;
        if (output_paths_find(&written->files, output->resolved, &position)) {
            if (written->points[position] != point)
                return fail_shared_file(written, paths, output, written->points[position]);
            continue;
        }
        TRY(check_no_axis_matches(written->sweep, output));
        const char *path = arena_format(&written->arena, "%s", output->resolved);
        if (!path || !ARRAY_GROW(&written->arena, written->points, position))
            return fail_memory(error);
        written->points[position] = point;
        TRY(output_paths_add(&written->files, (struct output_path){path}, error));
    }
    return STATUS_OK;
}

// Finds the first written file that an input matches. Points often share a glob, so the answer is
// kept.
static enum status find_match(struct written_files *written, const struct point_path *input,
                              size_t *position) {
    struct error *error = &written->sweep->error;
    if (input->glob && hash_table_get(&written->globs, input->glob, strlen(input->glob), position))
        return STATUS_OK;
    *position = 0;
    TRY(point_path_next_match(input, &written->files, position, error));
    if (!input->glob)
        return STATUS_OK;
    const char *glob = arena_format(&written->arena, "%s", input->glob);
    if (!glob || !hash_table_put(&written->globs, &written->arena, glob, *position))
        return fail_memory(error);
    return STATUS_OK;
}

// Notes whether the point reads a written file. A point that reads its own output is invalid, so
// any match is with another point's.
static enum status note_inputs(struct written_files *written, const struct point_paths *paths,
                               size_t point) {
    struct sweep *sweep = written->sweep;
    for (size_t i = 0; i < paths->input_count && !sweep->reads_others[point]; i++) {
        size_t position = 0;
        TRY(find_match(written, &paths->inputs[i], &position));
        sweep->reads_others[point] = position < written->files.count;
    }
    return STATUS_OK;
}

static enum status visit_points(struct written_files *written,
                                enum status (*visit)(struct written_files *,
                                                     const struct point_paths *, size_t)) {
    struct sweep *sweep = written->sweep;
    for (size_t point = 0; point < sweep->point_count && !sweep->error.status; point++) {
        struct point_paths paths;
        if (point_paths_find(sweep, point, &paths, &sweep->error) == STATUS_OK)
            visit(written, &paths, point);
        point_paths_free(&paths);
    }
    return sweep->error.status;
}

enum status sweep_compare_points(struct sweep *sweep) {
    if (sweep->axis_count == 0 || sweep->error.status != STATUS_OK)
        return sweep->error.status;
    sweep->reads_others = arena_allocate(&sweep->arena, sweep->point_count, sizeof(bool));
    if (!sweep->reads_others)
        return fail_memory(&sweep->error);
    struct written_files written = {.sweep = sweep, .files = {.arena = &written.arena}};
    if (visit_points(&written, note_outputs) == STATUS_OK && written.files.count > 0)
        visit_points(&written, note_inputs);
    arena_free(&written.arena);
    return sweep->error.status;
}
