#include "store/reorder_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/shape.h"

#define READ_BYTES (1 << 20)

struct reordered_piece {
    int64_t key, offset, bytes;
};

void reorder_buffer_start(struct reorder_buffer *reorder, const char *path) {
    *reorder = (struct reorder_buffer){.file = {.descriptor = -1, .path = path}};
    digest_start(&reorder->written, INT64_MAX);
    pthread_mutex_init(&reorder->lock, NULL);
}

// Makes room for one more piece. The caller holds the lock.
static bool grow_pieces(struct reorder_buffer *reorder) {
    return ARRAY_RESERVE(NULL, reorder->pieces, reorder->piece_capacity, reorder->piece_count + 1);
}

enum status reorder_buffer_reserve(struct reorder_buffer *reorder, int64_t key, int64_t bytes,
                                   int64_t *offset, struct error *error) {
    pthread_mutex_lock(&reorder->lock);
    bool grown = grow_pieces(reorder);
    if (grown) {
        *offset = reorder->bytes;
        reorder->pieces[reorder->piece_count++] =
            (struct reordered_piece){key, reorder->bytes, bytes};
        reorder->bytes += bytes;
    }
    pthread_mutex_unlock(&reorder->lock);
    return grown ? STATUS_OK : fail_memory(error);
}

enum status reorder_buffer_write(struct reorder_buffer *reorder, int64_t offset, const void *data,
                                 size_t size, struct error *error) {
    TRY(digest_add(&reorder->written, offset, data, size, error));
    if (!reorder->memory)
        return hidden_file_write(&reorder->file, data, size, offset, error);
    memcpy(reorder->memory + offset, data, size);
    return STATUS_OK;
}

static int compare_pieces(const void *a, const void *b) {
    const struct reordered_piece *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

// Small pieces share a buffer, so the reader gets few calls.
static enum status read_pieces(const struct reorder_buffer *reorder, char *buffer,
                               reorder_buffer_reader *reader, void *context, struct error *error) {
    int64_t handed = 0, held = 0;
    for (size_t i = 0; i < reorder->piece_count; i++) {
        const struct reordered_piece *piece = &reorder->pieces[i];
        for (int64_t at = piece->offset, end = at + piece->bytes; at < end;) {
            int64_t length = min_int64(end - at, READ_BYTES - held);
            if (reorder->memory)
                memcpy(buffer + held, reorder->memory + at, (size_t)length);
            else
                TRY(hidden_file_read(&reorder->file, buffer + held, (size_t)length, at, error));
            at += length;
            held += length;
            if (held < READ_BYTES && handed + held < reorder->bytes)
                continue;
            TRY(reader(context, handed, buffer, (size_t)held, error));
            handed += held;
            held = 0;
        }
    }
    return STATUS_OK;
}

enum status reorder_buffer_read_back(struct reorder_buffer *reorder, reorder_buffer_reader *reader,
                                     void *context, struct error *error) {
    if (reorder->bytes == 0)
        return STATUS_OK;
    qsort(reorder->pieces, reorder->piece_count, sizeof *reorder->pieces, compare_pieces);
    char *buffer = malloc((size_t)min_int64(reorder->bytes, READ_BYTES));
    if (!buffer)
        return fail_memory(error);
    enum status status = read_pieces(reorder, buffer, reader, context, error);
    free(buffer);
    // The disk may need the room for the next output.
    hidden_file_release(&reorder->file);
    return status;
}

void reorder_buffer_serialize(struct reorder_buffer *reorder, struct serializer *serializer,
                              int threads) {
    size_t count = reorder->piece_count;
    serialize_count(serializer, &count, sizeof(struct reordered_piece));
    for (size_t i = 0; i < count && serializer->error.status == STATUS_OK; i++) {
        struct reordered_piece piece =
            serializer->reading ? (struct reordered_piece){0} : reorder->pieces[i];
        serialize_bytes(serializer, &piece, sizeof piece);
        // The pieces are reserved in their first order, so they get the same offsets again.
        if (serializer->reading)
            reorder_buffer_reserve(reorder, piece.key, piece.bytes, &piece.offset,
                                   &serializer->error);
    }
    if (reorder->memory)
        serialize_bytes(serializer, reorder->memory, (size_t)reorder->bytes);
    digest_serialize(&reorder->written, serializer,
                     (struct kept_bytes){.memory = reorder->memory,
                                         .path = reorder->file.name,
                                         .descriptor = reorder->file.descriptor},
                     threads);
}

void reorder_buffer_free(struct reorder_buffer *reorder, bool remove) {
    hidden_file_close(&reorder->file, remove);
    digest_free(&reorder->written);
    free(reorder->pieces);
    pthread_mutex_destroy(&reorder->lock);
}
