#include "base/row_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/shape.h"

static int64_t end_of(struct span span) {
    return span.first + span.count;
}

static bool insert(struct row_set *set, size_t at, struct span rows) {
    if (!ARRAY_RESERVE(NULL, set->spans, set->capacity, set->count + 1))
        return false;
    memmove(set->spans + at + 1, set->spans + at, (set->count++ - at) * sizeof rows);
    set->spans[at] = rows;
    return true;
}

// Joins a span with the next one, if they touch.
static void join(struct row_set *set, size_t at) {
    if (at + 1 >= set->count || end_of(set->spans[at]) != set->spans[at + 1].first)
        return;
    set->spans[at].count += set->spans[at + 1].count;
    memmove(set->spans + at + 1, set->spans + at + 2, (--set->count - at - 1) * sizeof *set->spans);
}

bool row_set_add(struct row_set *set, struct span rows) {
    if (rows.count <= 0)
        return true;
    size_t at = set->count;
    while (at > 0 && set->spans[at - 1].first > rows.first)
        at--;
    if (!insert(set, at, rows))
        return false;
    join(set, at);
    if (at > 0)
        join(set, at - 1);
    return true;
}

bool row_set_include(struct row_set *set, const struct row_set *more) {
    for (size_t i = 0; i < more->count; i++)
        if (!row_set_add(set, more->spans[i]))
            return false;
    return true;
}

bool row_set_subtract(const struct row_set *set, const struct row_set *taken,
                      struct row_set *rest) {
    rest->count = 0;
    for (size_t i = 0; i < set->count; i++) {
        int64_t first = set->spans[i].first, end = end_of(set->spans[i]);
        for (size_t j = 0; j < taken->count && taken->spans[j].first < end; j++) {
            if (!row_set_add(rest, (struct span){first, taken->spans[j].first - first}))
                return false;
            first = max_int64(first, end_of(taken->spans[j]));
        }
        if (!row_set_add(rest, (struct span){first, end - first}))
            return false;
    }
    return true;
}

bool row_set_complement(const struct row_set *taken, int64_t end, struct row_set *rest) {
    return row_set_subtract(&(struct row_set){&(struct span){0, end}, 1, 1}, taken, rest);
}

bool row_set_part(const struct row_set *set, struct span positions, struct row_set *part) {
    part->count = 0;
    int64_t before = 0;
    for (size_t i = 0; i < set->count; before += set->spans[i++].count) {
        int64_t first = max_int64(positions.first - before, 0);
        int64_t end = min_int64(end_of(positions) - before, set->spans[i].count);
        if (!row_set_add(part, (struct span){set->spans[i].first + first, end - first}))
            return false;
    }
    return true;
}

int64_t row_set_size(const struct row_set *set) {
    return row_set_chunks(set, 1);
}

int64_t row_set_chunks(const struct row_set *set, int64_t chunk_rows) {
    int64_t chunks = 0;
    for (size_t i = 0; i < set->count; i++)
        chunks += divide_up(set->spans[i].count, chunk_rows);
    return chunks;
}

struct span row_set_chunk(const struct row_set *set, int64_t chunk_rows, int64_t chunk) {
    const struct span *span = set->spans;
    for (; chunk >= divide_up(span->count, chunk_rows); span++)
        chunk -= divide_up(span->count, chunk_rows);
    int64_t skipped = chunk * chunk_rows;
    return (struct span){span->first + skipped, min_int64(chunk_rows, span->count - skipped)};
}

void row_set_free(struct row_set *set) {
    free(set->spans);
    *set = (struct row_set){0};
}
