// Windows say which elements of each array a chunk needs: a window maps a chunk's rows to a span of
// one array.
#ifndef GPUBATCH_PLAN_WINDOW_H
#define GPUBATCH_PLAN_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/row_set.h"

enum {
    CHUNK_ROWS = -1
};

// A window takes its parent's span as rows of `unit` elements. Row r needs the elements from r *
// step + low up to, not including, r * step + high, as far as they lie in [0, limit).
struct window {
    int parent; // an earlier window, or CHUNK_ROWS with a unit of 1
    int64_t unit, step, low, high, limit;
};

// Returns the same window, but straight from the chunk's rows where the rows line up. So equal
// needs that were reached by different routes share one buffer. `rows` is the pass's row count.
struct window window_simplify(const struct window windows[], struct window window, int64_t rows);
bool window_equal(const struct window *a, const struct window *b);
// Widens `a` to cover `b` too, if they advance together and lie close. Otherwise returns false.
bool window_absorb(struct window *a, const struct window *b);

// Fills a span per window for a chunk.
void windows_apply(const struct window windows[], int count, struct span rows, struct span spans[]);
// Fills each window's largest count over all chunks of `rows` rows.
void windows_bound(const struct window windows[], int count, int64_t rows, int64_t counts[]);

#endif
