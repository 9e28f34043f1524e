#include "store/arrays/scratch_array.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/system/scratch_folder.h"

// A target is random, so its files need no token of their own.
#define TOKEN 1

enum status scratch_choose_target(const char **target, struct arena *arena, struct error *error) {
    char folder[PATH_MAX];
    TRY(scratch_folder_create(error));
    if (!realpath(scratch_folder(), folder))
        return fail_system(error, STATUS_FAILED, "cannot use the scratch folder %s (--scratch)",
                           scratch_folder());
    *target = arena_format(arena, "%s/gpubatch-%016" PRIx64, folder, system_random_word());
    return *target ? STATUS_OK : fail_memory(error);
}

enum status scratch_check_room(const struct array_table *table, struct error *error) {
    double free_bytes = table->scratch_bytes > 0 ? scratch_folder_free_bytes() : -1;
    if (free_bytes < 0 || table->scratch_bytes <= free_bytes)
        return STATUS_OK;
    const struct node *largest = NULL;
    for (int id = 0; id < table->count; id++) {
        const struct node *node = table->entries[id].node;
        if (table->entries[id].placement == PLACEMENT_SCRATCH &&
            (!largest || node_bytes(node) > node_bytes(largest)))
            largest = node;
    }
    if (!largest)
        return STATUS_OK;
    return fail_at(error, largest->place,
                   "'%s' does not fit: with its array of shape %s, the job needs %s of scratch, "
                   "and %s has %s free (--scratch)",
                   largest->step, shape_format(&largest->shape).text,
                   label_format_bytes(table->scratch_bytes).text, scratch_folder(),
                   label_format_bytes(free_bytes).text);
}

void scratch_remove_all(const char *target) {
    hidden_files_remove(target, TOKEN);
}

static size_t element_size(const struct scratch_array *array) {
    return dtypes[array->storage.node->dtype].size;
}

static enum status read_elements(const void *context, int64_t first, int64_t count, void *elements,
                                 struct error *error) {
    const struct scratch_array *array = context;
    size_t size = element_size(array);
    return file_read_at(array->file.descriptor, array->file.path, elements, (size_t)count * size,
                        first * (int64_t)size, error);
}

static enum status write_elements(const void *context, int64_t first, int64_t count, void *elements,
                                  struct error *error) {
    const struct scratch_array *array = context;
    size_t size = element_size(array);
    return file_write_at(array->file.descriptor, array->file.path, elements, (size_t)count * size,
                         first * (int64_t)size, error);
}

enum status scratch_array_open(struct scratch_array *array, const struct planned_array *planned,
                               struct scratch_place place, struct arena *arena,
                               struct error *error) {
    const struct node *node = planned->node;
    *array = (struct scratch_array){
        .storage = {.node = node,
                    .read = read_elements,
                    .write = write_elements,
                    .file = array,
                    .blocks = planned->blocks},
        .file = {.name = hidden_file_name(arena, place.target, TOKEN, (size_t)node->id),
                 .path = arena_format(arena, "the scratch file of '%s' in %s (--scratch)",
                                      node->step, path_parent(place.target).text),
                 .descriptor = -1},
        .is_kept = place.is_kept};
    digest_start(&array->digest, (int64_t)node_bytes(node));
    if (!array->file.name || !array->file.path)
        return fail_memory(error);
    if (place.resumes)
        return hidden_file_reopen(&array->file, error);
    TRY(hidden_file_create(&array->file, 0600, error));
    // On a file system without unnamed files, a killed process would leave this one behind.
    if (!place.is_kept && array->file.named)
        array->file.named = unlink(array->file.name) != 0;
    return STATUS_OK;
}

void scratch_array_close(struct scratch_array *array) {
    hidden_file_release(&array->file);
    digest_free(&array->digest);
}

enum status scratch_array_write(struct scratch_array *array, struct span span, const char *elements,
                                struct error *error) {
    size_t size = element_size(array);
    if (array->is_kept)
        TRY(digest_add(&array->digest, span.first * (int64_t)size, elements,
                       (size_t)span.count * size, error));
    return gather_write(&array->storage, span, elements, error);
}

enum status scratch_array_keep(struct scratch_array *array, struct error *error) {
    TRY(hidden_file_keep(&array->file, error));
    return hidden_file_sync_folder(array->file.name, error);
}

static enum status read_bytes(const void *context, struct span bytes, char *buffer,
                              struct error *error) {
    const struct scratch_array *array = context;
    int64_t size = (int64_t)element_size(array);
    return gather_read(&array->storage, array->storage.node,
                       (struct span){bytes.first / size, bytes.count / size},
                       (struct gather_part){.index = 0, .count = 1}, buffer, error);
}

// A resuming run may have planned other blocks, but must keep those of the file.
void scratch_array_serialize(struct scratch_array *array, struct serializer *serializer,
                             int threads) {
    serialize_bytes(serializer, &array->storage.blocks, sizeof array->storage.blocks);
    digest_serialize(&array->digest, serializer,
                     (struct kept_bytes){.read = read_bytes, .context = array}, threads);
}
