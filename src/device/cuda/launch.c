#include "device/cuda/launch.h"

#include "device/cuda/buffer.h"
#include "device/cuda/codegen.h"
#include "device/cuda/kernel_usage.h"

// A thread of a column ends with several atomics on that column's state, so it should have had
// enough elements to make those a small share of its time.
#define ELEMENTS_PER_COLUMN_THREAD 128

// This must match the struct in kernels/fused.cuh. CUDA copies only as many words as the kernel
// declares.
struct fused_arguments {
    int64_t first, count, stride;
    uint64_t words[MAX_ARGUMENT_WORDS];
};

// Fails if the GPU cannot launch one of the routine's kernels. Only the driver knows that for a GPU
// that runs PTX.
static enum status prepare_routine(const struct loaded_launch *loaded, struct error *error) {
    const struct routine *routine = loaded->launch->routine;
    int ordinal = loaded->gpu->ordinal;
    struct routine_kernel kernels[MAX_ROUTINE_KERNELS];
    int count = routine->rows > 0 ? routine->type->list_kernels(routine, 1, kernels) : 0;
    for (int i = 0; i < count; i++) {
        CUfunction function = NULL;
        struct kernel_usage usage;
        TRY(DRIVER(ordinal, error, cuModuleGetFunction, &function, loaded->module,
                   kernels[i].name));
        TRY(kernel_usage_from_driver(function, ordinal, &usage, error));
        TRY(kernel_usage_check(usage, &kernels[i], loaded->gpu, loaded->launch->produces->place,
                               error));
        TRY(kernel_usage_reserve(usage, ordinal, error));
    }
    return STATUS_OK;
}

enum status launch_prepare(struct loaded_launch *loaded, struct error *error) {
    if (loaded->launch->routine)
        return prepare_routine(loaded, error);
    int ordinal = loaded->gpu->ordinal, blocks = 0;
    TRY(DRIVER(ordinal, error, cuModuleGetFunction, &loaded->function, loaded->module,
               FUSED_KERNEL));
    TRY(DRIVER(ordinal, error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
               loaded->function, FUSED_THREADS, 0));
    loaded->resident_blocks = max_int64(blocks, 1) * loaded->gpu->multiprocessors;
    struct kernel_usage usage;
    TRY(kernel_usage_from_driver(loaded->function, ordinal, &usage, error));
    return kernel_usage_reserve(usage, ordinal, error);
}

static void bind_instruction(const struct binding *binding,
                             const struct fused_instruction *instruction, int64_t first,
                             uint64_t words[2]) {
    if (instruction->kind == INSTRUCTION_CONSTANT) {
        words[0] = instruction->constant.value.words[0];
        words[1] = instruction->constant.value.words[1];
    } else if (instruction->kind == INSTRUCTION_GENERATE) {
        words[0] = instruction->generator.seed;
        words[1] = instruction->generator.largest;
    } else if (instruction->kind == INSTRUCTION_LOAD) {
        words[0] = (uintptr_t)binding_element_address(binding, instruction->buffer,
                                                      first + instruction->access.offset);
    } else {
        words[0] = (uintptr_t)binding_buffer_address(binding, instruction->buffer);
        words[1] = (uint64_t)binding_access_shift(binding, instruction);
    }
}

// Returns how many threads have work. With several cells the number is a multiple of the cells, so
// that each thread stays in its column.
static int64_t count_threads(const struct loaded_launch *loaded, int64_t elements) {
    int64_t resident = loaded->resident_blocks * FUSED_THREADS, cells = loaded->launch->cells;
    if (cells <= 1)
        return min_int64(divide_up(elements, codegen_lanes(loaded->launch)), resident);
    int64_t per_column = min_int64(resident / cells, elements / cells / ELEMENTS_PER_COLUMN_THREAD);
    return cells * max_int64(per_column, 1);
}

static enum status enqueue(const struct loaded_launch *loaded, CUfunction function, int64_t blocks,
                           int threads, void *arguments[], cudaStream_t stream,
                           struct error *error) {
    if (blocks > loaded->gpu->grid_limits[0])
        return fail_because(error, CAUSE_GPU_REFUSAL,
                            "device %d: a chunk is too large for one grid; lower --chunk-size",
                            device_number(loaded->gpu->ordinal));
    return DRIVER(loaded->gpu->ordinal, error, cuLaunchKernel, function, (unsigned)blocks, 1, 1,
                  (unsigned)threads, 1, 1, 0, stream, arguments, NULL);
}

static enum status enqueue_fused(const struct loaded_launch *loaded, const struct binding *binding,
                                 cudaStream_t stream, struct error *error) {
    const struct launch *launch = loaded->launch;
    struct span span = binding->spans[launch->window];
    int64_t threads = count_threads(loaded, span.count);
    struct fused_arguments arguments = {
        .first = span.first, .count = span.count, .stride = threads * codegen_lanes(launch)};
    for (int i = 0; i < launch->instruction_count; i++)
        if (launch->instructions[i].word != NONE)
            bind_instruction(binding, &launch->instructions[i], span.first,
                             &arguments.words[launch->instructions[i].word]);
    for (int i = 0; i < launch->destination_count; i++)
        arguments.words[launch->destinations[i].word] =
            (uintptr_t)binding_destination_address(binding, launch, &launch->destinations[i]);
    return enqueue(loaded, loaded->function, divide_up(threads, FUSED_THREADS), FUSED_THREADS,
                   (void *[]){&arguments}, stream, error);
}

static enum status enqueue_routine(const struct loaded_launch *loaded,
                                   const struct binding *binding, cudaStream_t stream,
                                   struct error *error) {
    const struct routine *routine = loaded->launch->routine;
    const struct routine_type *type = routine->type;
    int ordinal = loaded->gpu->ordinal;
    struct routine_call call = binding_routine_call(binding, loaded->launch);
    if (type->needs_zeroed_output) {
        struct gpu_buffer output = {.ordinal = ordinal,
                                    .start = call.output,
                                    .bytes = routine_output_bytes(routine, call.rows)};
        TRY(gpu_buffer_zero(output, stream, error));
    }
    struct routine_kernel kernels[MAX_ROUTINE_KERNELS];
    int count = type->list_kernels(routine, call.rows, kernels);
    for (int i = 0; i < count; i++) {
        CUfunction function = NULL;
        TRY(DRIVER(ordinal, error, cuModuleGetFunction, &function, loaded->module,
                   kernels[i].name));
        memcpy(call.stage, kernels[i].stage, sizeof call.stage);
        // The one argument is the call, unless the routine binds arguments of its own.
        void *addresses[MAX_ROUTINE_ARGUMENTS] = {&call};
        union routine_argument own[MAX_ROUTINE_ARGUMENTS];
        int own_count = type->bind_arguments ? type->bind_arguments(routine, &call, i, own) : 0;
        for (int j = 0; j < own_count; j++)
            addresses[j] = &own[j];
        TRY(enqueue(loaded, function, kernels[i].blocks, kernels[i].threads, addresses, stream,
                    error));
    }
    return STATUS_OK;
}

enum status launch_enqueue(const struct loaded_launch *loaded, const struct binding *binding,
                           cudaStream_t stream, struct error *error) {
    if (binding->spans[loaded->launch->window].count == 0)
        return STATUS_OK;
    return loaded->launch->routine ? enqueue_routine(loaded, binding, stream, error)
                                   : enqueue_fused(loaded, binding, stream, error);
}
