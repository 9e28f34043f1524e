#include "format/archive.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    GREATEST_DEFLATE_RATIO = 1032,
};

static zip_int64_t read_for_libzip(struct archive *archive, void *data, zip_uint64_t size) {
    ssize_t got = 0;
    do
        got = pread(archive->source->descriptor, data, size, archive->position);
    while (got < 0 && errno == EINTR);
    if (got < 0) {
        zip_error_set(&archive->read_error, ZIP_ER_READ, errno);
        return -1;
    }
    archive->last_read = archive->position;
    archive->position += got;
    return got;
}

static zip_int64_t serve_libzip(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    struct archive *archive = context;
    zip_uint64_t file_size = (zip_uint64_t)archive->source->opened.st_size;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_for_libzip(archive, data, size);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position = zip_source_seek_compute_offset(
            (zip_uint64_t)archive->position, file_size, data, size, &archive->read_error);
        if (position < 0)
            return -1;
        archive->position = position;
        return 0;
    }
    case ZIP_SOURCE_TELL:
        return archive->position;
    case ZIP_SOURCE_STAT: {
        zip_stat_t *status = data;
        zip_stat_init(status);
        status->size = file_size;
        status->valid = ZIP_STAT_SIZE;
        return sizeof *status;
    }
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&archive->read_error, data, size);
    default: // opening, closing and freeing do not concern the descriptor
        return 0;
    }
}

static enum status fail_libzip(zip_error_t *cause, const char *name, const char *complaint,
                               struct error *error) {
    int code = zip_error_code_zip(cause);
    if (code != ZIP_ER_MEMORY && code != ZIP_ER_READ)
        return fail(error, STATUS_INVALID, "%s: %s (%s)", name, complaint,
                    zip_error_strerror(cause));
    struct error failure = {.cause = code == ZIP_ER_MEMORY ? CAUSE_HOST_MEMORY : CAUSE_SYSTEM_CALL,
                            .system_errno = zip_error_code_system(cause)};
    return fail_after(error, &failure, "%s: cannot read it (%s)", name, zip_error_strerror(cause));
}

enum status archive_open(struct archive *archive, const struct source *source,
                         struct error *error) {
    *archive = (struct archive){.source = source};
    zip_error_init(&archive->read_error);
    if (source->opened.st_size == 0)
        return source_fail_at(source, 0, error, "the file is empty");
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *bytes = zip_source_function_create(serve_libzip, archive, &cause);
    archive->zip = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &cause) : NULL;
    enum status status = STATUS_OK;
    if (archive->zip) {
        archive->member_count = zip_get_num_entries(archive->zip, 0);
    } else {
        zip_source_free(bytes);
        if (zip_error_code_zip(&cause) == ZIP_ER_READ)
            status = fail_libzip(&cause, source->path, "", error);
        else
            status = source_fail_at(source, source->opened.st_size, error,
                                    "the file is truncated, damaged or not a .npz file: it does "
                                    "not end in a sound ZIP directory (%s)",
                                    zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return status;
}

void archive_close(struct archive *archive) {
    if (archive->zip)
        zip_discard(archive->zip);
    zip_error_fini(&archive->read_error);
}

const char *archive_member_name(struct archive *archive, int64_t index) {
    const char *name = zip_get_name(archive->zip, (zip_uint64_t)index, 0);
    return name ? name : "";
}

static enum status open_file(struct archive *archive, int64_t index, zip_flags_t flags,
                             struct archive_member *member, struct error *error) {
    member->file = zip_fopen_index(archive->zip, (zip_uint64_t)index, flags);
    if (!member->file)
        return fail_libzip(zip_get_error(archive->zip), member->name, "it is damaged", error);
    return STATUS_OK;
}

// Finds the offset of a member's bytes. libzip has no call for that, so this asks it for the first
// byte and notes where it reads.
static enum status locate(struct archive *archive, int64_t index, struct archive_member *member,
                          struct error *error) {
    char first = 0;
    TRY(open_file(archive, index, ZIP_FL_COMPRESSED, member, error));
    TRY(archive_read_member(member, &first, 1, error));
    archive_close_member(member);
    member->offset = archive->last_read;
    if (archive->position != member->offset + 1)
        return fail(error, STATUS_FAILED, "%s: libzip %s reads ahead, which hides where it lies",
                    member->name, zip_libzip_version());
    if (member->packed > archive->source->opened.st_size - member->offset)
        return fail(error, STATUS_INVALID, "%s: it is truncated", member->name);
    return STATUS_OK;
}

static enum status describe(const struct archive *archive, const zip_stat_t *entry,
                            struct archive_member *member, struct error *error) {
    member->deflated = entry->comp_method == ZIP_CM_DEFLATE;
    if (entry->encryption_method != ZIP_EM_NONE)
        return fail(error, STATUS_INVALID, "%s: it is encrypted", member->name);
    if (!member->deflated && entry->comp_method != ZIP_CM_STORE)
        return fail(error, STATUS_INVALID,
                    "%s: it is compressed by ZIP's method %d; only stored and deflated members, as "
                    "NumPy writes them, are read",
                    member->name, entry->comp_method);
    if (entry->size == 0)
        return fail(error, STATUS_INVALID, "%s: it is empty", member->name);
    bool possible = member->deflated ? entry->size / GREATEST_DEFLATE_RATIO <= entry->comp_size
                                     : entry->size == entry->comp_size;
    if (!possible || entry->size > INT64_MAX ||
        entry->comp_size > (zip_uint64_t)archive->source->opened.st_size)
        return fail(error, STATUS_INVALID,
                    "%s: the archive's directory is damaged: it claims %" PRIu64
                    " bytes, kept in %" PRIu64,
                    member->name, entry->size, entry->comp_size);
    member->packed = (int64_t)entry->comp_size;
    member->size = (int64_t)entry->size;
    member->crc = entry->crc;
    return STATUS_OK;
}

enum status archive_open_member(struct archive *archive, int64_t index, const char *name,
                                struct archive_member *member, struct error *error) {
    *member = (struct archive_member){.name = name};
    zip_stat_t entry;
    if (zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &entry) != 0)
        return fail_libzip(zip_get_error(archive->zip), name, "it is damaged", error);
    TRY(describe(archive, &entry, member, error));
    TRY(locate(archive, index, member, error));
    return open_file(archive, index, 0, member, error);
}

enum status archive_read_member(struct archive_member *member, void *data, size_t size,
                                struct error *error) {
    for (size_t done = 0; done < size;) {
        zip_int64_t got = zip_fread(member->file, (char *)data + done, size - done);
        if (got < 0)
            return fail_libzip(zip_file_get_error(member->file), member->name, "it is damaged",
                               error);
        if (got == 0)
            return fail(error, STATUS_INVALID, "%s: it is truncated", member->name);
        done += (size_t)got;
    }
    return STATUS_OK;
}

void archive_close_member(struct archive_member *member) {
    if (member->file)
        zip_fclose(member->file);
    member->file = NULL;
}
