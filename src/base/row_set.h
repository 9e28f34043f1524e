// A row set holds some of a pass's rows: those that are done, or those that are left. Progress is
// kept in rows, not chunks, so that a run can resume with another chunk size. It also serves for
// sets of bytes.
#ifndef GPUBATCH_BASE_ROW_SET_H
#define GPUBATCH_BASE_ROW_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A span is `count` consecutive rows, flat elements or bytes.
struct span {
    int64_t first, count;
};

// A set starts zeroed. Its spans ascend, and none is empty or touches the next.
struct row_set {
    struct span *spans;
    size_t count, capacity;
};

// The five functions that return a bool return false if memory runs out.

// These two add rows, which must not be in the set yet.
bool row_set_add(struct row_set *set, struct span rows);
bool row_set_include(struct row_set *set, const struct row_set *more);
// Fills `rest` with the rows of `set` that are not in `taken`.
bool row_set_subtract(const struct row_set *set, const struct row_set *taken, struct row_set *rest);
// Fills `rest` with the rows below `end` that are not in `taken`.
bool row_set_complement(const struct row_set *taken, int64_t end, struct row_set *rest);
// Fills `part` with some of the set's rows, by position: {0, 10} gives its first ten.
bool row_set_part(const struct row_set *set, struct span positions, struct row_set *part);

int64_t row_set_size(const struct row_set *set);
// These two cut each span into chunks of `chunk_rows` and a shorter last one. The first counts the
// chunks, and the second returns the rows of one.
int64_t row_set_chunks(const struct row_set *set, int64_t chunk_rows);
struct span row_set_chunk(const struct row_set *set, int64_t chunk_rows, int64_t chunk);

// Frees the spans and leaves the set empty.
void row_set_free(struct row_set *set);

#endif
