#include "plan/lifetime.h"

#include <math.h>

// A smaller array is not worth releasing, unless memory is short.
#define LEAST_RELEASED_BYTES ((size_t)4 << 20)

static void note_use(struct array_table *table, const struct node *node, int pass) {
    struct planned_array *array = &table->entries[node_without_reshapes(node)->id];
    array->first_pass = (int)min_int64(array->first_pass, pass);
    array->last_pass = (int)max_int64(array->last_pass, pass);
}

static void note_uses(struct plan *plan) {
    struct array_table *table = &plan->arrays;
    for (int id = 0; id < table->count; id++) {
        struct planned_array *array = &table->entries[id];
        array->first_pass = array->writing_pass == NONE ? plan->pass_count : array->writing_pass;
        array->last_pass = array->writing_pass;
    }
    for (int index = 0; index < plan->pass_count; index++) {
        const struct pass_program *program = &plan->passes[index].program;
        for (int i = 0; i < program->buffer_count; i++) {
            if (program->buffers[i].from_store)
                note_use(table, program->buffers[i].origin, index);
            if (program->buffers[i].indices)
                note_use(table, program->buffers[i].indices, index);
        }
    }
    for (size_t i = 0; i < plan->job->output_count; i++)
        note_use(table, plan->job->outputs[i].node, plan->pass_count);
    for (size_t i = 0; i < plan->job->expectation_count; i++)
        note_use(table, plan->job->expectations[i].node, plan->pass_count);
}

static void list_large_arrays(struct planner *planner) {
    struct array_table *table = &planner->plan->arrays;
    table->large = NULL;
    table->large_count = 0;
    for (int id = 0; id < table->count; id++) {
        struct planned_array *array = &table->entries[id];
        if (array->placement == PLACEMENT_STREAMED)
            continue;
        if (node_bytes(array->node) < LEAST_RELEASED_BYTES && !planner->releases_all) {
            array->first_pass = 0;
            array->last_pass = planner->plan->pass_count;
            continue;
        }
        int *added = planner_append(planner, &table->large, &table->large_count, sizeof *added);
        if (added)
            *added = id;
    }
}

// The bytes that come, or with a negative sign go, at the start of a pass.
struct change {
    double host, scratch;
};

void lifetime_find(struct planner *planner) {
    struct plan *plan = planner->plan;
    struct array_table *table = &plan->arrays;
    note_uses(plan);
    list_large_arrays(planner);
    struct change *changes =
        arena_allocate(&plan->arena, (size_t)plan->pass_count + 2, sizeof *changes);
    planner->failed |= !changes;
    for (int id = 0; changes && id < table->count; id++) {
        const struct planned_array *array = &table->entries[id];
        if (!planned_array_exists(array, array->first_pass))
            continue;
        struct change *comes = &changes[array->first_pass], *goes = &changes[array->last_pass + 1];
        bool on_host = array->placement == PLACEMENT_HOST;
        *(on_host ? &comes->host : &comes->scratch) += (double)node_bytes(array->node);
        *(on_host ? &goes->host : &goes->scratch) -= (double)node_bytes(array->node);
    }
    struct change taken = {.host = planner->cache_bytes};
    table->host_bytes = table->scratch_bytes = 0;
    for (int index = 0; changes && index <= plan->pass_count; index++) {
        taken.host += changes[index].host;
        taken.scratch += changes[index].scratch;
        table->host_bytes = fmax(table->host_bytes, taken.host);
        table->scratch_bytes = fmax(table->scratch_bytes, taken.scratch);
        if (index < plan->pass_count)
            plan->passes[index].stored_bytes = taken.host;
    }
}
