// What outlives a pass on a GPU, in the memory that the largest pass leaves of the budgets.
#include <math.h>

#include "plan/sizing.h"

// Of a GPU, for slots that no pass uses: a worker's worth of the largest default chunks.
#define KEPT_DEVICE_BYTES (4096 * MIB)
// Holding an array takes an allocation and a release, which a small one does not repay.
#define LEAST_HELD_CHUNKS 8
#define LEAST_HELD_BYTES (64 * MIB)

static void share_spare_memory(struct plan *plan, const struct plan_limits *limits) {
    struct memory_sizes peak = {plan->whole_bytes, 0};
    for (int i = 0; i < plan->pass_count; i++) {
        peak.host = fmax(peak.host, plan->passes[i].host_bytes);
        peak.device = fmax(peak.device, plan->passes[i].device_bytes);
    }
    double host =
        fmin(layout_allowance(limits->host_memory), plan->whole_bytes + MODEST_HOST_BYTES);
    double device = fmax(layout_allowance(limits->device_memory) - peak.device, 0);
    plan->keep.host = fmax(host - peak.host, 0);
    plan->keep.device = fmin(device / 4, KEPT_DEVICE_BYTES);
    plan->hold_bytes = device - plan->keep.device;
    plan->device_bytes = peak.device;
}

// A pass that takes only a small part of an array, as x[:10] does, is no reason to hold all of it.
static bool note_readers(struct plan *plan, int index) {
    const struct pass *pass = &plan->passes[index];
    struct span *spans = arena_allocate(&plan->arena, (size_t)pass->window_count, sizeof *spans);
    if (!spans)
        return false;
    pass_spans(pass, (struct span){0, pass->rows}, spans);
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if ((buffer->role == BUFFER_INPUT || buffer->role == BUFFER_RESIDENT) &&
            buffer_bytes(buffer, spans) >= node_bytes(buffer->node) / 4)
            plan->last_reader[buffer->node->id] = index;
    }
    return true;
}

enum status plan_reuse(struct plan *plan, const struct plan_limits *limits, struct error *error) {
    share_spare_memory(plan, limits);
    plan->last_reader =
        arena_allocate(&plan->arena, (size_t)plan->job->graph.node_count, sizeof(int));
    bool noted = plan->last_reader != NULL;
    for (int i = 0; noted && i < plan->pass_count; i++)
        noted = note_readers(plan, i);
    return noted ? STATUS_OK : fail_memory(error);
}

static const struct sink *sink_of(const struct pass *pass, int buffer) {
    for (int i = 0; i < pass->sink_count; i++)
        if (pass->sinks[i].buffer == buffer)
            return &pass->sinks[i];
    return NULL;
}

bool buffer_is_worth_holding(const struct plan *plan, const struct pass *pass, int index) {
    const struct buffer *buffer = &pass->buffers[index];
    return plan->last_reader[buffer->node->id] > pass - plan->passes &&
           (buffer->role == BUFFER_INPUT || sink_of(pass, index)) &&
           (pass->chunks >= LEAST_HELD_CHUNKS ||
            (double)node_bytes(buffer->node) >= LEAST_HELD_BYTES);
}

bool buffer_is_only_for_checks(const struct pass *pass, int index) {
    return pass->buffers[index].role == BUFFER_RESULT && !sink_of(pass, index);
}
