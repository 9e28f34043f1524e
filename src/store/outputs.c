#include "store/outputs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/scratch_folder.h"
#include "kernels/selection/pack.h"

// A chunk's kept elements go to the reorder buffer in writes of about this size.
#define GATHER_BYTES ((size_t)1 << 18)

// Opens a file for a reorder buffer that has no output's folder to lie in.
static enum status open_temporary(struct hidden_file *file, struct error *error) {
    file->path = scratch_folder();
    TRY(scratch_folder_create(error));
    file->descriptor = open(file->path, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    if (file->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot create a file in %s", file->path);
    return STATUS_OK;
}

static enum status open_selection(struct output *output, const struct staging *staging,
                                  struct arena *arena, struct error *error) {
    if (!output->wanted->print && !staging)
        return open_temporary(&output->reorder.file, error);
    if (!output->wanted->print)
        return staged_file_open_reordering(output->file, output->wanted->array, *staging,
                                           &output->reorder.file, arena, error);
    size_t size = dtypes[output->wanted->node->dtype].size;
    output->values = arena_allocate(arena, MAX_PRINTED_ELEMENTS, size);
    output->reorder.memory = arena_allocate(arena, MAX_PRINTED_ELEMENTS, size);
    return output->values && output->reorder.memory ? STATUS_OK : fail_memory(error);
}

static enum status open_output(struct output *output, const struct job_output *wanted,
                               struct staged_file files[], const struct staging *staging,
                               struct arena *arena, struct error *error) {
    *output = (struct output){.wanted = wanted,
                              .shape = wanted->shape,
                              .file = wanted->path && staging ? &files[wanted->file] : NULL};
    int64_t bytes = shape_elements(&wanted->shape) * (int64_t)dtypes[wanted->node->dtype].size;
    digest_start(&output->digest, bytes);
    reorder_buffer_start(&output->reorder, wanted->path);
    if (wanted->is_selection)
        return open_selection(output, staging, arena, error);
    if (wanted->print && !(output->values = arena_allocate(arena, (size_t)bytes, 1)))
        return fail_memory(error);
    return STATUS_OK;
}

enum status outputs_open(struct outputs *outputs, const struct job *job,
                         const struct staging *staging, struct arena *arena, struct error *error) {
    outputs->files = arena_allocate(arena, job->file_count, sizeof *outputs->files);
    outputs->arrays = arena_allocate(arena, job->output_count, sizeof *outputs->arrays);
    if (!outputs->files || !outputs->arrays)
        return fail_memory(error);
    for (size_t i = 0; staging && i < job->file_count; i++) {
        outputs->file_count++;
        TRY(staged_file_open(&outputs->files[i], &job->files[i], *staging, arena, error));
    }
    for (size_t i = 0; i < job->output_count; i++) {
        outputs->array_count++;
        TRY(open_output(&outputs->arrays[i], &job->outputs[i], outputs->files, staging, arena,
                        error));
    }
    return STATUS_OK;
}

enum status outputs_open_forwarding(struct outputs *outputs, const struct job *job,
                                    output_forwarder *forward, struct arena *arena,
                                    struct error *error) {
    outputs->arrays = arena_allocate(arena, job->output_count, sizeof *outputs->arrays);
    if (!outputs->arrays)
        return fail_memory(error);
    for (size_t i = 0; i < job->output_count; i++)
        outputs->arrays[i] =
            (struct output){.wanted = &job->outputs[i], .forward = forward, .index = i};
    return STATUS_OK;
}

// Takes bytes of the final array. `context` is the output.
static enum status write_bytes(void *context, int64_t offset, const void *elements, size_t bytes,
                               struct error *error) {
    struct output *output = context;
    TRY(digest_add(&output->digest, offset, elements, bytes, error));
    if (output->values)
        memcpy(output->values + offset, elements, bytes);
    if (!output->file)
        return STATUS_OK;
    return staged_file_write(output->file, output->wanted->array, offset, elements, bytes, error);
}

// A chunk of a selection, as the device has packed it.
struct packed {
    const struct routine *routine;
    const char *blocks;
    int64_t block_count;
    size_t block_bytes, row_bytes;
};

static const char *block_of(const struct packed *packed, int64_t block) {
    return packed->blocks + (size_t)block * packed->block_bytes;
}

// Writes the blocks' kept rows through `buffer`. A sparse mask leaves a few bytes in each block,
// too few for a system call of their own.
static enum status gather_blocks(struct reorder_buffer *reorder, const struct packed *packed,
                                 int64_t offset, char *buffer, struct error *error) {
    size_t held = 0;
    for (int64_t i = 0; i < packed->block_count; i++) {
        const char *block = block_of(packed, i);
        size_t bytes = (size_t)pack_count(packed->routine, block) * packed->row_bytes;
        if (held + bytes <= GATHER_BYTES) {
            memcpy(buffer + held, block, bytes);
            held += bytes;
            continue;
        }
        TRY(reorder_buffer_write(reorder, offset, buffer, held, error));
        TRY(reorder_buffer_write(reorder, offset + (int64_t)held, block, bytes, error));
        offset += (int64_t)(held + bytes);
        held = 0;
    }
    return reorder_buffer_write(reorder, offset, buffer, held, error);
}

static enum status count_kept(struct output *output, const struct packed *packed, int64_t *rows,
                              struct error *error) {
    const struct job_output *wanted = output->wanted;
    for (int64_t i = 0; i < packed->block_count; i++)
        *rows += pack_count(packed->routine, block_of(packed, i));
    int64_t total = atomic_fetch_add(&output->kept_rows, *rows) + *rows;
    if (wanted->print &&
        total > MAX_PRINTED_ELEMENTS / max_int64(shape_row_elements(&wanted->shape), 1))
        return fail_at(error, wanted->place,
                       "print takes up to 10,000 elements, and '%s' has more; give it a path",
                       wanted->name);
    return STATUS_OK;
}

static enum status hold_blocks(struct output *output, int64_t first, int64_t count,
                               const void *elements, struct error *error) {
    const struct node *node = output->wanted->node;
    size_t size = dtypes[node->dtype].size;
    int64_t block_elements = node->shape.lengths[1], rows = 0, offset = 0;
    struct packed packed = {node->routine, elements, count / block_elements,
                            (size_t)block_elements * size,
                            (size_t)shape_row_elements(&output->shape) * size};
    TRY(count_kept(output, &packed, &rows, error));
    int64_t bytes = rows * (int64_t)packed.row_bytes;
    if (bytes == 0)
        return STATUS_OK;
    TRY(reorder_buffer_reserve(&output->reorder, first, bytes, &offset, error));
    char *buffer = malloc((size_t)min_int64(bytes, GATHER_BYTES));
    if (!buffer)
        return fail_memory(error);
    enum status status = gather_blocks(&output->reorder, &packed, offset, buffer, error);
    free(buffer);
    return status;
}

enum status output_write(struct output *output, int64_t first, int64_t count, const void *elements,
                         struct error *error) {
    if (output->forward) {
        output->forward(output->wanted, output->index, (struct span){first, count}, elements);
        return STATUS_OK;
    }
    if (output->wanted->is_selection)
        return hold_blocks(output, first, count, elements, error);
    size_t size = dtypes[output->wanted->node->dtype].size;
    return write_bytes(output, first * (int64_t)size, elements, (size_t)count * size, error);
}

static void measure_selection(struct output *output) {
    output->shape.lengths[0] = atomic_load(&output->kept_rows);
    digest_free(&output->digest);
    digest_start(&output->digest, output->reorder.bytes);
    if (output->file)
        staged_file_set_rows(output->file, output->wanted->array, output->shape.lengths[0]);
}

enum status outputs_finish(struct outputs *outputs, int threads, struct error *error) {
    struct output *arrays = outputs->arrays;
    for (size_t i = 0; i < outputs->array_count; i++)
        if (arrays[i].wanted->is_selection)
            measure_selection(&arrays[i]);
    for (size_t i = 0; i < outputs->file_count; i++)
        TRY(staged_file_settle(&outputs->files[i], error));
    for (size_t i = 0; i < outputs->array_count; i++)
        if (arrays[i].wanted->is_selection)
            TRY(reorder_buffer_read_back(&arrays[i].reorder, write_bytes, &arrays[i], error));
    for (size_t i = 0; i < outputs->file_count; i++)
        TRY(staged_file_finish(&outputs->files[i], threads, error));
    return STATUS_OK;
}

bool outputs_finish_slowly(const struct outputs *outputs) {
    for (size_t i = 0; i < outputs->file_count; i++)
        if (outputs->files[i].awaits_selections || !outputs->files[i].wanted->writer->lay_out)
            return true;
    return false;
}

enum status outputs_keep(struct outputs *outputs, struct error *error) {
    for (size_t i = 0; i < outputs->array_count; i++)
        TRY(hidden_file_keep(&outputs->arrays[i].reorder.file, error));
    for (size_t i = 0; i < outputs->file_count; i++) {
        TRY(staged_file_keep(&outputs->files[i], error));
        TRY(hidden_file_sync_folder(outputs->files[i].wanted->resolved, error));
    }
    return STATUS_OK;
}

static void serialize_output(struct output *output, struct serializer *serializer, int threads) {
    if (output->wanted->is_selection) {
        int64_t rows = atomic_load(&output->kept_rows);
        serialize_bytes(serializer, &rows, sizeof rows);
        atomic_store(&output->kept_rows, rows);
        reorder_buffer_serialize(&output->reorder, serializer, threads);
        return;
    }
    if (output->values)
        serialize_bytes(serializer, output->values, (size_t)output->digest.bytes);
    digest_serialize(&output->digest, serializer,
                     output->file ? staged_file_elements(output->file, output->wanted->array)
                                  : (struct kept_bytes){.memory = output->values},
                     threads);
}

void outputs_serialize(struct outputs *outputs, struct serializer *serializer, int threads) {
    for (size_t i = 0; i < outputs->array_count; i++)
        serialize_output(&outputs->arrays[i], serializer, threads);
}

void outputs_close(struct outputs *outputs, bool remove_hidden_files) {
    for (size_t i = 0; i < outputs->array_count; i++) {
        reorder_buffer_free(&outputs->arrays[i].reorder, remove_hidden_files);
        digest_free(&outputs->arrays[i].digest);
    }
    for (size_t i = 0; i < outputs->file_count; i++)
        staged_file_close(&outputs->files[i], remove_hidden_files);
    *outputs = (struct outputs){0};
}
