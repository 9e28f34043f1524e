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

static void fail_torn(struct tape *tape) {
    fail(&tape->error, STATUS_FAILED, "%s is damaged", tape->path);
}

static uint64_t checksum(struct tape *tape) {
    char piece[1 << 16];
    uint64_t sum = 0;
    for (int64_t at = 0; at < tape->end && tape->error.status == STATUS_OK;
         at += (int64_t)sizeof piece) {
        size_t size = (size_t)min_int64(tape->end - at, sizeof piece);
        if (file_read_at(tape->descriptor, tape->path, piece, size, at, &tape->error) == STATUS_OK)
            sum = XXH3_64bits_withSeed(piece, size, sum);
    }
    return sum;
}

enum status tape_open(struct tape *tape, const char *path) {
    *tape = (struct tape){.reading = true, .path = path};
    tape->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat about;
    uint64_t stored = 0;
    if (tape->descriptor < 0 || fstat(tape->descriptor, &about) != 0)
        return fail_system(&tape->error, STATUS_FAILED, "cannot read %s", path);
    tape->end = about.st_size - (int64_t)sizeof stored;
    if (tape->end > 0)
        TRY(file_read_at(tape->descriptor, path, &stored, sizeof stored, tape->end, &tape->error));
    if (tape->end <= 0 || checksum(tape) != stored)
        fail_torn(tape);
    return tape->error.status;
}

enum status tape_create(struct tape *tape, const char *path) {
    *tape = (struct tape){.path = path};
    tape->descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (tape->descriptor < 0)
        return fail_system(&tape->error, STATUS_FAILED, "cannot create %s", path);
    return STATUS_OK;
}

static void put(struct tape *tape, const void *data, size_t size) {
    if (tape->error.status == STATUS_OK)
        file_write_at(tape->descriptor, tape->path, data, size, tape->end, &tape->error);
    tape->end += (int64_t)size;
}

static void flush(struct tape *tape) {
    put(tape, tape->buffer, tape->held);
    tape->held = 0;
}

enum status tape_seal(struct tape *tape, const char *name) {
    flush(tape);
    uint64_t sum = checksum(tape);
    put(tape, &sum, sizeof sum);
    TRY(tape->error.status);
    if (fsync(tape->descriptor) != 0 || rename(tape->path, name) != 0)
        return fail_system(&tape->error, STATUS_FAILED, "cannot write %s", name);
    return sync_folder_of(name, &tape->error);
}

void tape_close(struct tape *tape) {
    if (tape->descriptor < 0)
        return;
    close(tape->descriptor);
    if (!tape->reading && tape->error.status != STATUS_OK)
        unlink(tape->path);
}

static void write_bytes(struct tape *tape, const void *data, size_t size) {
    if (tape->held + size > sizeof tape->buffer)
        flush(tape);
    if (size > sizeof tape->buffer) {
        put(tape, data, size);
        return;
    }
    memcpy(tape->buffer + tape->held, data, size);
    tape->held += size;
}

void tape_move(struct tape *tape, void *data, size_t size) {
    if (tape->error.status != STATUS_OK || size == 0)
        return;
    if (!tape->reading)
        write_bytes(tape, data, size);
    else if (size > (size_t)(tape->end - tape->offset))
        fail_torn(tape);
    else
        file_read_at(tape->descriptor, tape->path, data, size, tape->offset, &tape->error);
    tape->offset += (int64_t)size;
}

void tape_count(struct tape *tape, size_t *count, size_t size) {
    tape_move(tape, count, sizeof *count);
    if (tape->reading && *count > (size_t)(tape->end - tape->offset) / size)
        fail_torn(tape);
    if (tape->error.status != STATUS_OK)
        *count = 0;
}

void tape_text(struct tape *tape, const char **text, struct arena *arena) {
    size_t length = tape->reading ? 0 : strlen(*text);
    tape_count(tape, &length, 1);
    if (!tape->reading) {
        write_bytes(tape, *text, length);
        return;
    }
    char *read = arena_allocate(arena, length + 1, 1);
    if (!read)
        fail_memory(&tape->error);
    tape_move(tape, read, length);
    *text = read ? read : "";
}

void tape_rows(struct tape *tape, struct row_set *rows) {
    size_t count = rows->count;
    tape_count(tape, &count, sizeof(struct span));
    for (size_t i = 0; i < count; i++) {
        struct span span = tape->reading ? (struct span){0, 0} : rows->spans[i];
        tape_move(tape, &span, sizeof span);
        if (tape->reading && !row_set_add(rows, span))
            fail_memory(&tape->error);
    }
}

void tape_match(struct tape *tape, struct label label, const char *cause) {
    uint64_t wanted = XXH3_64bits(label.text, strlen(label.text)), found = wanted;
    tape_move(tape, &found, sizeof found);
    if (found != wanted)
        fail(&tape->error, STATUS_FAILED, "%s", cause);
}
