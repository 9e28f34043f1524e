// A reorder buffer holds pieces of bytes that arrive in any order until all are there, and then
// gives them back in order. A selection needs one: a chunk cannot know its place in the output
// before the earlier chunks have ended.
#ifndef GPUBATCH_STORE_REORDER_BUFFER_H
#define GPUBATCH_STORE_REORDER_BUFFER_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#include "store/digest.h"
#include "store/hidden_file.h"

struct reorder_buffer {
    // The bytes wait in `memory`, which then has room for all, or if that is NULL in the file.
    char *memory;
    struct hidden_file file;
    struct digest written; // lets a resuming run prove the bytes intact

    pthread_mutex_t lock; // guards the rest
    int64_t bytes;
    struct reordered_piece *pieces;
    size_t piece_count, piece_capacity;
};

// Starts an empty buffer for the output at `path`. The caller then sets `memory` or opens `file`.
void reorder_buffer_start(struct reorder_buffer *reorder, const char *path);
void reorder_buffer_free(struct reorder_buffer *reorder, bool remove);

// Makes room for a piece, and sets `offset` to where its bytes go. Pieces come back by ascending
// `key`. Threads may call this and the next at once.
enum status reorder_buffer_reserve(struct reorder_buffer *reorder, int64_t key, int64_t bytes,
                                   int64_t *offset, struct error *error);
enum status reorder_buffer_write(struct reorder_buffer *reorder, int64_t offset, const void *data,
                                 size_t size, struct error *error);

// A reader takes the next bytes of the ordered whole, which start at `offset`.
typedef enum status reorder_buffer_reader(void *context, int64_t offset, const void *data,
                                          size_t size, struct error *error);
// Hands all bytes to `reader`, in order. This can be done only once.
enum status reorder_buffer_read_back(struct reorder_buffer *reorder, reorder_buffer_reader *reader,
                                     void *context, struct error *error);
// Writes the buffer to a checkpoint, or reads it from one.
void reorder_buffer_serialize(struct reorder_buffer *reorder, struct serializer *serializer,
                              int threads);

#endif
