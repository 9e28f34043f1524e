#include "run/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "run/conversion.h"
#include "run/run.h"

#define COPY_BYTES (1 << 20)

static enum status name_files(struct staged_file *file, struct arena *arena, struct error *error) {
    // A symbolic link stays one: the file that it points to is replaced.
    file->target = file->wanted->resolved;
    file->folder = path_folder(arena, file->target);
    if (file->folder)
        file->hidden = arena_format(arena, "%s/.%.160s.%016" PRIx64 ".tmp", file->folder,
                                    path_name(file->target), unpredictable_word());
    return file->hidden ? STATUS_OK : fail_memory(error);
}

// Some file systems have no modes, so a failure to set one is none of the run's.
static void copy_old_mode(const struct staged_file *file, mode_t added) {
    struct stat old;
    if (stat(file->target, &old) == 0)
        fchmod(file->written.descriptor, (old.st_mode & 0777) | added);
}

// A file without a name vanishes with a killed process. Not every file system has those.
static enum status create_file(struct staged_file *file, struct arena *arena, struct error *error) {
    struct written_file *written = &file->written;
    // Those of the path as written: where a link leads nowhere, a disk may not be mounted.
    const char *folder = path_folder(arena, file->wanted->path);
    TRY(folder ? make_folders(folder, error) : fail_memory(error));
    if (access(file->target, F_OK) != 0 && errno == ENAMETOOLONG)
        return fail_system(error, STATUS_FAILED, "cannot create %s", written->path);
    if (access("/proc/self/fd", F_OK) == 0)
        written->descriptor = open(file->folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (written->descriptor < 0) {
        written->descriptor = open(file->hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        file->hidden_exists = written->descriptor >= 0;
    }
    if (written->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot create %s", written->path);
    // As private as the old file from the start, but a writer's library may have to open it again.
    copy_old_mode(file, S_IRUSR | S_IWUSR);
    written->reachable_path = file->hidden_exists
                                  ? file->hidden
                                  : arena_format(arena, "/proc/self/fd/%d", written->descriptor);
    return written->reachable_path ? STATUS_OK : fail_memory(error);
}

enum status staged_file_create_scratch(const struct staged_file *file, int *descriptor,
                                       struct error *error) {
    *descriptor = open(file->folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    if (*descriptor >= 0)
        return STATUS_OK;
    char name[PATH_MAX + 16];
    snprintf(name, sizeof name, "%s.scratch", file->hidden);
    *descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot create %s", file->written.path);
    unlink(name);
    return STATUS_OK;
}

static void close_scratch(struct staged_file *file) {
    if (file->scratch >= 0)
        close(file->scratch);
    file->scratch = -1;
}

// A disk that is too full fails now rather than hours in.
static enum status reserve(const struct staged_file *file, int descriptor, int64_t bytes,
                           struct error *error) {
    if (bytes > 0 && fallocate(descriptor, 0, 0, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail_system(error, STATUS_FAILED, "cannot reserve %s for %s",
                           format_bytes((double)bytes).text, file->written.path);
    return STATUS_OK;
}

static enum status lay_out(struct staged_file *file, struct error *error) {
    struct written_file *written = &file->written;
    TRY(file->wanted->writer->lay_out(written, error));
    int64_t end = 0;
    for (size_t i = 0; i < written->array_count; i++)
        if (written_bytes(&written->arrays[i]) > 0)
            end = max_int64(end, written->arrays[i].offset + written_bytes(&written->arrays[i]));
    return reserve(file, written->descriptor, end, error);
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
            end += written_bytes(array);
        }
    }
    return reserve(file, file->scratch, end, error);
}

enum status staged_file_open(struct staged_file *file, const struct job_file *wanted,
                             struct arena *arena, struct error *error) {
    size_t count = wanted->array_count;
    struct written_array *arrays = arena_allocate(arena, count, sizeof *arrays);
    *file = (struct staged_file){
        .wanted = wanted,
        .written = {.path = wanted->path, .descriptor = -1, .arrays = arrays, .array_count = count},
        .scratch = -1,
        .scratch_offsets = arena_allocate(arena, count, sizeof(int64_t)),
    };
    if (!arrays || !file->scratch_offsets)
        return fail_memory(error);
    bool has_fixed_arrays = false;
    for (size_t i = 0; i < count; i++) {
        arrays[i] = wanted->arrays[i];
        file->awaits_selections |= arrays[i].is_selection;
        has_fixed_arrays |= !arrays[i].is_selection;
    }
    TRY(name_files(file, arena, error));
    TRY(create_file(file, arena, error));
    if (wanted->writer->lay_out && !file->awaits_selections)
        return lay_out(file, error);
    if (wanted->writer->lay_out && !has_fixed_arrays)
        return STATUS_OK;
    TRY(staged_file_create_scratch(file, &file->scratch, error));
    return lay_out_scratch(file, error);
}

static enum status write_in_place(const struct written_file *written, size_t array, int64_t offset,
                                  const void *data, size_t size, struct error *error) {
    offset += written->arrays[array].offset;
    TRY(file_write_at(written->descriptor, written->path, data, size, offset, error));
    // Write-back starts now, so that little is left for the final sync, which reports any failure.
    if (size >= 1 << 18)
        sync_file_range(written->descriptor, offset, (int64_t)size, SYNC_FILE_RANGE_WRITE);
    return STATUS_OK;
}

enum status staged_file_write(const struct staged_file *file, size_t array, int64_t offset,
                              const void *data, size_t size, struct error *error) {
    if (file->scratch < 0)
        return write_in_place(&file->written, array, offset, data, size, error);
    return file_write_at(file->scratch, file->written.path, data, size,
                         file->scratch_offsets[array] + offset, error);
}

void staged_file_set_rows(struct staged_file *file, size_t array, int64_t rows) {
    file->written.arrays[array].shape.lengths[0] = rows;
}

static enum status copy_from_scratch(const struct staged_file *file, char *buffer,
                                     struct error *error) {
    const struct written_file *written = &file->written;
    for (size_t i = 0; i < written->array_count; i++) {
        int64_t bytes = written->arrays[i].is_selection ? 0 : written_bytes(&written->arrays[i]);
        for (int64_t at = 0; at < bytes; at += COPY_BYTES) {
            size_t size = (size_t)min_int64(bytes - at, COPY_BYTES);
            TRY(run_check_interrupt(error));
            TRY(file_read_at(file->scratch, written->path, buffer, size,
                             file->scratch_offsets[i] + at, error));
            TRY(write_in_place(written, i, at, buffer, size, error));
        }
    }
    return STATUS_OK;
}

enum status staged_file_settle(struct staged_file *file, struct error *error) {
    if (!file->awaits_selections)
        return STATUS_OK;
    file->awaits_selections = false;
    if (!file->wanted->writer->lay_out)
        return lay_out_scratch(file, error);
    TRY(lay_out(file, error));
    if (file->scratch < 0)
        return STATUS_OK;
    char *buffer = malloc(COPY_BYTES);
    enum status status = buffer ? copy_from_scratch(file, buffer, error) : fail_memory(error);
    free(buffer);
    close_scratch(file);
    return status;
}

enum status staged_file_finish(struct staged_file *file, int threads, struct error *error) {
    const struct job_file *wanted = file->wanted;
    if (wanted->writer->lay_out)
        return STATUS_OK;
    enum status status =
        convert_file(wanted->writer, &file->written, file->scratch, threads, error);
    close_scratch(file);
    return status == STATUS_INVALID ? error_locate(error, wanted->place) : status;
}

static enum status make_durable(struct staged_file *file, struct error *error) {
    const struct written_file *written = &file->written;
    copy_old_mode(file, 0);
    if (fsync(written->descriptor) != 0 ||
        (!file->hidden_exists &&
         linkat(AT_FDCWD, written->reachable_path, AT_FDCWD, file->hidden, AT_SYMLINK_FOLLOW) != 0))
        return fail_system(error, STATUS_FAILED, "cannot write %s", written->path);
    file->hidden_exists = true;
    return STATUS_OK;
}

static enum status sync_folder(const char *folder, struct error *error) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // A folder that may be written but not read, or whose file system cannot sync one.
    if ((descriptor < 0 || fsync(descriptor) != 0) && errno != EACCES && errno != EINVAL)
        fail_system(error, STATUS_FAILED, "cannot sync the folder %s", folder);
    if (descriptor >= 0)
        close(descriptor);
    return error->status;
}

static bool exchange(const struct staged_file *file) {
    return renameat2(AT_FDCWD, file->hidden, AT_FDCWD, file->target, RENAME_EXCHANGE) == 0;
}

// An old file takes the hidden name, from where it can come back. Not every file system can do
// that.
static enum status replace(struct staged_file *file, struct error *error) {
    struct stat old;
    bool exists = lstat(file->target, &old) == 0;
    if (exists && S_ISREG(old.st_mode) && exchange(file)) {
        file->publication = EXCHANGED;
        return STATUS_OK;
    }
    if (rename(file->hidden, file->target) != 0)
        return fail_system(error, STATUS_FAILED, "cannot replace %s", file->written.path);
    file->publication = exists ? OVERWRITTEN : CREATED;
    file->hidden_exists = false;
    return STATUS_OK;
}

static enum status replace_all(struct staged_file files[], size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        TRY(replace(&files[i], error));
    for (size_t i = 0; i < count; i++)
        TRY(sync_folder(files[i].folder, error));
    return STATUS_OK;
}

static bool take_back(const struct staged_file *file) {
    if (file->publication == EXCHANGED)
        return exchange(file);
    if (file->publication == CREATED)
        return unlink(file->target) == 0;
    return file->publication == UNPUBLISHED;
}

enum status staged_files_publish(struct staged_file files[], size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        TRY(make_durable(&files[i], error));
    if (replace_all(files, count, error) == STATUS_OK)
        return STATUS_OK;
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(error->message);
        if (!take_back(&files[i]))
            snprintf(error->message + used, sizeof error->message - used, "; %s is already new",
                     files[i].written.path);
    }
    return error->status;
}

void staged_file_close(struct staged_file *file) {
    if (file->written.descriptor >= 0)
        close(file->written.descriptor);
    if (file->hidden_exists)
        unlink(file->hidden);
    close_scratch(file);
}
