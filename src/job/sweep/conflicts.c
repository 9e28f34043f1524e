// How the points of a sweep meet in their files.
#include <string.h>

#include "base/array.h"
#include "format/writer.h"
#include "job/sweep/point_paths.h"

// The files that the points write.
struct written {
    struct sweep *sweep;
    struct arena arena;
    struct destinations files;
    size_t *points;          // by position in `files`
    struct hash_table globs; // those that points read, to the position of their first match
};

static enum status refuse_shared(const struct written *written, const struct outline *outline,
                                 const struct outlined_path *output, size_t first_point) {
    struct error *error = &written->sweep->error;
    struct outline first;
    if (outline_point(written->sweep, first_point, &first, error) == STATUS_OK)
        fail_at(error, output->place,
                "the points (%s) and (%s) both write %s; put every swept param in the path",
                point_label(&first.job).text, point_label(&outline->job).text, output->path);
    outline_free(&first);
    return error->status;
}

static enum status spare_axes(struct sweep *sweep, const struct outlined_path *output) {
    for (size_t i = 0; i < sweep->axis_count; i++) {
        const struct axis *axis = &sweep->axes[i];
        bool matches = false;
        if (axis->glob)
            TRY(destination_matches(&(struct destined_file){.resolved = output->resolved},
                                    axis->glob, &matches, &sweep->error));
        if (matches)
            return fail_at(&sweep->error, output->place,
                           "cannot write %s: it matches %s, so the next run would take it as a "
                           "value of '%s'; choose another folder or name",
                           output->path, axis->glob, axis->name);
    }
    return STATUS_OK;
}

static enum status note_outputs(struct written *written, const struct outline *outline,
                                size_t point) {
    struct error *error = &written->sweep->error;
    for (size_t i = 0; i < outline->output_count; i++) {
        const struct outlined_path *output = &outline->outputs[i];
        size_t position = written->files.count;
        // Each point will refuse such a name, with the better reason.
        const struct writer *writer = NULL;
        if (writer_for_path(output->path, &writer, &(struct error){0}) != STATUS_OK)
            continue;
        if (destinations_find(&written->files, output->resolved, &position)) {
            if (written->points[position] != point)
                return refuse_shared(written, outline, output, written->points[position]);
            continue;
        }
        TRY(spare_axes(written->sweep, output));
        const char *path = arena_format(&written->arena, "%s", output->resolved);
        if (!path || !ARRAY_GROW(&written->arena, written->points, position))
            return fail_memory(error);
        written->points[position] = point;
        TRY(destinations_add(&written->files, (struct destined_file){path, path}, error));
    }
    return STATUS_OK;
}

// Points often share a glob, which is then matched once.
static enum status find_match(struct written *written, const struct outlined_path *input,
                              size_t *position) {
    struct error *error = &written->sweep->error;
    if (input->glob && hash_table_get(&written->globs, input->glob, strlen(input->glob), position))
        return STATUS_OK;
    *position = 0;
    TRY(outline_next_match(input, &written->files, position, error));
    if (!input->glob)
        return STATUS_OK;
    const char *glob = arena_format(&written->arena, "%s", input->glob);
    if (!glob || !hash_table_put(&written->globs, &written->arena, glob, *position))
        return fail_memory(error);
    return STATUS_OK;
}

// A point that reads its own output is invalid, so any match is with another's.
static enum status note_inputs(struct written *written, const struct outline *outline,
                               size_t point) {
    struct sweep *sweep = written->sweep;
    for (size_t i = 0; i < outline->input_count && !sweep->reads_others[point]; i++) {
        size_t position = 0;
        TRY(find_match(written, &outline->inputs[i], &position));
        sweep->reads_others[point] = position < written->files.count;
    }
    return STATUS_OK;
}

static enum status visit_points(struct written *written,
                                enum status (*visit)(struct written *, const struct outline *,
                                                     size_t)) {
    struct sweep *sweep = written->sweep;
    for (size_t point = 0; point < sweep->point_count && !sweep->error.status; point++) {
        struct outline outline;
        if (outline_point(sweep, point, &outline, &sweep->error) == STATUS_OK)
            visit(written, &outline, point);
        outline_free(&outline);
    }
    return sweep->error.status;
}

enum status sweep_compare_points(struct sweep *sweep) {
    if (sweep->axis_count == 0 || sweep->error.status != STATUS_OK)
        return sweep->error.status;
    sweep->reads_others = arena_allocate(&sweep->arena, sweep->point_count, sizeof(bool));
    if (!sweep->reads_others)
        return fail_memory(&sweep->error);
    struct written written = {.sweep = sweep, .files = {.arena = &written.arena}};
    if (visit_points(&written, note_outputs) == STATUS_OK && written.files.count > 0)
        visit_points(&written, note_inputs);
    arena_free(&written.arena);
    return sweep->error.status;
}
