#include "store/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/threads/interrupt.h"
#include "store/conversion.h"
#include "store/file_access.h"

#define COPY_BYTES (1 << 20)

// The hidden file lies beside the resolved path, so that an output that is a symbolic link stays
// one, and the file that it points to is replaced.
static enum status open_hidden(const struct staged_file *file, struct staging staging,
                               size_t number, struct hidden_file *hidden, struct arena *arena,
                               struct error *error) {
    hidden->path = file->wanted->path;
    hidden->name = hidden_file_name(arena, file->wanted->resolved, staging.token, number);
    if (!hidden->name)
        return fail_memory(error);
    if (staging.resumes)
        return hidden_file_reopen(hidden, error);
    // Only a result that replaces nothing takes its rights from the umask and its folder.
    bool is_new = number == HIDDEN_RESULT && access(file->wanted->resolved, F_OK) != 0;
    return hidden_file_create(hidden, is_new ? 0666 : 0600, error);
}

enum status staged_file_open_reordering(const struct staged_file *file, size_t array,
                                        struct staging staging, struct hidden_file *reorder,
                                        struct arena *arena, struct error *error) {
    TRY(open_hidden(file, staging, HIDDEN_REORDERING + array, reorder, arena, error));
    return hidden_file_park(reorder, error);
}

static enum status write_to(struct staged_file *file, const struct hidden_file *hidden,
                            struct arena *arena, struct error *error) {
    file->written.descriptor = hidden->descriptor;
    file->written.reachable_path = hidden_file_reachable(hidden, arena);
    return file->written.reachable_path ? STATUS_OK : fail_memory(error);
}

static enum status park(struct staged_file *file, struct error *error) {
    TRY(hidden_file_park(&file->result, error));
    file->written.descriptor = file->result.descriptor;
    if (file->result.named)
        file->written.reachable_path = file->result.name;
    return hidden_file_park(&file->scratch, error);
}

// Opens both files for a step that needs their descriptors. The step ends with `park`.
static enum status unpark(struct staged_file *file, struct error *error) {
    TRY(hidden_file_unpark(&file->result, error));
    file->written.descriptor = file->result.descriptor;
    return hidden_file_unpark(&file->scratch, error);
}

// Reserves the file's space, so that a disk that is too full fails the run now, not hours later.
static enum status reserve(const struct staged_file *file, int descriptor, int64_t bytes,
                           struct error *error) {
    if (bytes > 0 && fallocate(descriptor, 0, 0, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail_system(error, STATUS_FAILED, "cannot reserve %s for %s",
                           label_format_bytes((double)bytes).text, file->written.path);
    return STATUS_OK;
}

static int64_t end_of_arrays(const struct written_file *written) {
    int64_t end = 0;
    for (size_t i = 0; i < written->array_count; i++)
        if (writer_array_bytes(&written->arrays[i]) > 0)
            end =
                max_int64(end, written->arrays[i].offset + writer_array_bytes(&written->arrays[i]));
    return end;
}

static enum status lay_out(struct staged_file *file, struct error *error) {
    TRY(file->wanted->writer->lay_out(&file->written, error));
    return reserve(file, file->written.descriptor, end_of_arrays(&file->written), error);
}

// Selections come last, so that the others keep their places once those are added.
static enum status lay_out_scratch(struct staged_file *file, struct error *error) {
    int64_t end = 0;
    for (int selections = 0; selections <= !file->awaits_selections; selections++) {
        for (size_t i = 0; i < file->written.array_count; i++) {
            struct written_array *array = &file->written.arrays[i];
            if (array->is_selection != selections)
                continue;
            array->offset = file->scratch_offsets[i] = end;
            end += writer_array_bytes(array);
        }
    }
    return reserve(file, file->scratch.descriptor, end, error);
}

// Returns the start of the first array with elements at or after `offset`, and in `end` its end.
static int64_t next_array(const struct written_file *written, int64_t offset, int64_t *end) {
    int64_t start = *end = INT64_MAX;
    for (size_t i = 0; i < written->array_count; i++) {
        const struct written_array *array = &written->arrays[i];
        if (writer_array_bytes(array) > 0 && array->offset >= offset && array->offset < start) {
            start = array->offset;
            *end = start + writer_array_bytes(array);
        }
    }
    return start;
}

// Copies all that lies between the arrays from the file that was laid out to the result.
static enum status copy_layout(const struct staged_file *file, struct error *error) {
    const struct written_file *model = &file->written;
    char buffer[4096];
    int64_t size = lseek(model->descriptor, 0, SEEK_END);
    for (int64_t at = 0, end = 0; at < size; at = end) {
        for (int64_t stop = min_int64(next_array(model, at, &end), size); at < stop;
             at += (int64_t)sizeof buffer) {
            size_t bytes = (size_t)min_int64(stop - at, sizeof buffer);
            TRY(file_read_at(model->descriptor, model->path, buffer, bytes, at, error));
            TRY(file_write_at(file->result.descriptor, model->path, buffer, bytes, at, error));
        }
    }
    int64_t length = max_int64(size, end_of_arrays(model));
    if (ftruncate(file->result.descriptor, length) != 0)
        return fail_system(error, STATUS_FAILED, "cannot write %s", model->path);
    return STATUS_OK;
}

// Lays out a result that is being resumed. A writer needs an empty file, so it lays out a model.
// That gives the arrays' places, and restores the bytes around them, which no digest covers.
static enum status lay_out_again(struct staged_file *file, uint64_t token, struct arena *arena,
                                 struct error *error) {
    struct hidden_file model = {.descriptor = -1};
    if (open_hidden(file, (struct staging){.token = token}, HIDDEN_MODEL, &model, arena, error) ==
            STATUS_OK &&
        write_to(file, &model, arena, error) == STATUS_OK &&
        file->wanted->writer->lay_out(&file->written, error) == STATUS_OK)
        copy_layout(file, error);
    hidden_file_close(&model, true);
    TRY(error->status);
    return write_to(file, &file->result, arena, error);
}

static bool is_written_in_place(const struct staged_file *file) {
    return file->wanted->writer->lay_out && !file->awaits_selections;
}

static bool has_fixed_arrays(const struct written_file *written) {
    for (size_t i = 0; i < written->array_count; i++)
        if (!written->arrays[i].is_selection)
            return true;
    return false;
}

static enum status open_files(struct staged_file *file, struct staging staging, struct arena *arena,
                              struct error *error) {
    bool in_place = is_written_in_place(file);
    TRY(open_hidden(file, (struct staging){staging.token, staging.resumes && in_place},
                    HIDDEN_RESULT, &file->result, arena, error));
    TRY(write_to(file, &file->result, arena, error));
    // The rights are copied now too, in case the old file is gone by the end.
    file_access_copy(file->wanted->resolved, file->result.descriptor, false);
    if (in_place)
        return staging.resumes ? lay_out_again(file, staging.token, arena, error)
                               : lay_out(file, error);
    if (file->wanted->writer->lay_out && !has_fixed_arrays(&file->written))
        return STATUS_OK;
    TRY(open_hidden(file, staging, HIDDEN_SCRATCH, &file->scratch, arena, error));
    return lay_out_scratch(file, error);
}

enum status staged_file_open(struct staged_file *file, const struct job_file *wanted,
                             struct staging staging, struct arena *arena, struct error *error) {
    size_t count = wanted->array_count;
    struct written_array *arrays = arena_allocate(arena, count, sizeof *arrays);
    *file = (struct staged_file){
        .wanted = wanted,
        .written = {.path = wanted->path, .descriptor = -1, .arrays = arrays, .array_count = count},
        .result = {.descriptor = -1, .writes_back = true},
        .scratch.descriptor = -1,
        .scratch_offsets = arena_allocate(arena, count, sizeof(int64_t)),
    };
    if (!arrays || !file->scratch_offsets)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        arrays[i] = wanted->arrays[i];
        file->awaits_selections |= arrays[i].is_selection;
    }
    TRY(open_files(file, staging, arena, error));
    return park(file, error);
}

static enum status write_in_place(const struct staged_file *file, size_t array, int64_t offset,
                                  const void *data, size_t size, struct error *error) {
    return hidden_file_write(&file->result, data, size, file->written.arrays[array].offset + offset,
                             error);
}

enum status staged_file_write(const struct staged_file *file, size_t array, int64_t offset,
                              const void *data, size_t size, struct error *error) {
    if (!hidden_file_is_in_use(&file->scratch))
        return write_in_place(file, array, offset, data, size, error);
    return hidden_file_write(&file->scratch, data, size, file->scratch_offsets[array] + offset,
                             error);
}

void staged_file_set_rows(struct staged_file *file, size_t array, int64_t rows) {
    file->written.arrays[array].shape.lengths[0] = rows;
}

static enum status copy_from_scratch(const struct staged_file *file, char *buffer,
                                     struct error *error) {
    const struct written_file *written = &file->written;
    for (size_t i = 0; i < written->array_count; i++) {
        int64_t bytes =
            written->arrays[i].is_selection ? 0 : writer_array_bytes(&written->arrays[i]);
        for (int64_t at = 0; at < bytes; at += COPY_BYTES) {
            size_t size = (size_t)min_int64(bytes - at, COPY_BYTES);
            TRY(interrupt_check(error));
            TRY(file_read_at(file->scratch.descriptor, written->path, buffer, size,
                             file->scratch_offsets[i] + at, error));
            TRY(write_in_place(file, i, at, buffer, size, error));
        }
    }
    return STATUS_OK;
}

static enum status settle(struct staged_file *file, struct error *error) {
    file->awaits_selections = false;
    if (!file->wanted->writer->lay_out)
        return lay_out_scratch(file, error);
    TRY(lay_out(file, error));
    if (file->scratch.descriptor < 0)
        return STATUS_OK;
    char *buffer = malloc(COPY_BYTES);
    enum status status = buffer ? copy_from_scratch(file, buffer, error) : fail_memory(error);
    free(buffer);
    hidden_file_release(&file->scratch);
    return status;
}

enum status staged_file_settle(struct staged_file *file, struct error *error) {
    if (!file->awaits_selections)
        return STATUS_OK;
    TRY(unpark(file, error));
    TRY(settle(file, error));
    return park(file, error);
}

enum status staged_file_finish(struct staged_file *file, int threads, struct error *error) {
    const struct job_file *wanted = file->wanted;
    if (wanted->writer->lay_out)
        return STATUS_OK;
    TRY(unpark(file, error));
    enum status status =
        conversion_run(wanted->writer, &file->written, file->scratch.descriptor, threads, error);
    hidden_file_release(&file->scratch);
    TRY(status == STATUS_INVALID ? error_locate(error, wanted->place) : status);
    return park(file, error);
}

enum status staged_file_keep(struct staged_file *file, struct error *error) {
    return hidden_file_keep(is_written_in_place(file) ? &file->result : &file->scratch, error);
}

struct kept_bytes staged_file_elements(const struct staged_file *file, size_t array) {
    const struct hidden_file *hidden = is_written_in_place(file) ? &file->result : &file->scratch;
    return (struct kept_bytes){.path = hidden->name,
                               .descriptor = hidden->descriptor,
                               .start = file->written.arrays[array].offset};
}

enum status staged_file_make_durable(struct staged_file *file, struct error *error) {
    TRY(hidden_file_unpark(&file->result, error));
    file_access_copy(file->wanted->resolved, file->result.descriptor, true);
    return hidden_file_keep(&file->result, error);
}

void staged_file_close(struct staged_file *file, bool remove) {
    hidden_file_close(&file->result, remove);
    hidden_file_close(&file->scratch, remove);
}
