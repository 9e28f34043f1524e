// A gather fills a buffer with consecutive elements of a view, wherever they lie in the view's
// input. That array may be in memory or in a file, which is read in long runs through a small
// buffer. A scatter is the reverse, and writes an array in scratch.
#ifndef GPUBATCH_STORE_ARRAYS_GATHER_H
#define GPUBATCH_STORE_ARRAYS_GATHER_H

#include "base/row_set.h"
#include "plan/array_table.h"

// Storage says where an array's elements are.
struct storage {
    const struct node *node;
    char *memory; // if this is NULL, the elements are in a file
    // These two move `count` elements at position `first` of that file. Threads may call them at
    // once.
    enum status (*read)(const void *file, int64_t first, int64_t count, void *elements,
                        struct error *error);
    enum status (*write)(const void *file, int64_t first, int64_t count, void *elements,
                         struct error *error);
    const void *file;
    struct column_blocks blocks; // how the elements lie in the file
};

// Several threads can share one gather, each taking one of its `count` parts.
struct gather_part {
    int index, count;
};

// Returns the storage of a NODE_SOURCE, which can only be read.
struct storage gather_storage_of_source(const struct node *node);

// Fills `buffer` with a span of the elements of `node`, which is either the stored array itself or
// a view of it. Only the elements of one part are written.
enum status gather_read(const struct storage *storage, const struct node *node, struct span span,
                        struct gather_part part, char *buffer, struct error *error);
// Writes a span of the array's own elements from `buffer`.
enum status gather_write(const struct storage *storage, struct span span, const char *buffer,
                         struct error *error);

#endif
