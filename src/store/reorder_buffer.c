#include "store/reorder_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/shape.h"

#define READ_BYTES (1 << 20)

struct piece {
    int64_t key, offset, bytes;
};

void spill_start(struct spill *spill, const char *path) {
    *spill = (struct spill){.file = {.descriptor = -1, .path = path}};
    digest_start(&spill->written, INT64_MAX);
    pthread_mutex_init(&spill->lock, NULL);
}

// With the lock held.
static bool grow_pieces(struct spill *spill) {
    return ARRAY_RESERVE(NULL, spill->pieces, spill->piece_capacity, spill->piece_count + 1);
}

enum status spill_reserve(struct spill *spill, int64_t key, int64_t bytes, int64_t *offset,
                          struct error *error) {
    pthread_mutex_lock(&spill->lock);
    bool grown = grow_pieces(spill);
    if (grown) {
        *offset = spill->bytes;
        spill->pieces[spill->piece_count++] = (struct piece){key, spill->bytes, bytes};
        spill->bytes += bytes;
    }
    pthread_mutex_unlock(&spill->lock);
    return grown ? STATUS_OK : fail_memory(error);
}

enum status spill_write(struct spill *spill, int64_t offset, const void *data, size_t size,
                        struct error *error) {
    TRY(digest_add(&spill->written, offset, data, size, error));
    if (!spill->memory)
        return file_write_at(spill->file.descriptor, spill->file.path, data, size, offset, error);
    memcpy(spill->memory + offset, data, size);
    return STATUS_OK;
}

static int compare_pieces(const void *a, const void *b) {
    const struct piece *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

// Small pieces share a buffer, so the reader gets few calls.
static enum status read_pieces(const struct spill *spill, char *buffer, spill_reader *reader,
                               void *context, struct error *error) {
    int64_t handed = 0, held = 0;
    for (size_t i = 0; i < spill->piece_count; i++) {
        const struct piece *piece = &spill->pieces[i];
        for (int64_t at = piece->offset, end = at + piece->bytes; at < end;) {
            int64_t length = min_int64(end - at, READ_BYTES - held);
            if (spill->memory)
                memcpy(buffer + held, spill->memory + at, (size_t)length);
            else
                TRY(file_read_at(spill->file.descriptor, spill->file.path, buffer + held,
                                 (size_t)length, at, error));
            at += length;
            held += length;
            if (held < READ_BYTES && handed + held < spill->bytes)
                continue;
            TRY(reader(context, handed, buffer, (size_t)held, error));
            handed += held;
            held = 0;
        }
    }
    return STATUS_OK;
}

enum status spill_read_back(struct spill *spill, spill_reader *reader, void *context,
                            struct error *error) {
    if (spill->bytes == 0)
        return STATUS_OK;
    qsort(spill->pieces, spill->piece_count, sizeof *spill->pieces, compare_pieces);
    char *buffer = malloc((size_t)min_int64(spill->bytes, READ_BYTES));
    if (!buffer)
        return fail_memory(error);
    enum status status = read_pieces(spill, buffer, reader, context, error);
    free(buffer);
    // The disk may need the room for the next output.
    hidden_file_release(&spill->file);
    return status;
}

void spill_transfer(struct spill *spill, struct tape *tape, int threads) {
    size_t count = spill->piece_count;
    tape_count(tape, &count, sizeof(struct piece));
    for (size_t i = 0; i < count && tape->error.status == STATUS_OK; i++) {
        struct piece piece = tape->reading ? (struct piece){0} : spill->pieces[i];
        tape_move(tape, &piece, sizeof piece);
        // In the order of their first reservation, they get the same offsets again.
        if (tape->reading)
            spill_reserve(spill, piece.key, piece.bytes, &piece.offset, &tape->error);
    }
    if (spill->memory)
        tape_move(tape, spill->memory, (size_t)spill->bytes);
    digest_transfer(
        &spill->written, tape,
        (struct kept_bytes){spill->memory, spill->file.name, spill->file.descriptor, 0, NULL},
        threads);
}

void spill_free(struct spill *spill, bool remove) {
    hidden_file_close(&spill->file, remove);
    digest_free(&spill->written);
    free(spill->pieces);
    pthread_mutex_destroy(&spill->lock);
}
