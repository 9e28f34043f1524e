#include "store/arrays/lookup.h"

#include <string.h>

#include "kernels/joins/take.h"
#include "kernels/joins/take_entry.h"

#define BATCH_PICKS 1024

static enum status read_span(const struct storage *storage, struct span span, char *buffer,
                             struct error *error) {
    if (!storage->memory)
        return gather_read(storage, storage->node, span, (struct gather_part){0, 1}, buffer, error);
    size_t size = dtypes[storage->node->dtype].size;
    memcpy(buffer, storage->memory + (size_t)span.first * size, (size_t)span.count * size);
    return STATUS_OK;
}

enum status lookup_read(const struct storage *table, const struct storage *indices,
                        const struct node *node, struct span span, char *buffer,
                        struct error *error) {
    struct take take = {0};
    if (!take_needs_whole_table(node->routine, &take))
        return fail(error, STATUS_FAILED, "internal error: a lookup for another routine than take");
    int64_t batch[BATCH_PICKS], end = span.first + span.count;
    for (int64_t at = span.first; at < end;) {
        struct span picks = {at / take.inner, 0};
        picks.count = min_int64(divide_up(end, take.inner) - picks.first, BATCH_PICKS);
        TRY(read_span(indices, picks, (char *)batch, error));
        for (int64_t i = 0; i < picks.count; i++) {
            int64_t skipped = at % take.inner;
            struct span entry = {picked_entry(batch[i], take.length) * take.inner + skipped,
                                 min_int64(take.inner - skipped, end - at)};
            TRY(read_span(table, entry, buffer, error));
            buffer += (size_t)entry.count * dtypes[node->dtype].size;
            at += entry.count;
        }
    }
    return STATUS_OK;
}
