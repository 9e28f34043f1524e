#include "plan/sizing/layout.h"

#include <math.h>

#include "kernels/reduce/columns.h"
#include "plan/lowering/registers.h"

#define RESERVED_BYTES (24 * MIB)

// Returns the offset for `bytes` more at `end`, and moves `end` past them. It saturates far above
// any budget, so that sums of hopeless sizes do not wrap.
static size_t place(size_t *end, size_t bytes) {
    size_t offset = *end, most = (size_t)1 << 60;
    *end += (bytes + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
    *end = *end < most ? *end : most;
    return offset;
}

static void place_buffers(const struct sizing *sizing, struct chunk_layout *layout,
                          enum buffer_role role, size_t *end) {
    for (int i = 0; i < layout->program->buffer_count; i++) {
        const struct buffer *buffer = &layout->program->buffers[i];
        if (buffer->role != role)
            continue;
        size_t bytes = role == BUFFER_RESIDENT ? node_bytes(buffer->node)
                                               : (size_t)sizing->counts[buffer->window] *
                                                     dtypes[buffer->node->dtype].size;
        layout->offsets[i] = place(end, bytes);
    }
}

static bool fits_grid(const struct routine *routine, int64_t rows, int64_t grid_blocks) {
    struct routine_kernel kernels[MAX_ROUTINE_KERNELS];
    int count = grid_blocks && rows ? routine->type->list_kernels(routine, rows, kernels) : 0;
    for (int i = 0; i < count; i++)
        if (kernels[i].blocks > grid_blocks)
            return false;
    return true;
}

// Notes whether a grid and a fold's states can take a chunk. Returns the routine's scratch bytes.
static size_t measure_routine(struct sizing *sizing, const struct launch *launch) {
    const struct routine *routine = launch->routine;
    int64_t elements = sizing->counts[launch->window];
    int64_t rows = routine->sums.cells ? elements : elements / routine->row_elements;
    for (int i = 0; routine->sums.cells && i < launch->produces->input_count; i++) {
        const struct buffer *input = &sizing->pass->program.buffers[launch->inputs[i]];
        int64_t taken = input->window == NONE ? rows : sizing->counts[input->window];
        sizing->carries_fit &= taken <= MAX_UNCARRIED_ELEMENTS;
    }
    if (!fits_grid(routine, rows, sizing->limits->grid_blocks))
        sizing->over_grid = launch->produces;
    return routine->type->scratch_bytes ? routine->type->scratch_bytes(routine, rows) : 0;
}

// Notes a fused launch's widest value and whether its states can take a chunk. Returns the bytes of
// its workspace on the CPU.
static size_t measure_fused(struct sizing *sizing, const struct launch *launch) {
    int64_t elements = sizing->counts[launch->window];
    for (int i = 0; i < launch->instruction_count; i++) {
        const struct fused_instruction *instruction = &launch->instructions[i];
        if (!instruction->uniform && instruction->kind != INSTRUCTION_CAST)
            sizing->work_bytes = fmax(sizing->work_bytes,
                                      (double)elements * (double)dtypes[instruction->dtype].size);
    }
    sizing->work_bytes = fmax(sizing->work_bytes, (double)elements);
    sizing->carries_fit &= !launch->cells || elements / launch->cells <= MAX_UNCARRIED_ELEMENTS;
    const struct state *states = sizing->pass->program.states;
    size_t cpu_bytes = (size_t)launch->register_count * REGISTER_BYTES;
    for (int i = 0; i < launch->destination_count; i++) {
        int state = launch->destinations[i].state;
        if (state != NONE)
            place(&cpu_bytes, columns_bytes(&states[state].accumulator, elements));
    }
    return cpu_bytes;
}

// Fills one of the pass's layouts for chunks of `rows` rows.
static void arrange(struct sizing *sizing, struct chunk_layout *layout, int64_t rows) {
    const struct pass_program *program = layout->program;
    layout->chunk_rows = rows;
    layout->chunks = divide_up(program->rows, max_int64(rows, 1));
    windows_bound(program->windows, program->window_count, rows, sizing->counts);
    size_t end = 0, scratch = 0;
    place_buffers(sizing, layout, BUFFER_INPUT, &end);
    layout->states = place(&end, program->state_bytes);
    layout->results = end;
    place_buffers(sizing, layout, BUFFER_RESULT, &end);
    layout->temporaries = end;
    place_buffers(sizing, layout, BUFFER_TEMPORARY, &end);
    sizing->work_bytes = 0;
    sizing->carries_fit = true;
    sizing->over_grid = NULL;
    layout->cpu_bytes = 0;
    for (int i = 0; i < program->launch_count; i++) {
        const struct launch *launch = &program->launches[i];
        size_t *most = launch->routine ? &scratch : &layout->cpu_bytes;
        size_t bytes =
            launch->routine ? measure_routine(sizing, launch) : measure_fused(sizing, launch);
        *most = bytes > *most ? bytes : *most;
    }
    layout->scratch = place(&end, scratch);
    layout->end = end;
    sizing->work_bytes = fmax(sizing->work_bytes, (double)(end - program->state_bytes));
}

// CUDA hands out large blocks in pages of 2 MiB.
double plan_in_device_pages(size_t bytes) {
    return (double)bytes < MIB ? (double)bytes : ceil((double)bytes / (2 * MIB)) * 2 * MIB;
}

static double bytes_on_cpu(const struct chunk_layout *layout) {
    return (double)layout->end + (double)layout->cpu_bytes;
}

static void count_memory(struct sizing *sizing) {
    struct pass *pass = sizing->pass;
    const struct chunk_layout *layout = &pass->layout;
    const struct concurrency *at_once = &pass->concurrency;
    double handed_back = (double)(layout->temporaries - layout->states);
    double states = (double)pass->program.state_bytes;
    double per_check =
        handed_back + states + at_once->checking_threads * bytes_on_cpu(&pass->check_layout);
    pass->host_bytes = pass->stored_bytes + states +
                       at_once->gpus * at_once->streams * (double)layout->temporaries +
                       at_once->cpu_workers * bytes_on_cpu(layout) + at_once->checks * per_check;
    double per_worker = plan_in_device_pages(layout->resident_bytes) +
                        at_once->streams * plan_in_device_pages(layout->end);
    pass->device_bytes = at_once->gpus ? sizing->limits->workers_per_gpu * per_worker : 0;
    if (sizing->limits->gpus_use_host_memory)
        pass->host_bytes += at_once->gpus * per_worker;
}

static bool start_layout(const struct sizing *sizing, struct chunk_layout *layout,
                         struct arena *arena) {
    layout->program = &sizing->pass->program;
    layout->offsets = arena_allocate(arena, (size_t)layout->program->buffer_count, sizeof(size_t));
    if (layout->offsets)
        place_buffers(sizing, layout, BUFFER_RESIDENT, &layout->resident_bytes);
    return layout->offsets != NULL;
}

bool layout_start(struct sizing *sizing, struct arena *arena) {
    struct pass *pass = sizing->pass;
    struct pass_program *program = &pass->program;
    for (int i = 0; i < program->state_count; i++)
        program->states[i].offset =
            place(&program->state_bytes, accumulator_bytes(&program->states[i].accumulator));
    sizing->counts = arena_allocate(arena, (size_t)program->window_count, sizeof(int64_t));
    return sizing->counts && start_layout(sizing, &pass->layout, arena) &&
           start_layout(sizing, &pass->check_layout, arena);
}

bool plan_lay_out_pass(const struct pass *pass, int64_t rows, struct arena *arena,
                       struct chunk_layout *layout) {
    struct pass copy = *pass;
    struct sizing sizing = {.pass = &copy, .limits = &(struct plan_limits){0}};
    sizing.counts = arena_allocate(arena, (size_t)pass->program.window_count, sizeof(int64_t));
    *layout = (struct chunk_layout){0};
    if (!sizing.counts || !start_layout(&sizing, layout, arena))
        return false;
    layout->program = &pass->program;
    arrange(&sizing, layout, rows);
    return true;
}

void layout_try(struct sizing *sizing, int64_t rows) {
    struct pass *pass = sizing->pass;
    int64_t threads = max_int64(pass->concurrency.checking_threads, 1);
    int64_t part_rows = max_int64(divide_up(rows, threads), sizing->least_part_rows);
    arrange(sizing, &pass->check_layout, min_int64(rows, part_rows));
    arrange(sizing, &pass->layout, rows);
    count_memory(sizing);
}

void layout_settle(struct sizing *sizing, int64_t rows) {
    struct pass *pass = sizing->pass;
    const struct pass_program *program = &pass->program;
    layout_try(sizing, rows);
    pass->result_bytes = (double)pass->layout.chunks * (double)program->state_bytes;
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (buffer->role == BUFFER_RESULT)
            pass->result_bytes += (double)node_bytes(buffer->node);
        if (buffer->role != BUFFER_INPUT)
            continue;
        double bytes = (double)sizing->counts[buffer->window] *
                       (double)dtypes[buffer->node->dtype].size * (double)program->rows /
                       (double)rows;
        pass->read_bytes += bytes;
        pass->store_read_bytes += buffer->from_store ? bytes : 0;
    }
}

double layout_allowance(int64_t budget) {
    return (double)budget - fmin((double)budget / 4, RESERVED_BYTES);
}

double layout_budget_for(double bytes) {
    return bytes + fmin(bytes / 3, RESERVED_BYTES);
}

bool layout_fits_budgets(const struct sizing *sizing) {
    return sizing->carries_fit && !sizing->over_grid &&
           sizing->pass->host_bytes <= layout_allowance(sizing->limits->host_memory) &&
           sizing->pass->device_bytes <= layout_allowance(sizing->limits->device_memory);
}
