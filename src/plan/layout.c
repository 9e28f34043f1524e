// Where a chunk's buffers lie, and what a pass takes of memory and moves.
#include <math.h>

#include "kernels/reduce/columns.h"
#include "plan/registers.h"
#include "plan/sizing.h"

#define RESERVED_BYTES (24 * MIB)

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
        const struct fused_instruction *instruction = &launch->instructions[i];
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
double plan_in_device_pages(size_t bytes) {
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
    double per_worker = plan_in_device_pages(pass->resident_bytes) +
                        at_once->streams * plan_in_device_pages(layout->end);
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

void layout_place_residents(struct sizing *sizing) {
    place_buffers(sizing, BUFFER_RESIDENT, &sizing->pass->resident_bytes);
}

void layout_try(struct sizing *sizing, int64_t rows) {
    const struct pass *pass = sizing->pass;
    arrange(sizing, rows_of_part(sizing, rows));
    double part_bytes = (double)pass->layout.end + (double)pass->cpu_bytes;
    arrange(sizing, rows);
    count_memory(sizing, part_bytes);
}

double layout_allowance(int64_t budget) {
    return (double)budget - fmin((double)budget / 4, RESERVED_BYTES);
}

double layout_budget_for(double bytes) {
    return bytes + fmin(bytes / 3, RESERVED_BYTES);
}

bool layout_fits_budgets(const struct sizing *sizing) {
    return sizing->carries_fit &&
           sizing->pass->host_bytes <= layout_allowance(sizing->limits->host_memory) &&
           sizing->pass->device_bytes <= layout_allowance(sizing->limits->device_memory);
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

bool layout_settle(struct sizing *sizing, int64_t rows, struct arena *arena) {
    struct pass *pass = sizing->pass;
    if (pass->concurrency.checks > 0) {
        arrange(sizing, rows_of_part(sizing, rows));
        pass->in_parts = copy_pass(arena, pass);
        if (!pass->in_parts)
            return false;
    }
    layout_try(sizing, rows);
    count_traffic(sizing);
    return true;
}
