#include "plan/sizing/size.h"

#include <math.h>

#include "plan/lowering/registers.h"
#include "plan/sizing/layout.h"
#include "plan/sizing/over_budget.h"
#include "plan/sizing/relief.h"
#include "plan/views.h"

// These are the default sizes of chunks. Over the link, 16 MiB hides the cost of a copy and a
// launch, and a few of them are quick to pin. Work that stays on the GPU gets more. Without a GPU a
// chunk should stay in the core's cache.
#define LINK_BYTES (16 * MIB)
// A worker merges a byte of states in the time that the host reads a dozen.
#define LINK_BYTES_PER_STATE_BYTE 16
#define GPU_BYTES (512 * MIB)
#define CPU_BYTES (1 * MIB)
// A pass has this many chunks if they are not too small: checking one is then a small share.
#define WANTED_CHUNKS 256

static bool is_modest(const struct sizing *sizing) {
    return layout_fits_budgets(sizing) &&
           sizing->pass->host_bytes - sizing->pass->stored_bytes <= MODEST_HOST_BYTES;
}

static bool meets_goals(const struct sizing *sizing) {
    return (double)sizing->pass->layout.temporaries - sizing->least_link < sizing->link_goal &&
           sizing->work_bytes - sizing->least_work < sizing->work_goal;
}

// Returns the most rows, up to `most`, for which `accepts` holds, or 1 if there are none.
static int64_t most_rows(struct sizing *sizing, int64_t most,
                         bool (*accepts)(const struct sizing *)) {
    int64_t good = 1;
    while (good < most) {
        int64_t middle = most - (most - good) / 2;
        layout_try(sizing, middle);
        if (accepts(sizing))
            good = middle;
        else
            most = middle - 1;
    }
    return good;
}

static int64_t rows_for(struct sizing *sizing, double link_bytes, double work_bytes) {
    sizing->link_goal = link_bytes;
    sizing->work_goal = work_bytes;
    // Buffers are padded, so a few rows cost no more than one.
    return most_rows(sizing, min_int64(sizing->pass->program.rows, (int64_t)work_bytes),
                     meets_goals);
}

static int64_t default_rows(struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    int64_t rows = rows_for(sizing, CPU_BYTES, CPU_BYTES);
    double states = (double)pass->program.state_bytes;
    double link = fmin(fmax(LINK_BYTES, LINK_BYTES_PER_STATE_BYTE * states), 4 * LINK_BYTES);
    if (pass->concurrency.gpus > 0)
        rows = max_int64(rows, min_int64(rows_for(sizing, link, GPU_BYTES),
                                         divide_up(pass->program.rows, WANTED_CHUNKS)));
    for (int i = 0; i < pass->program.launch_count; i++) {
        const struct routine *routine = pass->program.launches[i].routine;
        if (routine)
            rows = max_int64(rows, divide_up(routine->efficient_rows,
                                             max_int64(routine->rows / pass->program.rows, 1)));
    }
    return min_int64(rows, pass->program.rows);
}

// Gives up one chunk in flight, of the kind that there are most of.
static bool lower_concurrency(struct concurrency *at_once) {
    int *most =
        at_once->checks > at_once->checking_threads ? &at_once->checks : &at_once->checking_threads;
    most = at_once->cpu_workers > *most ? &at_once->cpu_workers : most;
    most = at_once->gpus && at_once->streams > *most ? &at_once->streams : most;
    return *most > 1 && (*most)--;
}

// Returns the bytes of neighbouring rows that every chunk reads or computes beside its own.
static double halo_bytes(struct sizing *sizing) {
    const struct pass_program *program = &sizing->pass->program;
    double bytes[2] = {0, 0}; // of the buffers, for chunks of one row and of two
    for (int rows = 1; rows <= 2; rows++) {
        layout_try(sizing, rows);
        for (int i = 0; i < program->buffer_count; i++)
            if (program->buffers[i].role != BUFFER_RESIDENT)
                bytes[rows - 1] += (double)sizing->counts[program->buffers[i].window] *
                                   (double)dtypes[program->buffers[i].node->dtype].size;
    }
    return fmax(2 * bytes[0] - bytes[1], 0);
}

// Each chunk clears, moves and merges its states, and computes its halos. So it should have several
// times as much data as either.
static int64_t rows_for_fixed_costs(struct sizing *sizing) {
    double states = 4 * (double)sizing->pass->program.state_bytes, halos = 4 * halo_bytes(sizing);
    int64_t rows = rows_for(sizing, states, states);
    return halos > CPU_BYTES ? max_int64(rows, rows_for(sizing, halos, halos)) : rows;
}

// Returns the rows with which the host gathers and scatters in long runs.
static int64_t rows_for_long_runs(const struct sizing *sizing, const struct plan *plan) {
    const struct pass_program *program = &sizing->pass->program;
    double share = 0;
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (node_bytes(buffer->node) > 0 && buffer->role != BUFFER_RESIDENT)
            share = fmax(share, view_least_bytes(plan, buffer, sizing->limits) /
                                    (double)node_bytes(buffer->node));
    }
    return (int64_t)(fmin(share, 1) * (double)program->rows);
}

// Chooses how many chunks are in flight, and leaves the pass laid out for one row.
static void choose_concurrency(struct sizing *sizing, const struct plan *plan) {
    struct pass *pass = sizing->pass;
    struct concurrency *at_once = &pass->concurrency;
    *at_once = sizing->limits->concurrency;
    layout_try(sizing, 1);
    sizing->least_link = (double)pass->layout.temporaries;
    sizing->least_work = sizing->work_bytes;
    int64_t worthwhile = max_int64(rows_for_fixed_costs(sizing), rows_for_long_runs(sizing, plan));
    sizing->worthwhile_rows = sizing->limits->chunk_size ? 1 : worthwhile;
    sizing->least_part_rows = max_int64(worthwhile, rows_for(sizing, CPU_BYTES, CPU_BYTES));
    do
        layout_try(sizing, sizing->worthwhile_rows);
    while (!is_modest(sizing) && lower_concurrency(at_once));
    layout_try(sizing, 1);
}

static int64_t choose_rows(struct sizing *sizing) {
    double wanted = (double)sizing->limits->chunk_size;
    int64_t rows = wanted > 0 ? rows_for(sizing, wanted, wanted)
                              : most_rows(sizing, default_rows(sizing), is_modest);
    return most_rows(sizing, max_int64(rows, sizing->worthwhile_rows), layout_fits_budgets);
}

// Makes an array's blocks in scratch as wide as the chunks that read it by columns.
static void fit_column_blocks(struct plan *plan, const struct sizing *sizing) {
    const struct pass_program *program = &sizing->pass->program;
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (!buffer->from_store || buffer->origin == buffer->node || buffer->indices)
            continue;
        struct column_blocks *blocks = &plan->arrays.entries[buffer->origin->id].blocks;
        struct column_blocks fitted =
            view_column_blocks(buffer->node, sizing->counts[buffer->window]);
        if (fitted.row == blocks->row)
            blocks->width = max_int64(blocks->width, fitted.width);
    }
}

enum status size_pass(struct planner *planner, struct pass *pass) {
    struct sizing sizing = {.pass = pass, .limits = planner->limits};
    if (!layout_start(&sizing, &planner->plan->arena))
        return fail_memory(planner->error);
    for (int i = 0; i < pass->program.launch_count; i++)
        TRY(registers_assign(&pass->program.launches[i], planner->error));
    choose_concurrency(&sizing, planner->plan);
    if (!layout_fits_budgets(&sizing)) {
        if (!relief_apply(planner, &sizing))
            over_budget_note(planner, &sizing);
        return STATUS_OK;
    }
    int64_t rows = choose_rows(&sizing);
    // Chunks that start on a multiple of four elements take the kernels' fast path.
    rows = rows < pass->program.rows && rows > 64 ? rows / 16 * 16 : rows;
    layout_settle(&sizing, rows);
    fit_column_blocks(planner->plan, &sizing);
    return STATUS_OK;
}
