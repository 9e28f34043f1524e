#include "plan/sizing/relief.h"

#include "plan/placement.h"
#include "plan/views.h"

// A change that saves less than this share of what a pass needs is not made.
#define LEAST_SAVED_SHARE (1.0 / 256)

struct relief {
    enum {
        RELIEF_NONE,
        RELIEF_SCRATCH, // a stored array moves from host memory to scratch
        RELIEF_STREAM,  // a stored array comes to the devices chunk by chunk, not as a whole
        RELIEF_GATHER,  // the host gathers a view, so that chunks need not be whole rows
    } kind;
    const struct node *node;
    double saved_bytes;
};

static void consider(struct relief *best, struct relief other) {
    if (other.saved_bytes > best->saved_bytes)
        *best = other;
}

// A reduction is rounded straight into memory, so its result stays on the host.
static void consider_scratch(const struct planner *planner, int pass, struct relief *best) {
    const struct array_table *table = &planner->plan->arrays;
    for (int i = 0; i < table->large_count; i++) {
        const struct planned_array *array = &table->entries[table->large[i]];
        if (array->placement == PLACEMENT_HOST && planned_array_exists(array, pass) &&
            planner->notes[array->node->id].residency != RESIDENCY_NEEDED &&
            !placement_node_folds(array->node))
            consider(best,
                     (struct relief){RELIEF_SCRATCH, array->node, (double)node_bytes(array->node)});
    }
}

static void consider_residents(const struct planner *planner, const struct pass_program *program,
                               struct relief *best) {
    for (int i = 0; i < program->buffer_count; i++) {
        const struct node *node = program->buffers[i].node;
        if (program->buffers[i].role == BUFFER_RESIDENT &&
            planner->notes[node->id].residency == RESIDENCY_WANTED)
            consider(best, (struct relief){RELIEF_STREAM, node, (double)node_bytes(node)});
    }
}

// A kernel that picks elements within a row needs all of that row, of the view and of its input.
static void consider_views(const struct planner *planner, const struct sizing *sizing,
                           const struct launch *launch, struct relief *best) {
    for (int i = 0; i < launch->instruction_count; i++) {
        const struct fused_instruction *read = &launch->instructions[i];
        if (read->kind != INSTRUCTION_GATHER || !read->view || read->uniform ||
            planner->notes[read->view->id].gathered)
            continue;
        const struct buffer *input = &sizing->pass->program.buffers[read->buffer];
        if (input->role == BUFFER_RESIDENT)
            continue;
        int64_t elements = max_int64(sizing->counts[input->window], sizing->counts[launch->window]);
        consider(best, (struct relief){RELIEF_GATHER, read->view,
                                       (double)elements * (double)dtypes[read->dtype].size});
    }
}

// Lays an array out in scratch for the first view that takes it by columns. The width of the blocks
// is settled with the chunks of the pass that reads them.
static void choose_blocks(struct planner *planner, struct planned_array *array) {
    for (int id = array->node->id + 1; id < planner->graph->node_count && !array->blocks.row;
         id++) {
        const struct node *view = planner->graph->nodes[id];
        if (planner->notes[id].used && view->kind == NODE_VIEW && view->inputs[0] == array->node &&
            view_needs_all(view))
            array->blocks = view_column_blocks(view, 1);
    }
}

bool relief_apply(struct planner *planner, const struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    bool on_host = pass->host_bytes > layout_allowance(sizing->limits->host_memory);
    bool on_device = pass->device_bytes > layout_allowance(sizing->limits->device_memory);
    if (on_host && !planner->releases_all) {
        planner->releases_all = planner->revised = true;
        return true;
    }
    struct relief best = {.saved_bytes = (on_host ? pass->host_bytes : pass->device_bytes) *
                                         LEAST_SAVED_SHARE};
    if (on_host)
        consider_scratch(planner, pass->program.index, &best);
    if (on_host ? sizing->limits->gpus_use_host_memory : on_device)
        consider_residents(planner, &pass->program, &best);
    for (int i = 0; i < pass->program.launch_count; i++)
        consider_views(planner, sizing, &pass->program.launches[i], &best);
    if (best.kind == RELIEF_NONE)
        return false;
    planner->revised = true;
    if (best.kind == RELIEF_GATHER) {
        placement_gather(planner, best.node);
        return true;
    }
    placement_end_residency(planner, best.node);
    if (best.kind == RELIEF_SCRATCH) {
        struct planned_array *array = &planner->plan->arrays.entries[best.node->id];
        array->placement = PLACEMENT_SCRATCH;
        choose_blocks(planner, array);
    }
    return true;
}
