// Holds pieces of bytes that arrive in any order until all are there, and then gives them back in
// order. A selection's chunk cannot know its place in the output before the earlier ones have
// ended.
#ifndef GPUBATCH_STORE_REORDER_BUFFER_H
#define GPUBATCH_STORE_REORDER_BUFFER_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#include "store/digest.h"
#include "store/hidden_file.h"

struct reorder_buffer {
    // Where the bytes wait: memory that has room for all, or else a file.
    char *memory;
    struct hidden_file file;
    struct digest written; // for checkpoints

    pthread_mutex_t lock; // guards the rest
    int64_t bytes;
    struct piece *pieces;
    size_t piece_count, piece_capacity;
};

// The caller then sets `memory`, or opens `file`.
void reorder_buffer_start(struct reorder_buffer *reorder, const char *path);
// Makes room for a piece, at `*offset`. Pieces come back by ascending `key`. Threads may share a
// reorder, for this and for reorder_buffer_write.
enum status reorder_buffer_reserve(struct reorder_buffer *reorder, int64_t key, int64_t bytes,
                                   int64_t *offset, struct error *error);
enum status reorder_buffer_write(struct reorder_buffer *reorder, int64_t offset, const void *data,
                                 size_t size, struct error *error);

// Takes the next bytes of the whole, which start at `offset`.
typedef enum status reorder_buffer_reader(void *context, int64_t offset, const void *data,
                                          size_t size, struct error *error);
// Hands all bytes to `reader`, in order, once.
enum status reorder_buffer_read_back(struct reorder_buffer *reorder, reorder_buffer_reader *reader,
                                     void *context, struct error *error);
// To or from a checkpoint.
void reorder_buffer_serialize(struct reorder_buffer *reorder, struct serializer *serializer,
                              int threads);
void reorder_buffer_free(struct reorder_buffer *reorder, bool remove);

#endif
