#include "plan/reuse.h"

#include <math.h>

#include "plan/sizing/layout.h"

// A GPU may keep this much in slots that no pass uses. It is one worker's worth of the largest
// default chunks.
#define KEPT_DEVICE_BYTES (4096 * MIB)
// Holding an array takes an allocation and a release, which a small one does not repay.
#define LEAST_HELD_CHUNKS 8
#define LEAST_HELD_BYTES (64 * MIB)

static void share_spare_memory(struct plan *plan, const struct plan_limits *limits) {
    struct memory_sizes peak = {plan->arrays.host_bytes, 0};
    for (int i = 0; i < plan->pass_count; i++) {
        peak.host = fmax(peak.host, plan->passes[i].host_bytes);
        peak.device = fmax(peak.device, plan->passes[i].device_bytes);
    }
    double host =
        fmin(layout_allowance(limits->host_memory), plan->arrays.host_bytes + MODEST_HOST_BYTES);
    double device = fmax(layout_allowance(limits->device_memory) - peak.device, 0);
    plan->keep.host = fmax(host - peak.host, 0);
    if (limits->gpus_use_host_memory) {
        // The host's side and the GPUs' share what is spare.
        double spare = fmax(layout_allowance(limits->host_memory) - peak.host, 0);
        plan->keep.host = fmin(plan->keep.host, spare / 2);
        device = fmin(device, (spare - plan->keep.host) / fmax(limits->concurrency.gpus, 1));
    }
    plan->keep.device = fmin(device / 4, KEPT_DEVICE_BYTES);
    plan->hold_bytes = device - plan->keep.device;
    plan->device_bytes = peak.device;
}

// Notes a pass as the latest reader of its arrays. Returns false if memory runs out. A pass that
// takes only a small part of an array, as x[:10] does, is no reason to hold all of it.
static bool note_readers(struct plan *plan, int index) {
    const struct pass_program *program = &plan->passes[index].program;
    struct span *spans = arena_allocate(&plan->arena, (size_t)program->window_count, sizeof *spans);
    if (!spans)
        return false;
    program_spans(program, (struct span){0, program->rows}, spans);
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if ((buffer->role == BUFFER_INPUT || buffer->role == BUFFER_RESIDENT) &&
            buffer_bytes(buffer, spans) >= node_bytes(buffer->node) / 4)
            plan->arrays.entries[buffer->node->id].last_reading_pass = index;
    }
    return true;
}

enum status reuse_plan(struct plan *plan, const struct plan_limits *limits, struct error *error) {
    share_spare_memory(plan, limits);
    for (int i = 0; i < plan->pass_count; i++)
        if (!note_readers(plan, i))
            return fail_memory(error);
    return STATUS_OK;
}

bool plan_holds_buffer(const struct plan *plan, const struct pass_program *program, int buffer) {
    const struct node *node = program->buffers[buffer].node;
    return plan->arrays.entries[node->id].last_reading_pass > program->index &&
           (program->buffers[buffer].role == BUFFER_INPUT || program_sink_of(program, buffer)) &&
           (plan->passes[program->index].layout.chunks >= LEAST_HELD_CHUNKS ||
            (double)node_bytes(node) >= LEAST_HELD_BYTES);
}
