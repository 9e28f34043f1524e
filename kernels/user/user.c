#include "kernels/user/user.h"

#include "kernels/user/compile_error.h"
#include "kernels/user/source.h"

// Settling mostly just reads. This many threads about fill an H100, and they stride over the rest.
#define SETTLE_THREADS 256
#define MOST_SETTLE_BLOCKS 1024

// A call's launches on a GPU, in order.
enum {
    USER_LAUNCH,
    SETTLE_LAUNCH,
};

static const struct user_function *function_of(const struct routine *routine) {
    return ((const struct user_call *)routine->data)->function;
}

// After a kernel its output is settled: every NaN gets the same bits, on which hardware disagrees,
// and every true bool becomes 1, on which other steps rely. These are the values to look at.
struct unsettled {
    long long count; // 0 for integers, which need no settling
    long long size;  // 1 for bools, 4 or 8 for floats and the parts of complex numbers
};

static struct unsettled find_unsettled(const struct routine *routine, int64_t rows) {
    size_t size = dtypes[dtype_real_part(routine->result)].size;
    size_t count =
        dtype_is_integer(routine->result) ? 0 : routine_output_bytes(routine, rows) / size;
    return (struct unsettled){(long long)count, (long long)size};
}

// On a GPU, gpubatch_settle in prelude.cuh does the same.
static void settle(void *output, struct unsettled values) {
    uint8_t *bools = output;
    float *floats = output;
    double *doubles = output;
    for (long long i = 0; values.size == 1 && i < values.count; i++)
        bools[i] = bools[i] != 0;
    for (long long i = 0; values.size == 4 && i < values.count; i++)
        if (isnan(floats[i]))
            floats[i] = from_bits_f32(0x7fc00000);
    for (long long i = 0; values.size == 8 && i < values.count; i++)
        if (isnan(doubles[i]))
            doubles[i] = from_bits_f64(0x7ff8000000000000);
}

// Fills the arguments that the user's kernel and its twin both take, and returns their number.
static int bind_user_arguments(const struct routine *routine, const struct routine_call *call,
                               union routine_argument arguments[MAX_ROUTINE_ARGUMENTS]) {
    const struct user_call *user = routine->data;
    int count = 0;
    for (int input = 0; count < user->function->argument_count; count++) {
        struct user_parameter parameter = user->function->parameters[count];
        arguments[count] = user->numbers[count];
        if (!parameter.array)
            continue;
        int64_t skipped = call->first_row * routine->inputs[input].step - call->input_first[input];
        arguments[count].pointer =
            (char *)call->inputs[input++] + (size_t)skipped * dtypes[parameter.dtype].size;
    }
    arguments[count++].pointer = call->output;
    arguments[count++].integer = call->rows;
    arguments[count++].integer = call->first_row;
    return count;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    union routine_argument arguments[MAX_ROUTINE_ARGUMENTS];
    bind_user_arguments(routine, call, arguments);
    function_of(routine)->twin(arguments);
    settle(call->output, find_unsettled(routine, call->rows));
}

static void write_source(const struct routine *routine, struct text *source) {
    user_write_source(function_of(routine), USER_CUDA, source);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    const struct user_kernel *kernel = function_of(routine)->kernel;
    // The planner also asks about far more rows than any grid has room for.
    int64_t threads =
        min_int64(rows, INT64_MAX / 2 / kernel->threads_per_row) * kernel->threads_per_row;
    kernels[USER_LAUNCH] = (struct routine_kernel){.name = kernel->name,
                                                   .blocks = divide_up(threads, kernel->block),
                                                   .threads = (int)kernel->block};
    int64_t unsettled = find_unsettled(routine, rows).count;
    if (unsettled == 0)
        return 1;
    kernels[SETTLE_LAUNCH] = (struct routine_kernel){
        .name = "gpubatch_settle",
        .blocks = min_int64(divide_up(unsettled, SETTLE_THREADS), MOST_SETTLE_BLOCKS),
        .threads = SETTLE_THREADS};
    return 2;
}

static int bind_arguments(const struct routine *routine, const struct routine_call *call,
                          int kernel, union routine_argument arguments[MAX_ROUTINE_ARGUMENTS]) {
    if (kernel == USER_LAUNCH)
        return bind_user_arguments(routine, call, arguments);
    struct unsettled values = find_unsettled(routine, call->rows);
    arguments[0].pointer = call->output;
    arguments[1].integer = values.count;
    arguments[2].integer = values.size;
    return 3;
}

static void name_unsafe_code(const struct routine *routine, struct text *name) {
    const struct user_kernel *kernel = function_of(routine)->kernel;
    text_format(name, "the twin of the kernel '%s' (%s)", kernel->name,
                kernel->sources[USER_CPU].files[0].path);
}

static struct routine_tolerance tolerance(const struct routine *routine) {
    const struct user_kernel *kernel = function_of(routine)->kernel;
    return (struct routine_tolerance){.kernel = kernel->name,
                                      .inexact = kernel->inexact,
                                      .rtol = kernel->rtol,
                                      .atol = kernel->atol};
}

static enum status report_rejection(const struct routine *routine, const char *log,
                                    routine_trial_compiler *compiler, const void *context,
                                    struct error *error) {
    const struct user_function *function = function_of(routine);
    struct text own_log = {0};
    if (compiler(context, function->kernel->sources[USER_CUDA].text, &own_log))
        user_report_text_error(function, USER_CUDA, text_string(&own_log), error);
    else
        user_report_call_error(function, USER_CUDA, log, error);
    text_free(&own_log);
    return error->status;
}

const struct routine_type user_routine = {
    .name = "user's kernel",
    .run = run,
    .write_source = write_source,
    .list_kernels = list_kernels,
    .needs_zeroed_output = true,
    .bind_arguments = bind_arguments,
    .name_unsafe_code = name_unsafe_code,
    .tolerance = tolerance,
    .report_rejection = report_rejection,
};
