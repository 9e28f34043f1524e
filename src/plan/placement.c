#include "plan/placement.h"

#include <math.h>

#include "kernels/joins/take.h"
#include "plan/views.h"

// An array is stored once the passes that need it would each redo the work of this many passes.
// Storing costs a trip over the link, which a GPU needs some dozen steps to repay.
#define MOST_REDONE_PASSES 8
// Finding one entry of a table costs as much as reading this many bytes in a row, in a plain file
// and in any other.
#define PLAIN_PICK_BYTES 0x1p12
#define PACKED_PICK_BYTES 0x1p20

bool placement_node_fuses(const struct node *node) {
    if (node->kind == NODE_VIEW)
        return shape_elements(&node->inputs[0]->shape) == 1;
    return node->kind == NODE_SCALAR || node->kind == NODE_CAST || node->kind == NODE_RESHAPE ||
           node->kind == NODE_GUARD;
}

bool placement_node_folds(const struct node *node) {
    return node->kind == NODE_REDUCTION ||
           (node->kind == NODE_ROUTINE && node->routine->sums.cells > 0);
}

bool placement_is_resident(const struct planner *planner, const struct node *node) {
    const struct node_notes *notes = &planner->notes[node_without_reshapes(node)->id];
    return notes->done && notes->residency != RESIDENCY_NONE;
}

bool placement_is_gathered(const struct planner *planner, const struct node *node) {
    const struct node_notes *notes = &planner->notes[node->id];
    if ((node->kind != NODE_VIEW && !notes->gathered) || notes->done ||
        placement_is_resident(planner, node->inputs[0]))
        return false;
    return notes->gathered || (planner->notes[node->inputs[0]->id].done &&
                               (view_needs_all(node) || view_has_poor_window(node)));
}

void placement_store(struct planner *planner, const struct node *node, enum residency residency) {
    int id = node_without_reshapes(node)->id;
    struct planned_array *array = &planner->plan->arrays.entries[id];
    if (array->placement == PLACEMENT_STREAMED)
        array->placement = PLACEMENT_HOST;
    if (residency > planner->notes[id].residency)
        planner->notes[id].residency = residency;
}

void placement_gather(struct planner *planner, const struct node *view) {
    planner->notes[view->id].gathered = true;
    if (!view_gathers_cheaply(view, planner->limits))
        placement_store(planner, view->inputs[0], RESIDENCY_NONE);
}

static bool is_take(const struct node *node, struct take *take) {
    return node->kind == NODE_ROUTINE && take_needs_whole_table(node->routine, take);
}

static void gather_take(struct planner *planner, const struct node *node) {
    planner->notes[node->id].gathered = true;
    placement_store(planner, node->inputs[1], RESIDENCY_NONE);
}

void placement_end_residency(struct planner *planner, const struct node *node) {
    planner->notes[node->id].residency = RESIDENCY_NONE;
    for (int id = node->id + 1; id < planner->graph->node_count; id++) {
        const struct node *user = planner->graph->nodes[id];
        if (planner->notes[id].used && is_take(user, &(struct take){0}) &&
            node_without_reshapes(user->inputs[0]) == node)
            gather_take(planner, user);
    }
}

// Counts the nodes that would fuse into this one, itself included.
static int count_fused(struct planner *planner, const struct node *node, bool root) {
    struct node_notes *notes = &planner->notes[node->id];
    if (notes->visit == planner->visit)
        return 0;
    notes->visit = planner->visit;
    int count = 1;
    for (int i = 0; placement_node_fuses(node) && (root || !notes->cut) && i < node->input_count;
         i++)
        count += count_fused(planner, node->inputs[i], false);
    return count;
}

static void mark_cuts(struct planner *planner) {
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        planner->visit++;
        // Reshapes and broadcasts are free, and have no buffer of their own.
        planner->notes[id].cut = node->kind != NODE_RESHAPE && node->kind != NODE_VIEW &&
                                 count_fused(planner, node, true) > MAX_FUSED_NODES;
    }
}

static bool is_large(const struct node *node) {
    return node_bytes(node) > LARGE_ARRAY_BYTES;
}

// Stores an array that its users read only row by row, unless they ask for more.
static void store_for_rows(struct planner *planner, const struct node *node) {
    placement_store(planner, node,
                    planner->notes[node->id].uniform ? RESIDENCY_NEEDED
                    : is_large(node)                 ? RESIDENCY_NONE
                                                     : RESIDENCY_WANTED);
}

// A view that repeats its input, as a broadcast does, is better served by one upload of that.
static void mark_view(struct planner *planner, const struct node *view) {
    const struct node *input = view->inputs[0];
    bool needs_all = view_needs_all(view);
    if (is_large(input) && node_bytes(view) <= node_bytes(input) &&
        (needs_all || view_has_poor_window(view)) && view_gathers_cheaply(view, planner->limits))
        planner->notes[view->id].gathered = true;
    else if (needs_all)
        placement_store(planner, input, RESIDENCY_WANTED);
}

// The host looks a few entries of a large table up, straight from its file if it has one. Any other
// table goes to the devices whole, if the budgets allow.
static void mark_take(struct planner *planner, const struct node *node, struct take take) {
    const struct node *table = node_without_reshapes(node->inputs[0]);
    double size = (double)dtypes[table->dtype].size, pick_bytes = PLAIN_PICK_BYTES;
    if (table->kind == NODE_SOURCE && !table->source->contiguous)
        pick_bytes = fmax(PACKED_PICK_BYTES, (double)table->source->granule * size);
    double cost = (double)take.picks * (pick_bytes + (double)take.inner * size);
    if (!is_large(table) || cost > (double)node_bytes(table) / 2) {
        placement_store(planner, table, RESIDENCY_WANTED);
        return;
    }
    gather_take(planner, node);
    if (table->kind != NODE_SOURCE)
        placement_store(planner, table, RESIDENCY_NONE);
}

static void mark_node(struct planner *planner, const struct node *node) {
    const struct node_notes *notes = &planner->notes[node->id];
    bool inlined = placement_node_fuses(node) && !notes->cut;
    if (node->kind == NODE_VALUES || (notes->uniform && !inlined && node->kind != NODE_CONSTANT))
        placement_store(planner, node, RESIDENCY_NEEDED);
    // Every chunk of its users would compute a routine's one row again.
    if (placement_node_folds(node) || (node->kind == NODE_ROUTINE && node->routine->rows == 1))
        store_for_rows(planner, node);
    if (node->kind == NODE_VIEW && !inlined)
        mark_view(planner, node);
    struct take take = {0};
    bool takes = is_take(node, &take);
    if (takes)
        mark_take(planner, node, take);
    for (int i = 0; i < node->input_count; i++) {
        struct node_notes *input = &planner->notes[node->inputs[i]->id];
        input->used = true;
        input->uniform |= inlined && (notes->uniform || node->kind == NODE_VIEW);
        input->awaited |= node->kind != NODE_RESHAPE || notes->awaited;
        if (node->kind == NODE_ROUTINE && node->routine->inputs[i].whole && !takes)
            placement_store(planner, node->inputs[i], RESIDENCY_NEEDED);
    }
}

// In a chain such as s = s / mean(s), each pass would compute all earlier steps again.
struct chain_link {
    int depth;  // how many passes must end before the node can be computed
    int redone; // how many of those computed streamed steps that the node needs too
};

static void store_within_long_chains(struct planner *planner) {
    const struct array_table *arrays = &planner->plan->arrays;
    struct chain_link *links =
        arena_allocate(&planner->plan->arena, (size_t)arrays->count, sizeof *links);
    planner->failed |= !links;
    for (int id = 0; links && id < arrays->count; id++) {
        const struct node *node = planner->graph->nodes[id];
        struct chain_link *link = &links[id];
        for (int i = 0; planner->notes[id].used && i < node->input_count; i++) {
            const struct node *input = node->inputs[i];
            bool waits = array_table_stores(arrays, input) && input->input_count > 0;
            link->depth = (int)max_int64(link->depth, links[input->id].depth + waits);
        }
        for (int i = 0; planner->notes[id].used && i < node->input_count; i++) {
            const struct node *input = node->inputs[i];
            if (array_table_stores(arrays, node_without_reshapes(input)))
                continue;
            // A view of a stored array is no work that could be redone.
            bool is_read = input->kind == NODE_VIEW && array_table_stores(arrays, input->inputs[0]);
            int redone =
                links[input->id].redone + (!is_read && link->depth > links[input->id].depth);
            if (redone > MOST_REDONE_PASSES && input->kind != NODE_VIEW &&
                node_bytes(input) <= (size_t)planner->limits->host_memory / 8) {
                store_for_rows(planner, input);
                redone = 0;
            }
            link->redone = (int)max_int64(link->redone, redone);
        }
    }
}

void placement_decide(struct planner *planner) {
    const struct job *job = planner->plan->job;
    mark_cuts(planner);
    for (size_t i = 0; i < job->output_count; i++)
        planner->notes[job->outputs[i].node->id].used = true;
    for (size_t i = 0; i < job->expectation_count; i++) {
        planner->notes[job->expectations[i].node->id].used = true;
        placement_store(planner, job->expectations[i].node, RESIDENCY_NEEDED);
    }
    for (int id = planner->graph->node_count - 1; id >= 0; id--)
        if (planner->notes[id].used)
            mark_node(planner, planner->graph->nodes[id]);
    store_within_long_chains(planner);
}
