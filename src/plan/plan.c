#include "plan/plan.h"

#include <math.h>

#include "plan/grouping.h"
#include "plan/lifetime.h"
#include "plan/placement.h"
#include "plan/reuse.h"
#include "plan/sizing/size.h"

// Plans all passes afresh. If that changes a placement, the planner is left `revised`.
static enum status plan_passes(struct planner *planner) {
    planner->revised = false;
    planner->over_budget.status = STATUS_OK;
    grouping_make_passes(planner);
    if (planner->revised && !planner->failed)
        return STATUS_OK;
    if (!planner->failed)
        lifetime_find(planner);
    // Once all arrays are to be released, the lifetimes above no longer hold for any pass.
    bool released_all = planner->releases_all;
    for (int i = 0;
         !planner->failed && planner->releases_all == released_all && i < planner->plan->pass_count;
         i++)
        TRY(size_pass(planner, &planner->plan->passes[i]));
    return planner->failed ? fail_memory(planner->error) : STATUS_OK;
}

enum status plan_make(struct plan *plan, const struct job *job, const struct plan_limits *limits,
                      struct error *error) {
    *plan = (struct plan){.job = job, .workers_per_gpu = limits->workers_per_gpu};
    struct planner planner = {.plan = plan, .limits = limits, .error = error, .graph = &job->graph};
    size_t nodes = (size_t)job->graph.node_count;
    struct planned_array *arrays = arena_allocate(&plan->arena, nodes, sizeof *arrays);
    planner.notes = arena_allocate(&plan->arena, nodes, sizeof *planner.notes);
    if (!arrays || !planner.notes)
        return fail_memory(error);
    plan->arrays = (struct array_table){.entries = arrays, .count = job->graph.node_count};
    for (size_t id = 0; id < nodes; id++)
        arrays[id] = (struct planned_array){.node = job->graph.nodes[id], .writing_pass = NONE};
    for (size_t i = 0; i < job->input_count; i++)
        planner.cache_bytes = fmax(planner.cache_bytes, (double)job->inputs[i].source->cache_bytes);
    placement_decide(&planner);
    do
        TRY(plan_passes(&planner));
    while (planner.revised);
    *error = planner.over_budget;
    return error->status == STATUS_OK ? reuse_plan(plan, limits, error) : error->status;
}

void plan_free(struct plan *plan) {
    arena_free(&plan->arena);
}
