#include "run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "kernels/selection/pack.h"

// A chunk's kept elements go to the spill in writes of about this size.
#define GATHER_BYTES ((size_t)1 << 18)

static struct label own_link(int descriptor) {
    return format_label("/proc/self/fd/%d", descriptor);
}

static enum status name_files(struct output *output, struct arena *arena, struct error *error) {
    // A symbolic link stays one: the file that it points to is replaced.
    char resolved[PATH_MAX];
    const char *path = output->wanted->path;
    output->target = realpath(path, resolved) ? arena_format(arena, "%s", resolved) : path;
    output->folder = output->target ? path_folder(arena, output->target) : NULL;
    if (output->folder)
        output->hidden = arena_format(arena, "%s/.%.160s.%016" PRIx64 ".tmp", output->folder,
                                      path_name(output->target), unpredictable_word());
    return output->hidden ? STATUS_OK : fail_memory(error);
}

// A file without a name vanishes with a killed process. Not every file system has those.
static enum status create_file(struct output *output, struct error *error) {
    TRY(make_folders(output->folder, error));
    if (access("/proc/self/fd", F_OK) == 0)
        output->descriptor = open(output->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (output->descriptor < 0) {
        output->descriptor = open(output->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        output->hidden_exists = output->descriptor >= 0;
    }
    if (output->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot create %s", output->wanted->path);
    struct stat old;
    if (stat(output->target, &old) == 0)
        fchmod(output->descriptor, old.st_mode & 0777); // some file systems have no modes
    else if (errno == ENAMETOOLONG)
        return fail_system(error, STATUS_FAILED, "cannot create %s", output->wanted->path);
    return STATUS_OK;
}

static enum status start_file(struct output *output, struct error *error) {
    const struct job_output *wanted = output->wanted;
    struct text header = {0};
    if (wanted->format->write_header(wanted->node->dtype, &output->shape, &header, error) ==
        STATUS_OK)
        file_write_at(output->descriptor, wanted->path, header.data, header.length, 0, error);
    output->header_bytes = (int64_t)header.length;
    text_free(&header);
    TRY(error->status);
    // A disk that is too full fails now rather than hours in.
    int64_t bytes = output->header_bytes + output->digest.bytes;
    if (bytes > 0 && fallocate(output->descriptor, 0, 0, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail_system(error, STATUS_FAILED, "cannot reserve %s for %s",
                           format_bytes((double)bytes).text, wanted->path);
    return STATUS_OK;
}

// Beside the output, on the disk that was chosen to hold that much.
static enum status create_spill(struct output *output, struct arena *arena, struct error *error) {
    int descriptor = open(output->folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        const char *name = arena_format(arena, "%s.spill", output->hidden);
        if (!name)
            return fail_memory(error);
        descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (descriptor < 0)
            return fail_system(error, STATUS_FAILED, "cannot create %s", output->wanted->path);
        unlink(name);
    }
    output->spill.descriptor = descriptor;
    return STATUS_OK;
}

static enum status open_selection(struct output *output, struct arena *arena, struct error *error) {
    if (!output->wanted->print)
        return create_spill(output, arena, error);
    size_t size = dtypes[output->wanted->node->dtype].size;
    output->values = arena_allocate(arena, MAX_PRINTED_ELEMENTS, size);
    output->spill.memory = arena_allocate(arena, MAX_PRINTED_ELEMENTS, size);
    return output->values && output->spill.memory ? STATUS_OK : fail_memory(error);
}

enum status output_open(struct output *output, const struct job_output *wanted, struct arena *arena,
                        struct error *error) {
    *output = (struct output){.wanted = wanted, .shape = wanted->shape, .descriptor = -1};
    int64_t bytes = shape_elements(&wanted->shape) * (int64_t)dtypes[wanted->node->dtype].size;
    digest_start(&output->digest, bytes);
    spill_start(&output->spill, wanted->path);
    if (wanted->path) {
        TRY(name_files(output, arena, error));
        TRY(create_file(output, error));
    }
    if (wanted->is_selection)
        return open_selection(output, arena, error);
    if (wanted->print && !(output->values = arena_allocate(arena, (size_t)bytes, 1)))
        return fail_memory(error);
    return wanted->path ? start_file(output, error) : STATUS_OK;
}

// Bytes of the final array. `context` is the output.
static enum status write_bytes(void *context, int64_t offset, const void *elements, size_t bytes,
                               struct error *error) {
    struct output *output = context;
    TRY(digest_add(&output->digest, offset, elements, bytes, error));
    if (output->values)
        memcpy(output->values + offset, elements, bytes);
    if (output->descriptor < 0)
        return STATUS_OK;
    offset += output->header_bytes;
    TRY(file_write_at(output->descriptor, output->wanted->path, elements, bytes, offset, error));
    // Write-back starts now, so that little is left for the final sync, which reports any failure.
    if (bytes >= 1 << 18)
        sync_file_range(output->descriptor, offset, (int64_t)bytes, SYNC_FILE_RANGE_WRITE);
    return STATUS_OK;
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

// A sparse mask leaves a few bytes in each block, too few for a system call of their own.
static enum status gather_blocks(struct spill *spill, const struct packed *packed, int64_t offset,
                                 char *buffer, struct error *error) {
    size_t held = 0;
    for (int64_t i = 0; i < packed->block_count; i++) {
        const char *block = block_of(packed, i);
        size_t bytes = (size_t)packed_count(packed->routine, block) * packed->row_bytes;
        if (held + bytes <= GATHER_BYTES) {
            memcpy(buffer + held, block, bytes);
            held += bytes;
            continue;
        }
        TRY(spill_write(spill, offset, buffer, held, error));
        TRY(spill_write(spill, offset + (int64_t)held, block, bytes, error));
        offset += (int64_t)(held + bytes);
        held = 0;
    }
    return spill_write(spill, offset, buffer, held, error);
}

static enum status count_kept(struct output *output, const struct packed *packed, int64_t *rows,
                              struct error *error) {
    const struct job_output *wanted = output->wanted;
    for (int64_t i = 0; i < packed->block_count; i++)
        *rows += packed_count(packed->routine, block_of(packed, i));
    int64_t total = atomic_fetch_add(&output->kept_rows, *rows) + *rows;
    if (wanted->print &&
        total > MAX_PRINTED_ELEMENTS / max_int64(shape_row_elements(&wanted->shape), 1))
        return fail_at(error, wanted->place,
                       "print takes up to 10,000 elements, and '%s' has more; give it a path",
                       wanted->name);
    return STATUS_OK;
}

static enum status spill_blocks(struct output *output, int64_t first, int64_t count,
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
    TRY(spill_reserve(&output->spill, first, bytes, &offset, error));
    char *buffer = malloc((size_t)min_int64(bytes, GATHER_BYTES));
    if (!buffer)
        return fail_memory(error);
    enum status status = gather_blocks(&output->spill, &packed, offset, buffer, error);
    free(buffer);
    return status;
}

enum status output_write(struct output *output, int64_t first, int64_t count, const void *elements,
                         struct error *error) {
    if (output->wanted->is_selection)
        return spill_blocks(output, first, count, elements, error);
    size_t size = dtypes[output->wanted->node->dtype].size;
    return write_bytes(output, first * (int64_t)size, elements, (size_t)count * size, error);
}

enum status output_finish(struct output *output, struct error *error) {
    if (!output->wanted->is_selection)
        return STATUS_OK;
    output->shape.lengths[0] = atomic_load(&output->kept_rows);
    digest_free(&output->digest);
    digest_start(&output->digest, output->spill.bytes);
    if (output->descriptor >= 0)
        TRY(start_file(output, error));
    return spill_read_back(&output->spill, write_bytes, output, error);
}

static enum status make_durable(struct output *output, struct error *error) {
    if (fsync(output->descriptor) != 0 ||
        (!output->hidden_exists && linkat(AT_FDCWD, own_link(output->descriptor).text, AT_FDCWD,
                                          output->hidden, AT_SYMLINK_FOLLOW) != 0))
        return fail_system(error, STATUS_FAILED, "cannot write %s", output->wanted->path);
    output->hidden_exists = true;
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

enum status outputs_publish(struct output outputs[], size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (outputs[i].descriptor >= 0)
            TRY(make_durable(&outputs[i], error));
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].hidden_exists && rename(outputs[i].hidden, outputs[i].target) != 0)
            return fail_system(error, STATUS_FAILED, "cannot replace %s", outputs[i].wanted->path);
        outputs[i].hidden_exists = false;
    }
    for (size_t i = 0; i < count; i++)
        if (outputs[i].descriptor >= 0)
            TRY(sync_folder(outputs[i].folder, error));
    return STATUS_OK;
}

void output_close(struct output *output) {
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->hidden_exists)
        unlink(output->hidden);
    spill_free(&output->spill);
    digest_free(&output->digest);
}
