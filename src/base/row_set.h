// A set of a pass's rows: those that are done, or those that are left. Progress is kept in rows,
// not chunks, so that a run can go on with another chunk size. It serves for bytes too.
#ifndef GPUBATCH_BASE_ROW_SET_H
#define GPUBATCH_BASE_ROW_SET_H

#include <stddef.h>

#include "plan/window.h"

// Starts zeroed. The spans ascend, and none is empty or touches the next.
struct row_set {
    struct span *spans;
    size_t count, capacity;
};

// These return false if memory runs out. Added rows must not be in the set yet.
bool row_set_add(struct row_set *set, struct span rows);
bool row_set_include(struct row_set *set, const struct row_set *more);
// Makes `rest` the rows of `set` that `taken` lacks.
bool row_set_subtract(const struct row_set *set, const struct row_set *taken, struct row_set *rest);
// The same for all rows below `end`.
bool row_set_complement(const struct row_set *taken, int64_t end, struct row_set *rest);
// Makes `part` those of the set's rows that `ranks` numbers, counting from 0.
bool row_set_part(const struct row_set *set, struct span ranks, struct row_set *part);

int64_t row_set_size(const struct row_set *set);
// Each span is cut into chunks of `chunk_rows` and a shorter last one.
int64_t row_set_chunks(const struct row_set *set, int64_t chunk_rows);
struct span row_set_chunk(const struct row_set *set, int64_t chunk_rows, int64_t chunk);

// Leaves the set empty.
void row_set_free(struct row_set *set);

#endif
