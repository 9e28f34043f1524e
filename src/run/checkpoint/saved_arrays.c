#include "run/checkpoint/saved_arrays.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

struct saved_array {
    int64_t offset;       // in the file
    struct digest digest; // covers the bytes that the file has
};

enum status saved_arrays_open(struct saved_arrays *saved, const struct array_table *table,
                              const char *path, bool resumes, struct error *error) {
    if (saved->entries)
        return STATUS_OK;
    saved->table = table;
    saved->path = path;
    saved->descriptor = open(path, O_RDWR | O_CLOEXEC | (resumes ? 0 : O_CREAT | O_TRUNC), 0600);
    if (saved->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot open %s", path);
    saved->entries = calloc((size_t)table->count + 1, sizeof *saved->entries);
    if (!saved->entries) {
        close(saved->descriptor);
        return fail_memory(error);
    }
    int64_t offset = 0;
    for (int id = 0; id < table->count; id++) {
        const struct node *node = table->entries[id].node;
        int64_t bytes =
            table->entries[id].placement == PLACEMENT_HOST ? (int64_t)node_bytes(node) : 0;
        saved->entries[id].offset = offset;
        digest_start(&saved->entries[id].digest, bytes);
        offset += bytes;
    }
    return STATUS_OK;
}

void saved_arrays_close(struct saved_arrays *saved) {
    if (!saved->entries)
        return;
    for (int id = 0; id < saved->table->count; id++)
        digest_free(&saved->entries[id].digest);
    free(saved->entries);
    close(saved->descriptor);
    *saved = (struct saved_arrays){0};
}

// Writes those of an array's `computed` bytes that the file lacks.
static enum status save_bytes(struct saved_arrays *saved, const struct array_store *arrays,
                              const struct node *node, const struct row_set *computed,
                              struct error *error) {
    struct saved_array *entry = &saved->entries[node->id];
    struct row_set unsaved = {0};
    if (!row_set_subtract(computed, &entry->digest.added, &unsaved))
        fail_memory(error);
    for (size_t i = 0; i < unsaved.count && error->status == STATUS_OK; i++) {
        struct span span = unsaved.spans[i];
        const char *bytes = array_store_at(arrays, node, 0) + span.first;
        if (digest_add(&entry->digest, span.first, bytes, (size_t)span.count, error) == STATUS_OK)
            file_write_at(saved->descriptor, saved->path, bytes, (size_t)span.count,
                          entry->offset + span.first, error);
    }
    row_set_free(&unsaved);
    return error->status;
}

// Saves what the finished rows of the current pass have put into a sink's array.
static enum status save_finished_rows(struct saved_arrays *saved,
                                      const struct current_pass *current, const struct sink *sink,
                                      struct error *error) {
    const struct pass_program *program = &current->pass->program;
    struct span *spans = calloc((size_t)program->window_count + 1, sizeof *spans);
    struct row_set computed = {0};
    bool added = spans != NULL;
    for (size_t i = 0; added && i < current->done.count; i++) {
        program_spans(program, current->done.spans[i], spans);
        added = row_set_add(&computed, program_sink_bytes(program, sink, spans));
    }
    enum status status = added
                             ? save_bytes(saved, current->run->arrays, sink->node, &computed, error)
                             : fail_memory(error);
    row_set_free(&computed);
    free(spans);
    return status;
}

// A loaded array is not saved, since a resuming run loads it again.
static bool is_saved(const struct planned_array *array, int pass) {
    return array->writing_pass != NONE && planned_array_exists(array, pass);
}

enum status saved_arrays_update(struct saved_arrays *saved, const struct current_pass *current,
                                struct error *error) {
    for (int id = 0; id < saved->table->count; id++) {
        const struct planned_array *array = &saved->table->entries[id];
        struct span all = {0, (int64_t)node_bytes(array->node)};
        if (!is_saved(array, current->index))
            continue;
        if (array->placement == PLACEMENT_SCRATCH)
            TRY(scratch_array_keep(current->run->arrays->scratch[id], error));
        else if (array->writing_pass < current->index)
            TRY(save_bytes(saved, current->run->arrays, array->node,
                           &(struct row_set){.spans = &all, .count = 1}, error));
    }
    for (int i = 0; current->pass && i < current->pass->program.sink_count; i++)
        if (current->pass->program.sinks[i].kind == SINK_ARRAY &&
            array_store_at(current->run->arrays, current->pass->program.sinks[i].node, 0))
            TRY(save_finished_rows(saved, current, &current->pass->program.sinks[i], error));
    if (fdatasync(saved->descriptor) != 0)
        return fail_system(error, STATUS_FAILED, "cannot write %s", saved->path);
    return STATUS_OK;
}

void saved_arrays_serialize(struct saved_arrays *saved, struct serializer *serializer,
                            const struct current_pass *current) {
    const struct array_store *arrays = current->run->arrays;
    int threads = current->run->machine->threads;
    for (int id = 0; id < saved->table->count; id++) {
        const struct planned_array *array = &saved->table->entries[id];
        if (!is_saved(array, current->index))
            continue;
        struct kept_bytes kept = {.path = saved->path,
                                  .descriptor = saved->descriptor,
                                  .start = saved->entries[id].offset,
                                  .copy = array_store_at(arrays, array->node, 0)};
        if (array->placement == PLACEMENT_SCRATCH)
            scratch_array_serialize(arrays->scratch[id], serializer, threads);
        else
            digest_serialize(&saved->entries[id].digest, serializer, kept, threads);
    }
}

// Where a file system cannot make holes, the space comes back when the run ends.
void saved_arrays_trim(struct saved_arrays *saved, int pass) {
    for (int i = 0; i < saved->table->large_count; i++) {
        int id = saved->table->large[i];
        struct saved_array *entry = &saved->entries[id];
        if (saved->table->entries[id].last_pass >= pass || entry->digest.added.count == 0)
            continue;
        fallocate(saved->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, entry->offset,
                  entry->digest.bytes);
        row_set_free(&entry->digest.added);
    }
}
