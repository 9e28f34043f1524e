#include "job/language/user_kernels.h"

#include <string.h>

#include "base/array.h"

const struct user_kernel *user_kernel_find(const struct user_kernels *kernels, const char *name) {
    size_t position = 0;
    bool found = kernels && hash_table_get(&kernels->kernel_index, name, strlen(name), &position);
    return found ? &kernels->kernels[position] : NULL;
}

void user_kernels_offer(const struct user_kernels *kernels, struct suggestion *suggestion) {
    for (size_t i = 0; kernels && i < kernels->kernel_count; i++)
        suggestion_offer(suggestion, kernels->kernels[i].name);
}

// A draft is a call whose arguments are still being read.
struct draft {
    struct user_function function;
    struct user_call call;
    struct routine routine;
    const struct node *inputs[MAX_ROUTINE_INPUTS];
    int input_count;
};

static enum status add_array(struct builder *builder, struct draft *draft, int position,
                             struct value value) {
    const struct user_kernel *kernel = draft->function.kernel;
    const struct node *node = value_to_node(builder, value);
    TRY(builder->error->status);
    if (draft->input_count == MAX_ROUTINE_INPUTS)
        return fail_at(builder->error, builder->place, "%s: a kernel takes at most %d arrays",
                       kernel->name, MAX_ROUTINE_INPUTS);
    if (draft->input_count == 0 && node->shape.rank == 0)
        return fail_at(builder->error, builder->place,
                       "%s: the first array gives the number of rows, so it cannot have shape ()",
                       kernel->name);
    if (draft->input_count == 0)
        draft->routine.rows = node->shape.lengths[0];
    bool whole = kernel->whole[position] || node->shape.rank == 0 ||
                 node->shape.lengths[0] != draft->routine.rows;
    int64_t row = whole ? 0 : shape_row_elements(&node->shape);
    draft->routine.inputs[draft->input_count] =
        (struct routine_input){.whole = whole, .step = row, .high = row};
    draft->inputs[draft->input_count++] = node;
    draft->function.parameters[position] = (struct user_parameter){true, node->dtype};
    return STATUS_OK;
}

static enum status add_argument(struct builder *builder, struct draft *draft, int position,
                                const struct argument *argument) {
    const char *name = draft->function.kernel->name;
    struct value value = argument->value;
    builder->place = argument->place;
    if (argument->name)
        return fail_at(builder->error, argument->place,
                       "%s: a kernel takes its arguments by position; leave out '%s='", name,
                       argument->name);
    if (value.kind == VALUE_ARRAY || value.kind == VALUE_TUPLE)
        return add_array(builder, draft, position, value);
    if (!value_is_weak(value) || value.kind == VALUE_COMPLEX)
        return fail_at(builder->error, argument->place,
                       "%s: a kernel takes arrays and real numbers, not %s", name,
                       value_describe(value).text);
    enum dtype dtype = value.kind == VALUE_FLOAT ? DTYPE_FLOAT64 : DTYPE_INT64;
    union element element = {0};
    value_to_element(builder, value, dtype, &element);
    draft->function.parameters[position] = (struct user_parameter){false, dtype};
    draft->call.numbers[position].integer = element.i64;
    return builder->error->status;
}

static enum status read_arguments(struct builder *builder, struct draft *draft,
                                  const struct argument *arguments, size_t count) {
    const struct user_kernel *kernel = draft->function.kernel;
    struct place place = builder->place;
    if (count > MAX_USER_ARGUMENTS)
        return fail_at(builder->error, place, "%s: a kernel takes at most %d arguments",
                       kernel->name, MAX_USER_ARGUMENTS);
    draft->function.argument_count = (int)count;
    for (int i = 0; i < (int)count; i++)
        TRY(add_argument(builder, draft, i, &arguments[i]));
    builder->place = place;
    if (draft->input_count == 0)
        return fail_at(builder->error, place,
                       "%s: a kernel needs an array, whose length gives the number of rows; "
                       "arange(n) will do",
                       kernel->name);
    for (int i = 0; i < MAX_USER_ARGUMENTS; i++)
        if (kernel->whole[i] && !draft->function.parameters[i].array)
            return fail_at(builder->error, place,
                           "%s: 'whole' names argument %d, counting from 1, and this call has no "
                           "array there",
                           kernel->name, i + 1);
    return STATUS_OK;
}

// Finds the position of `key` in the index. A new key is added with the position `count`.
static enum status find_or_add(struct builder *builder, struct hash_table *index,
                               const struct text *key, size_t count, size_t *position) {
    if (key->failed)
        return fail_memory(builder->error);
    if (hash_table_get(index, key->data, key->length, position))
        return STATUS_OK;
    *position = count;
    const char *copy = arena_copy_text(builder->arena, key->data, key->length);
    return copy && hash_table_put(index, builder->arena, copy, count) ? STATUS_OK
                                                                      : fail_memory(builder->error);
}

static enum status share_function(struct builder *builder, struct user_kernels *kernels,
                                  struct draft *draft, struct text *key) {
    const struct user_function *function = &draft->function;
    text_format(key, "%s", function->kernel->name);
    for (int i = 0; i < function->argument_count; i++)
        text_format(key, " %s%s", dtypes[function->parameters[i].dtype].name,
                    function->parameters[i].array ? "*" : "");
    size_t position = 0, count = kernels->function_count;
    TRY(find_or_add(builder, &kernels->function_index, key, count, &position));
    if (position == count) {
        struct user_function *copy = arena_allocate(builder->arena, 1, sizeof *copy);
        if (!copy || !ARRAY_GROW(builder->arena, kernels->functions, count))
            return fail_memory(builder->error);
        *copy = *function;
        kernels->functions[kernels->function_count++] = copy;
    }
    draft->call.function = kernels->functions[position];
    return STATUS_OK;
}

// Finds or adds the call. `key` comes in as its function's key, and gets the numbers appended.
static enum status share_call(struct builder *builder, struct user_kernels *kernels,
                              struct draft *draft, struct text *key) {
    for (int i = 0; i < draft->function.argument_count; i++)
        text_format(key, " %lld", draft->call.numbers[i].integer);
    size_t position = 0, count = kernels->call_count;
    TRY(find_or_add(builder, &kernels->call_index, key, count, &position));
    if (position == count) {
        struct user_call *copy = arena_allocate(builder->arena, 1, sizeof *copy);
        if (!copy || !ARRAY_GROW(builder->arena, kernels->calls, count))
            return fail_memory(builder->error);
        *copy = draft->call;
        kernels->calls[kernels->call_count++] = copy;
    }
    draft->routine.data = kernels->calls[position];
    return STATUS_OK;
}

struct value user_kernel_call(struct builder *builder, struct user_kernels *kernels,
                              const struct user_kernel *kernel, const struct argument *arguments,
                              size_t count) {
    struct draft draft = {
        .function = {.kernel = kernel, .place = builder->place},
        .routine = {.type = &user_routine,
                    .result = kernel->result,
                    .row_elements = shape_elements(&kernel->row_shape)},
    };
    struct text key = {0};
    if (read_arguments(builder, &draft, arguments, count) == STATUS_OK &&
        share_function(builder, kernels, &draft, &key) == STATUS_OK)
        share_call(builder, kernels, &draft, &key);
    text_free(&key);
    if (builder_failed(builder))
        return value_from_node(NULL);
    struct shape shape = {.rank = kernel->row_shape.rank + 1, .lengths = {draft.routine.rows}};
    for (int axis = 1; axis < shape.rank; axis++)
        shape.lengths[axis] = kernel->row_shape.lengths[axis - 1];
    return value_from_node(
        graph_routine(builder, &draft.routine, &shape, draft.inputs, draft.input_count));
}
