#include "device/cpu/interpreter.h"

#include "kernels/loops.h"
#include "kernels/reduce/columns.h"
#include "plan/lowering/registers.h"

struct interpreter {
    const struct binding *binding;
    const struct launch *launch;
    char *registers;
    struct span block;
};

// Copies strided elements. Callers pass a constant `size`, which makes each memcpy one move.
PORTABLE void copy_elements(char *to, const char *from, int64_t stride, int64_t count,
                            size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, from + i * stride * (int64_t)size, size);
}

static void copy_strided(char *to, const char *from, int64_t stride, int64_t count, size_t size) {
    if (stride == 1)
        memcpy(to, from, (size_t)count * size);
    else if (size == 4)
        copy_elements(to, from, stride, count, 4);
    else if (size == 8)
        copy_elements(to, from, stride, count, 8);
    else if (size == 2)
        copy_elements(to, from, stride, count, 2);
    else if (size == 1)
        copy_elements(to, from, stride, count, 1);
    else
        copy_elements(to, from, stride, count, 16);
}

// Gathers the block's elements of a strided access. It copies runs along the last axis, and steps
// through the other axes like an odometer.
static void gather(const struct interpreter *interpreter,
                   const struct fused_instruction *instruction, char *to) {
    const struct access *access = &instruction->access;
    const char *from = binding_buffer_address(interpreter->binding, instruction->buffer);
    size_t size = dtypes[instruction->dtype].size;
    int64_t at = binding_access_shift(interpreter->binding, instruction),
            left = interpreter->block.count;
    if (access->rank == 0) {
        copy_strided(to, from + (size_t)at * size, 0, left, size);
        return;
    }
    int last = access->rank - 1;
    int64_t position[MAX_DIMENSIONS] = {0}, rest = interpreter->block.first;
    for (int axis = last; axis >= 0; axis--) {
        position[axis] = rest % access->lengths[axis];
        rest /= access->lengths[axis];
        at += position[axis] * access->strides[axis];
    }
    while (left > 0) {
        int64_t run = min_int64(left, access->lengths[last] - position[last]);
        copy_strided(to, from + (size_t)at * size, access->strides[last], run, size);
        to += (size_t)run * size;
        left -= run;
        position[last] += run;
        at += run * access->strides[last];
        for (int axis = last; axis > 0 && position[axis] == access->lengths[axis]; axis--) {
            at += access->strides[axis - 1] - position[axis] * access->strides[axis];
            position[axis] = 0;
            position[axis - 1]++;
        }
    }
}

// Returns an instruction's values for the block. A load has no register: its elements are used
// where they lie.
static char *values_of(const struct interpreter *interpreter, int index) {
    const struct fused_instruction *instruction = &interpreter->launch->instructions[index];
    if (instruction->kind == INSTRUCTION_LOAD)
        return binding_element_address(interpreter->binding, instruction->buffer,
                                       interpreter->block.first + instruction->access.offset);
    return interpreter->registers + (size_t)instruction->cpu_register * REGISTER_BYTES;
}

static void execute(const struct interpreter *interpreter, int index) {
    const struct fused_instruction *instruction = &interpreter->launch->instructions[index];
    const void *operands[3] = {NULL};
    enum dtype operand = instruction->dtype;
    for (int i = 0; i < instruction->operand_count; i++) {
        operands[i] = values_of(interpreter, instruction->operands[i]);
        operand = interpreter->launch->instructions[instruction->operands[i]].dtype;
    }
    char *result = values_of(interpreter, index);
    struct span block = interpreter->block;
    switch (instruction->kind) {
    case INSTRUCTION_CONSTANT:
        copy_strided(result, (const char *)&instruction->constant.value, 0, block.count,
                     dtypes[operand].size);
        break;
    case INSTRUCTION_GATHER:
        gather(interpreter, instruction, result);
        break;
    case INSTRUCTION_GENERATE:
        loop_generate(&instruction->generator, operand, result, block.first, (size_t)block.count);
        break;
    case INSTRUCTION_SCALAR:
        loop_scalar(instruction->scalar, operand, result, operands, (size_t)block.count);
        break;
    case INSTRUCTION_CAST:
        loop_cast(operand, instruction->dtype, result, operands[0], (size_t)block.count);
        break;
    case INSTRUCTION_LOAD:
        break;
    }
}

// Stores the block's values for one destination, or adds them to its state.
static void deliver(const struct interpreter *interpreter, int index, struct columns *columns) {
    const struct destination *destination = &interpreter->launch->destinations[index];
    const char *values = values_of(interpreter, destination->value);
    struct span block = interpreter->block;
    if (destination->state != NONE) {
        columns_add(columns, values, block.count);
        return;
    }
    size_t size = dtypes[interpreter->launch->instructions[destination->value].dtype].size;
    memcpy(binding_element_address(interpreter->binding, destination->buffer, block.first), values,
           (size_t)block.count * size);
}

static void begin_states(const struct interpreter *interpreter, struct span span,
                         struct columns columns[]) {
    const struct launch *launch = interpreter->launch;
    char *partials = interpreter->registers + (size_t)launch->register_count * REGISTER_BYTES;
    for (int i = 0; i < launch->destination_count; i++) {
        const struct destination *destination = &launch->destinations[i];
        if (destination->state == NONE)
            continue;
        const struct accumulator *accumulator =
            &interpreter->binding->layout->program->states[destination->state].accumulator;
        void *states = binding_destination_address(interpreter->binding, launch, destination);
        columns_begin(&columns[i], accumulator, states, partials, span.first / launch->cells,
                      span.count);
        partials += columns_bytes(accumulator, span.count);
    }
}

void interpreter_run(const struct binding *binding, const struct launch *launch, char *workspace,
                     const atomic_bool *abandon) {
    struct interpreter interpreter = {.binding = binding, .launch = launch};
    interpreter.registers = workspace;
    struct span span = binding->spans[launch->window];
    struct columns columns[MAX_DESTINATIONS];
    begin_states(&interpreter, span, columns);
    for (int64_t done = 0; done < span.count; done += BLOCK_ELEMENTS) {
        if (atomic_load_explicit(abandon, memory_order_relaxed))
            return;
        interpreter.block =
            (struct span){span.first + done, min_int64(span.count - done, BLOCK_ELEMENTS)};
        for (int i = 0; i < launch->instruction_count; i++)
            if (done == 0 || !launch->instructions[i].uniform)
                execute(&interpreter, i);
        for (int i = 0; i < launch->destination_count; i++)
            deliver(&interpreter, i, &columns[i]);
    }
    for (int i = 0; i < launch->destination_count; i++)
        if (launch->destinations[i].state != NONE)
            columns_end(&columns[i]);
}
