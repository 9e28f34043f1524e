// How large a pass's chunks are, how many are in flight, and where their buffers lie.
#include <math.h>
#include <stdlib.h>

#include "kernels/reduce/columns.h"
#include "plan/planner.h"
#include "plan/registers.h"

#define MIB (1024.0 * 1024.0)

// Default chunks. Over the link, 16 MiB hides the cost of a copy and a launch, and a few of them
// are quick to pin. Work that stays on the GPU gets more. Without a GPU a chunk should stay in the
// core's cache.
#define LINK_BYTES (16 * MIB)
#define GPU_BYTES (512 * MIB)
#define CPU_BYTES (1 * MIB)
// A pass has this many chunks if they are not too small: checking one is then a small share.
#define WANTED_CHUNKS 256
// Unless a budget says otherwise, chunks shrink to keep the process near this size.
#define MODEST_HOST_BYTES (1536 * MIB)
#define RESERVED_BYTES (24 * MIB)

struct sizing {
    struct pass *pass;
    const struct plan_limits *limits;
    int64_t *counts;    // per window, for the current chunk_rows
    double whole_bytes; // of the plan
    double work_bytes;  // the chunk's memory, or its widest value if that were stored
    bool carries_fit;   // no state takes more than MAX_UNCARRIED_ELEMENTS
    // Goals, in bytes beyond those of a chunk of one row.
    double link_goal, work_goal, least_link, least_work;
    int64_t worthwhile_rows; // the fewest that a chunk should have
    int64_t least_part_rows; // the same for a part of a check
};

// Saturates far above any budget, so that sums of hopeless sizes do not wrap.
static size_t place(size_t *end, size_t bytes) {
    size_t offset = *end, most = (size_t)1 << 60;
    *end += (bytes + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
    *end = *end < most ? *end : most;
    return offset;
}

static void place_buffers(struct sizing *sizing, enum buffer_role role, size_t *end) {
    for (int i = 0; i < sizing->pass->buffer_count; i++) {
        struct buffer *buffer = &sizing->pass->buffers[i];
        if (buffer->role != role)
            continue;
        size_t bytes = role == BUFFER_RESIDENT ? node_bytes(buffer->node)
                                               : (size_t)sizing->counts[buffer->window] *
                                                     dtypes[buffer->node->dtype].size;
        buffer->offset = place(end, bytes);
    }
}

// Returns the launch's scratch bytes.
static size_t measure_launch(struct sizing *sizing, const struct launch *launch) {
    struct pass *pass = sizing->pass;
    int64_t elements = sizing->counts[launch->window];
    const struct routine *routine = launch->routine;
    if (routine) {
        int64_t rows = routine->sums.cells ? elements : elements / routine->row_elements;
        for (int i = 0; routine->sums.cells && i < launch->produces->input_count; i++) {
            const struct buffer *input = &pass->buffers[launch->inputs[i]];
            int64_t taken = input->window == NONE ? rows : sizing->counts[input->window];
            sizing->carries_fit &= taken <= MAX_UNCARRIED_ELEMENTS;
        }
        return routine->type->scratch_bytes ? routine->type->scratch_bytes(routine, rows) : 0;
    }
    for (int i = 0; i < launch->instruction_count; i++) {
        const struct instruction *instruction = &launch->instructions[i];
        if (!instruction->uniform && instruction->kind != INSTRUCTION_CAST)
            sizing->work_bytes = fmax(sizing->work_bytes,
                                      (double)elements * (double)dtypes[instruction->dtype].size);
    }
    sizing->work_bytes = fmax(sizing->work_bytes, (double)elements);
    size_t cpu_bytes = (size_t)launch->register_count * REGISTER_BYTES;
    for (int i = 0; i < launch->destination_count; i++) {
        int state = launch->destinations[i].state;
        if (state != NONE)
            place(&cpu_bytes, columns_bytes(&pass->states[state].accumulator, elements));
    }
    pass->cpu_bytes = cpu_bytes > pass->cpu_bytes ? cpu_bytes : pass->cpu_bytes;
    sizing->carries_fit &= !launch->cells || elements / launch->cells <= MAX_UNCARRIED_ELEMENTS;
    return 0;
}

// CUDA hands out large blocks in pages of 2 MiB.
static double in_device_pages(size_t bytes) {
    return (double)bytes < MIB ? (double)bytes : ceil((double)bytes / (2 * MIB)) * 2 * MIB;
}

static void count_memory(struct sizing *sizing, double part_bytes) {
    struct pass *pass = sizing->pass;
    const struct chunk_layout *layout = &pass->layout;
    const struct concurrency *at_once = &pass->concurrency;
    double on_cpu = (double)layout->end + (double)pass->cpu_bytes;
    double handed_back = (double)(layout->temporaries - layout->states);
    double states = (double)(layout->results - layout->states);
    double per_check = handed_back + states + at_once->checking_threads * part_bytes;
    pass->host_bytes = sizing->whole_bytes + states +
                       at_once->gpus * at_once->streams * (double)layout->temporaries +
                       at_once->cpu_workers * on_cpu + at_once->checks * per_check;
    double per_worker =
        in_device_pages(pass->resident_bytes) + at_once->streams * in_device_pages(layout->end);
    pass->device_bytes = at_once->gpus ? sizing->limits->workers_per_gpu * per_worker : 0;
}

static void arrange(struct sizing *sizing, int64_t rows) {
    struct pass *pass = sizing->pass;
    struct chunk_layout *layout = &pass->layout;
    pass->chunk_rows = rows;
    pass->chunks = divide_up(pass->rows, max_int64(rows, 1));
    windows_bound(pass->windows, pass->window_count, rows, sizing->counts);
    size_t end = 0, scratch = 0;
    place_buffers(sizing, BUFFER_INPUT, &end);
    layout->states = end;
    for (int i = 0; i < pass->state_count; i++)
        pass->states[i].offset = place(&end, accumulator_bytes(&pass->states[i].accumulator));
    layout->results = end;
    place_buffers(sizing, BUFFER_RESULT, &end);
    layout->temporaries = end;
    place_buffers(sizing, BUFFER_TEMPORARY, &end);
    sizing->work_bytes = 0;
    sizing->carries_fit = true;
    pass->cpu_bytes = 0;
    for (int i = 0; i < pass->launch_count; i++) {
        size_t bytes = measure_launch(sizing, &pass->launches[i]);
        scratch = bytes > scratch ? bytes : scratch;
    }
    layout->scratch = place(&end, scratch);
    layout->end = end;
    sizing->work_bytes =
        fmax(sizing->work_bytes, (double)(end - (layout->results - layout->states)));
}

static int64_t rows_of_part(const struct sizing *sizing, int64_t rows) {
    int64_t threads = max_int64(sizing->pass->concurrency.checking_threads, 1);
    return min_int64(rows, max_int64(divide_up(rows, threads), sizing->least_part_rows));
}

static void lay_out(struct sizing *sizing, int64_t rows) {
    const struct pass *pass = sizing->pass;
    arrange(sizing, rows_of_part(sizing, rows));
    double part_bytes = (double)pass->layout.end + (double)pass->cpu_bytes;
    arrange(sizing, rows);
    count_memory(sizing, part_bytes);
}

// What a budget leaves for arrays. The rest is for the program's code, stacks and small
// allocations.
static double allowance(int64_t budget) {
    return (double)budget - fmin((double)budget / 4, RESERVED_BYTES);
}

// The inverse.
static double budget_for(double bytes) {
    return bytes + fmin(bytes / 3, RESERVED_BYTES);
}

static bool fits_budgets(const struct sizing *sizing) {
    return sizing->carries_fit &&
           sizing->pass->host_bytes <= allowance(sizing->limits->host_memory) &&
           sizing->pass->device_bytes <= allowance(sizing->limits->device_memory);
}

static bool is_modest(const struct sizing *sizing) {
    return fits_budgets(sizing) &&
           sizing->pass->host_bytes - sizing->whole_bytes <= MODEST_HOST_BYTES;
}

static bool meets_goals(const struct sizing *sizing) {
    return (double)sizing->pass->layout.temporaries - sizing->least_link < sizing->link_goal &&
           sizing->work_bytes - sizing->least_work < sizing->work_goal;
}

// The most rows, up to `most`, that `accepts`; 1 if none.
static int64_t most_rows(struct sizing *sizing, int64_t most,
                         bool (*accepts)(const struct sizing *)) {
    int64_t good = 1;
    while (good < most) {
        int64_t middle = most - (most - good) / 2;
        lay_out(sizing, middle);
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
    return most_rows(sizing, min_int64(sizing->pass->rows, (int64_t)work_bytes), meets_goals);
}

static int64_t default_rows(struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    int64_t rows = rows_for(sizing, CPU_BYTES, CPU_BYTES);
    if (pass->concurrency.gpus > 0)
        rows = max_int64(rows, min_int64(rows_for(sizing, LINK_BYTES, GPU_BYTES),
                                         divide_up(pass->rows, WANTED_CHUNKS)));
    for (int i = 0; i < pass->launch_count; i++) {
        const struct routine *routine = pass->launches[i].routine;
        if (routine)
            rows = max_int64(
                rows, divide_up(routine->efficient_rows, max_int64(routine->rows / pass->rows, 1)));
    }
    return min_int64(rows, pass->rows);
}

// Gives up one chunk in flight, of the kind that there are most of.
static bool lower_concurrency(struct concurrency *at_once) {
    int *most =
        at_once->checks > at_once->checking_threads ? &at_once->checks : &at_once->checking_threads;
    most = at_once->cpu_workers > *most ? &at_once->cpu_workers : most;
    most = at_once->gpus && at_once->streams > *most ? &at_once->streams : most;
    return *most > 1 && (*most)--;
}

// Leaves the pass laid out for one row.
static void choose_concurrency(struct sizing *sizing) {
    struct pass *pass = sizing->pass;
    struct concurrency *at_once = &pass->concurrency;
    *at_once = sizing->limits->concurrency;
    lay_out(sizing, 1);
    sizing->least_link = (double)pass->layout.temporaries;
    sizing->least_work = sizing->work_bytes;
    // Each chunk clears, moves and merges its states, so it should have more data than states.
    double states = 4 * (double)(pass->layout.results - pass->layout.states);
    sizing->worthwhile_rows = sizing->limits->chunk_size ? 1 : rows_for(sizing, states, states);
    sizing->least_part_rows = rows_for(sizing, fmax(states, CPU_BYTES), fmax(states, CPU_BYTES));
    do
        lay_out(sizing, sizing->worthwhile_rows);
    while (!is_modest(sizing) && lower_concurrency(at_once));
    lay_out(sizing, 1);
}

static int64_t choose_rows(struct sizing *sizing) {
    double wanted = (double)sizing->limits->chunk_size;
    int64_t rows = wanted > 0 ? rows_for(sizing, wanted, wanted)
                              : most_rows(sizing, default_rows(sizing), is_modest);
    return most_rows(sizing, max_int64(rows, sizing->worthwhile_rows), fits_budgets);
}

// What to name when a pass does not fit.
struct culprit {
    const struct node *node;
    double bytes;
    enum {
        CULPRIT_CHUNK,
        CULPRIT_WHOLE,
        CULPRIT_STATES
    } kind;
};

static void consider(struct culprit *largest, struct culprit other) {
    if (other.bytes > largest->bytes)
        *largest = other;
}

static struct culprit find_culprit(const struct planner *planner, const struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    struct culprit largest = {pass->sinks[0].node,
                              (double)(pass->layout.end - pass->layout.scratch), CULPRIT_CHUNK};
    for (int i = 0; i < pass->state_count; i++) {
        // There are two copies at least: a chunk's and the total.
        double bytes = 2 * (double)accumulator_bytes(&pass->states[i].accumulator);
        consider(&largest, (struct culprit){pass->states[i].user, bytes, CULPRIT_STATES});
    }
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if (buffer->role == BUFFER_RESIDENT)
            continue;
        double bytes =
            (double)sizing->counts[buffer->window] * (double)dtypes[buffer->node->dtype].size;
        consider(&largest, (struct culprit){buffer->node, bytes, CULPRIT_CHUNK});
    }
    for (int id = 0; id < planner->graph->node_count; id++) {
        const struct node *node = planner->graph->nodes[id];
        if (planner->plan->whole[id])
            consider(&largest, (struct culprit){node, (double)node_bytes(node), CULPRIT_WHOLE});
    }
    return largest;
}

static struct label describe_culprit(struct culprit culprit) {
    struct label shape = format_shape(&culprit.node->shape);
    if (culprit.kind == CULPRIT_STATES)
        return format_label("the exact running states for its result of shape %s, %s a copy,",
                            shape.text, format_bytes(culprit.bytes / 2).text);
    return format_label("its array of shape %s%s", shape.text,
                        culprit.kind == CULPRIT_WHOLE ? " held whole" : "");
}

// Up to the last digit that format_bytes shows, so that a budget of the printed size is enough.
static double rounded_up(double bytes) {
    double unit = 1;
    while (bytes >= 1024 * unit)
        unit *= 1024;
    double step = bytes >= 100 * unit ? unit : bytes >= 10 * unit ? unit / 10 : unit / 100;
    return ceil((bytes + 1) / step) * step;
}

static enum status refuse(const struct planner *planner, const struct sizing *sizing) {
    const struct pass *pass = sizing->pass;
    const struct plan_limits *limits = sizing->limits;
    struct culprit culprit = find_culprit(planner, sizing);
    const struct node *node = culprit.node;
    if (!sizing->carries_fit)
        return fail_at(planner->error, node->place,
                       "'%s' reduces rows of more than 2^29 elements, which these steps cannot "
                       "split; reshape the data to shorter rows",
                       node->step);
    bool on_host = pass->host_bytes > allowance(limits->host_memory);
    double bytes = on_host ? pass->host_bytes : pass->device_bytes;
    const char *side = on_host ? "host" : "device";
    return fail_at(
        planner->error, node->place,
        "'%s' does not fit: with %s and the smallest chunks, the job needs %s "
        "of %s memory, and the budget is %s (--%s-memory)",
        node->step, describe_culprit(culprit).text,
        format_bytes(rounded_up(budget_for(bytes))).text, side,
        format_bytes((double)(on_host ? limits->host_memory : limits->device_memory)).text, side);
}

static void count_traffic(struct sizing *sizing) {
    struct pass *pass = sizing->pass;
    pass->result_bytes =
        (double)pass->chunks * (double)(pass->layout.results - pass->layout.states);
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if (buffer->role == BUFFER_RESULT)
            pass->result_bytes += (double)node_bytes(buffer->node);
        if (buffer->role == BUFFER_INPUT)
            pass->read_bytes += (double)sizing->counts[buffer->window] *
                                (double)dtypes[buffer->node->dtype].size * (double)pass->rows /
                                (double)pass->chunk_rows;
    }
}

// With a layout of its own; the rest is shared.
static const struct pass *copy_pass(struct arena *arena, const struct pass *pass) {
    struct pass *copy = arena_allocate(arena, 1, sizeof *copy);
    struct buffer *buffers = arena_allocate(arena, (size_t)pass->buffer_count, sizeof *buffers);
    struct state *states = arena_allocate(arena, (size_t)pass->state_count, sizeof *states);
    if (!copy || !buffers || !states)
        return NULL;
    *copy = *pass;
    for (int i = 0; i < pass->buffer_count; i++)
        buffers[i] = pass->buffers[i];
    for (int i = 0; i < pass->state_count; i++)
        states[i] = pass->states[i];
    copy->buffers = buffers;
    copy->states = states;
    return copy;
}

enum status size_pass(struct planner *planner, struct pass *pass,
                      const struct plan_limits *limits) {
    struct sizing sizing = {
        .pass = pass, .limits = limits, .whole_bytes = planner->plan->whole_bytes};
    sizing.counts =
        arena_allocate(&planner->plan->arena, (size_t)pass->window_count, sizeof(int64_t));
    if (!sizing.counts)
        return fail_memory(planner->error);
    for (int i = 0; i < pass->launch_count; i++)
        TRY(assign_registers(&pass->launches[i], planner->error));
    place_buffers(&sizing, BUFFER_RESIDENT, &pass->resident_bytes);
    choose_concurrency(&sizing);
    if (!fits_budgets(&sizing))
        return refuse(planner, &sizing);
    int64_t rows = choose_rows(&sizing);
    // Chunks that start on a multiple of four elements take the kernels' fast path.
    rows = rows < pass->rows && rows > 64 ? rows / 16 * 16 : rows;
    if (pass->concurrency.checks > 0) {
        arrange(&sizing, rows_of_part(&sizing, rows));
        pass->in_parts = copy_pass(&planner->plan->arena, pass);
        if (!pass->in_parts)
            return fail_memory(planner->error);
    }
    lay_out(&sizing, rows);
    count_traffic(&sizing);
    return STATUS_OK;
}
