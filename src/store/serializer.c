#include "store/serializer.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/shape.h"
#include "store/hidden_file.h"

static void fail_torn(struct serializer *serializer) {
    fail(&serializer->error, STATUS_FAILED, "%s is damaged", serializer->path);
}

static uint64_t checksum(struct serializer *serializer) {
    char piece[1 << 16];
    uint64_t sum = 0;
    for (int64_t at = 0; at < serializer->end && serializer->error.status == STATUS_OK;
         at += (int64_t)sizeof piece) {
        size_t size = (size_t)min_int64(serializer->end - at, sizeof piece);
        if (file_read_at(serializer->descriptor, serializer->path, piece, size, at,
                         &serializer->error) == STATUS_OK)
            sum = XXH3_64bits_withSeed(piece, size, sum);
    }
    return sum;
}

enum status serializer_open(struct serializer *serializer, const char *path) {
    *serializer = (struct serializer){.reading = true, .path = path};
    serializer->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat about;
    uint64_t stored = 0;
    if (serializer->descriptor < 0 || fstat(serializer->descriptor, &about) != 0)
        return fail_system(&serializer->error, STATUS_FAILED, "cannot read %s", path);
    serializer->end = about.st_size - (int64_t)sizeof stored;
    if (serializer->end > 0)
        TRY(file_read_at(serializer->descriptor, path, &stored, sizeof stored, serializer->end,
                         &serializer->error));
    if (serializer->end <= 0 || checksum(serializer) != stored)
        fail_torn(serializer);
    return serializer->error.status;
}

enum status serializer_create(struct serializer *serializer, const char *path) {
    *serializer = (struct serializer){.path = path};
    serializer->descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (serializer->descriptor < 0)
        return fail_system(&serializer->error, STATUS_FAILED, "cannot create %s", path);
    return STATUS_OK;
}

static void put(struct serializer *serializer, const void *data, size_t size) {
    if (serializer->error.status == STATUS_OK)
        file_write_at(serializer->descriptor, serializer->path, data, size, serializer->end,
                      &serializer->error);
    serializer->end += (int64_t)size;
}

static void flush(struct serializer *serializer) {
    put(serializer, serializer->buffer, serializer->held);
    serializer->held = 0;
}

enum status serializer_commit(struct serializer *serializer, const char *name) {
    flush(serializer);
    uint64_t sum = checksum(serializer);
    put(serializer, &sum, sizeof sum);
    TRY(serializer->error.status);
    if (fsync(serializer->descriptor) != 0 || rename(serializer->path, name) != 0)
        return fail_system(&serializer->error, STATUS_FAILED, "cannot write %s", name);
    return hidden_file_sync_folder(name, &serializer->error);
}

void serializer_close(struct serializer *serializer) {
    if (serializer->descriptor < 0)
        return;
    close(serializer->descriptor);
    if (!serializer->reading && serializer->error.status != STATUS_OK)
        unlink(serializer->path);
}

static void write_bytes(struct serializer *serializer, const void *data, size_t size) {
    if (serializer->held + size > sizeof serializer->buffer)
        flush(serializer);
    if (size > sizeof serializer->buffer) {
        put(serializer, data, size);
        return;
    }
    memcpy(serializer->buffer + serializer->held, data, size);
    serializer->held += size;
}

void serialize_bytes(struct serializer *serializer, void *data, size_t size) {
    if (serializer->error.status != STATUS_OK || size == 0)
        return;
    if (!serializer->reading)
        write_bytes(serializer, data, size);
    else if (size > (size_t)(serializer->end - serializer->offset))
        fail_torn(serializer);
    else
        file_read_at(serializer->descriptor, serializer->path, data, size, serializer->offset,
                     &serializer->error);
    serializer->offset += (int64_t)size;
}

void serialize_count(struct serializer *serializer, size_t *count, size_t size) {
    serialize_bytes(serializer, count, sizeof *count);
    if (serializer->reading && *count > (size_t)(serializer->end - serializer->offset) / size)
        fail_torn(serializer);
    if (serializer->error.status != STATUS_OK)
        *count = 0;
}

void serialize_text(struct serializer *serializer, const char **text, struct arena *arena) {
    size_t length = serializer->reading ? 0 : strlen(*text);
    serialize_count(serializer, &length, 1);
    if (!serializer->reading) {
        write_bytes(serializer, *text, length);
        return;
    }
    char *read = arena_allocate(arena, length + 1, 1);
    if (!read)
        fail_memory(&serializer->error);
    serialize_bytes(serializer, read, length);
    *text = read ? read : "";
}

void serialize_rows(struct serializer *serializer, struct row_set *rows) {
    size_t count = rows->count;
    serialize_count(serializer, &count, sizeof(struct span));
    for (size_t i = 0; i < count; i++) {
        struct span span = serializer->reading ? (struct span){0, 0} : rows->spans[i];
        serialize_bytes(serializer, &span, sizeof span);
        if (serializer->reading && !row_set_add(rows, span))
            fail_memory(&serializer->error);
    }
}

void serialize_match(struct serializer *serializer, struct label label, const char *cause) {
    uint64_t wanted = XXH3_64bits(label.text, strlen(label.text)), found = wanted;
    serialize_bytes(serializer, &found, sizeof found);
    if (found != wanted)
        fail(&serializer->error, STATUS_FAILED, "%s", cause);
}
