#include "format/format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"

static const struct format *const formats[] = {
    &npy_format,
};

// Formats that users will try and this version lacks, so that the refusal can name them.
static const struct absent_format {
    const char *name, *extension, *magic;
} absent_formats[] = {
    {"npz", ".npz", "PK\3\4"},
    {"hdf5", ".h5", "\211HDF\r\n"},
    {"hdf5", ".hdf5", NULL},
    {"hdf5", ".nxs", NULL},
    {"safetensors", ".safetensors", NULL},
    {"csv", ".csv", NULL},
    {"csv", ".tsv", NULL},
    {"raw", ".bin", NULL},
    {"raw", ".raw", NULL},
};

enum {
    RECOGNISED_BYTES = 64
};

enum status source_fail_at(const struct source *source, int64_t byte, struct error *error,
                           const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, STATUS_INVALID, "%s, byte %" PRId64 ": %s", source->path, byte, cause);
}

enum status format_named(const char *name, const struct format **format, struct error *error) {
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (strcmp(formats[i]->name, name) == 0)
            return STATUS_OK;
        suggestion_offer(&suggestion, formats[i]->name);
    }
    for (size_t i = 0; i < COUNT_OF(absent_formats); i++)
        if (strcmp(absent_formats[i].name, name) == 0)
            return fail(error, STATUS_INVALID, "this version reads only .npy files, not %s", name);
    return fail(error, STATUS_INVALID, "unknown format '%s'%s", name,
                suggestion_hint(&suggestion).text);
}

static const struct format *format_by_extension(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i]->extension, path_extension(path)) == 0)
            return formats[i];
    return NULL;
}

static const char *absent_by_extension(const char *path) {
    for (size_t i = 0; i < COUNT_OF(absent_formats); i++)
        if (strcasecmp(absent_formats[i].extension, path_extension(path)) == 0)
            return absent_formats[i].name;
    return NULL;
}

static const char *absent_by_content(const unsigned char *start, size_t size) {
    for (size_t i = 0; i < COUNT_OF(absent_formats); i++) {
        const char *magic = absent_formats[i].magic;
        if (magic && size >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0)
            return absent_formats[i].name;
    }
    return NULL;
}

static enum status detect_format(struct source *source, struct error *error) {
    unsigned char start[RECOGNISED_BYTES];
    size_t size = (size_t)min_int64(source->opened.st_size, RECOGNISED_BYTES);
    TRY(file_read_at(source->descriptor, source->path, start, size, 0, error));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognises(start, size)) {
            source->format = formats[i];
            return STATUS_OK;
        }
    }
    const char *absent = absent_by_content(start, size);
    if (!absent)
        absent = absent_by_extension(source->path);
    if (absent)
        return source_fail_at(source, 0, error,
                              "this looks like %s, and this version reads only .npy files", absent);
    source->format = format_by_extension(source->path);
    if (!source->format)
        return source_fail_at(source, 0, error,
                              "unknown format: this version reads only .npy files");
    return STATUS_OK;
}

static enum status open_regular_file(struct source *source, struct error *error) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer. Regular files ignore it.
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (source->descriptor < 0)
        return fail_system(error, STATUS_INVALID, "cannot open %s", source->path);
    if (fstat(source->descriptor, &source->opened) != 0)
        return fail_system(error, STATUS_FAILED, "cannot examine %s", source->path);
    if (S_ISDIR(source->opened.st_mode))
        return fail(error, STATUS_INVALID, "%s is a folder, not a data file", source->path);
    if (!S_ISREG(source->opened.st_mode))
        return fail(error, STATUS_INVALID,
                    "%s is a pipe or a device, not a regular file: data is read more than once",
                    source->path);
    return STATUS_OK;
}

static enum status open_source(struct source *source, const char *format_name,
                               struct error *error) {
    if (format_name)
        TRY(format_named(format_name, &source->format, error));
    TRY(open_regular_file(source, error));
    if (!format_name)
        TRY(detect_format(source, error));
    return source->format->open(source, error);
}

enum status source_open(struct source *source, const char *path, const char *format_name,
                        struct error *error) {
    *source = (struct source){.path = path, .descriptor = -1};
    enum status status = open_source(source, format_name, error);
    if (status != STATUS_OK)
        source_close(source);
    return status;
}

enum status source_read(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error) {
    if (first < 0 || count < 0 || count > shape_elements(&source->shape) - first)
        return fail(error, STATUS_FAILED,
                    "internal error: %s has no %" PRId64 " elements from %" PRId64, source->path,
                    count, first);
    return count ? source->format->read(source, first, count, elements, error) : STATUS_OK;
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

enum status source_check_unchanged(const struct source *source, struct error *error) {
    const struct stat *then = &source->opened;
    struct stat now;
    // By path, not by descriptor, so that a file replaced through a rename is noticed too.
    if (stat(source->path, &now) != 0)
        return fail_system(error, STATUS_FAILED, "%s changed during the run", source->path);
    if (now.st_dev != then->st_dev || now.st_ino != then->st_ino || now.st_size != then->st_size ||
        !same_time(now.st_mtim, then->st_mtim) || !same_time(now.st_ctim, then->st_ctim))
        return fail(error, STATUS_FAILED, "%s changed during the run", source->path);
    return STATUS_OK;
}

void source_close(struct source *source) {
    // A zeroed source has no path, and descriptor 0 is not its own.
    if (source->path && source->descriptor >= 0)
        close(source->descriptor);
    free(source->state);
    source->descriptor = -1;
    source->state = NULL;
}

enum status format_for_output(const char *path, const struct format **format, struct error *error) {
    *format = format_by_extension(path);
    if (*format && (*format)->write_header)
        return STATUS_OK;
    const char *absent = absent_by_extension(path);
    if (absent)
        return fail(error, STATUS_INVALID,
                    "cannot write %s: this version writes only .npy files, not %s", path, absent);
    return fail(error, STATUS_INVALID, "cannot tell the format of %s: end its name in .npy", path);
}
