#include "kernels/user/user.h"

#include "kernels/user/source.h"

static void write_source(const struct routine *routine, struct text *source) {
    user_write_source(user_call_of(routine)->function, USER_CUDA, source);
}

const struct routine_type user_routine = {.name = "user's kernel", .write_source = write_source};

const struct user_call *user_call_of(const struct routine *routine) {
    return routine && routine->type == &user_routine ? routine->data : NULL;
}

int user_bind(const struct routine *routine, const struct routine_call *call,
              union user_word words[MAX_USER_PARAMETERS]) {
    const struct user_call *user = user_call_of(routine);
    int count = 0;
    for (int input = 0; count < user->function->argument_count; count++) {
        struct user_parameter parameter = user->function->parameters[count];
        words[count] = user->numbers[count];
        if (!parameter.array)
            continue;
        int64_t skipped = call->first_row * routine->inputs[input].step - call->input_first[input];
        words[count].pointer =
            (char *)call->inputs[input++] + (size_t)skipped * dtypes[parameter.dtype].size;
    }
    words[count++].pointer = call->output;
    words[count++].integer = call->rows;
    words[count++].integer = call->first_row;
    return count;
}

size_t user_output_bytes(const struct routine *routine, int64_t rows) {
    return (size_t)(rows * routine->row_elements) * dtypes[routine->result].size;
}

struct user_parts user_output_parts(const struct routine *routine, int64_t rows) {
    size_t size = dtypes[dtype_real_part(routine->result)].size;
    size_t count = dtype_is_integer(routine->result) ? 0 : user_output_bytes(routine, rows) / size;
    return (struct user_parts){(long long)count, (long long)size};
}

void user_settle(void *output, struct user_parts parts) {
    uint8_t *bools = output;
    float *floats = output;
    double *doubles = output;
    for (long long i = 0; parts.size == 1 && i < parts.count; i++)
        bools[i] = bools[i] != 0;
    for (long long i = 0; parts.size == 4 && i < parts.count; i++)
        if (isnan(floats[i]))
            floats[i] = from_bits_f32(0x7fc00000);
    for (long long i = 0; parts.size == 8 && i < parts.count; i++)
        if (isnan(doubles[i]))
            doubles[i] = from_bits_f64(0x7ff8000000000000);
}
