#include "run/affinity.h"

// With more chunks than this, neighbours share a home. That bounds the work here and in the queue,
// and the gaps in the rows that are done.
#define MOST_LOTS 4096

struct homes {
    int ordinals[MAX_GPUS], count;
};

static struct homes list_homes(const struct claimant claimants[], int claimant_count) {
    struct homes homes = {0};
    bool listed[MAX_GPUS] = {false};
    for (int i = 0; i < claimant_count; i++) {
        int home = claimants[i].home;
        if (home != NO_HOME && !listed[home]) {
            listed[home] = true;
            homes.ordinals[homes.count++] = home;
        }
    }
    return homes;
}

static int64_t held_bytes(const struct execution *execution, int home, const struct span spans[]) {
    const struct pass *pass = execution->pass;
    int64_t bytes = 0;
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if (buffer->role == BUFFER_INPUT)
            bytes += device_plan_count_held(execution->kernels, home, pass, buffer->node,
                                            spans[buffer->window]) *
                     (int64_t)dtypes[buffer->node->dtype].size;
    }
    return bytes;
}

// The GPU that holds most of a chunk's inputs, or NO_HOME. A tie goes to `favoured`.
static int find_home(const struct execution *execution, const struct homes *homes,
                     const struct span spans[], int favoured) {
    int best = NO_HOME;
    int64_t most = 0;
    for (int i = 0; i < homes->count; i++) {
        int64_t bytes = held_bytes(execution, homes->ordinals[i], spans);
        if (bytes > most || (bytes > 0 && bytes == most && homes->ordinals[i] == favoured)) {
            best = homes->ordinals[i];
            most = bytes;
        }
    }
    return best;
}

// Returns the number of lots.
static int follow_held_data(const struct execution *execution, const struct homes *homes,
                            int64_t chunks, struct span spans[], struct lot lots[]) {
    const struct pass *pass = execution->pass;
    int64_t step = divide_up(chunks, MOST_LOTS);
    int count = 0, last_home = NO_HOME;
    for (int64_t first = 0; first < chunks; first += step) {
        int64_t end = min_int64(first + step, chunks), middle = first + (end - first) / 2;
        pass_spans(pass, row_set_chunk(&execution->round_rows, pass->chunk_rows, middle), spans);
        int home = find_home(execution, homes, spans, last_home);
        if (count > 0 && home == last_home)
            lots[count - 1].end = end;
        else
            lots[count++] = (struct lot){first, end, home};
        last_home = home;
    }
    return count;
}

// Later passes cut other chunks, which lie on one GPU only if each holds long runs of rows. But a
// packed or parsed file is cheapest to read from front to back.
static bool should_hold_long_runs(const struct execution *execution) {
    const struct pass *pass = execution->pass;
    bool holds = false;
    for (int i = 0; i < pass->buffer_count; i++) {
        if (pass->buffers[i].role != BUFFER_INPUT)
            continue;
        if (!pass->buffers[i].node->source->contiguous)
            return false;
        holds |= buffer_is_worth_holding(execution->plan, pass, i);
    }
    return holds;
}

static int share_evenly(const struct homes *homes, int64_t chunks, struct lot lots[]) {
    for (int i = 0; i < homes->count; i++)
        lots[i] = (struct lot){chunks * i / homes->count, chunks * (i + 1) / homes->count,
                               homes->ordinals[i]};
    return homes->count;
}

struct lot *affinity_lots(const struct execution *execution, const struct claimant claimants[],
                          int claimant_count, int64_t chunks, struct arena *arena, int *lot_count) {
    struct homes homes = list_homes(claimants, claimant_count);
    size_t most = homes.count > 1 ? (size_t)min_int64(chunks, MOST_LOTS) : 1;
    struct lot *lots = arena_allocate(arena, most, sizeof *lots);
    struct span *spans =
        arena_allocate(arena, (size_t)execution->pass->window_count, sizeof *spans);
    if (!lots || !spans)
        return NULL;
    lots[0] = (struct lot){0, chunks, NO_HOME};
    *lot_count = 1;
    if (homes.count <= 1)
        return lots;
    *lot_count = follow_held_data(execution, &homes, chunks, spans, lots);
    if (*lot_count == 1 && lots[0].home == NO_HOME && should_hold_long_runs(execution))
        *lot_count = share_evenly(&homes, chunks, lots);
    return lots;
}
