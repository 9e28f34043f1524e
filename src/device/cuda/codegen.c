#include "device/cuda/codegen.h"

#include <inttypes.h>

// Four lanes make four copies of the code. Past this many instructions they cost more in compile
// time and registers than they save in memory accesses.
#define MAX_UNROLLED_INSTRUCTIONS 64

struct writer {
    const struct pass_program *program;
    const struct launch *launch;
    struct text *source;
    int lanes;
};

int codegen_lanes(const struct launch *launch) {
    int varying = 0;
    for (int i = 0; i < launch->instruction_count; i++)
        varying += !launch->instructions[i].uniform;
    // With several cells, a thread stays in one column.
    return launch->cells > 1 || varying > MAX_UNROLLED_INSTRUCTIONS ? 1 : 4;
}

static const char *type_of(const struct writer *writer, int value) {
    return dtypes[writer->launch->instructions[value].dtype].c_type;
}

// Returns whether the value is a function with a rare slow path. Such a function takes all lanes at
// once, and so splits the loop over them in two.
static bool is_split(const struct writer *writer, int value) {
    const struct fused_instruction *instructions = writer->launch->instructions;
    const struct fused_instruction *instruction = &instructions[value];
    return writer->lanes > 1 && instruction->kind == INSTRUCTION_SCALAR &&
           (instruction->scalar == SCALAR_EXP || instruction->scalar == SCALAR_SIN ||
            instruction->scalar == SCALAR_COS) &&
           dtypes[instruction->dtype].kind == KIND_FLOAT &&
           !instructions[instruction->operands[0]].uniform;
}

// Returns whether all lanes of the value are made at once, in the variable `in<value>`.
static bool comes_in_lanes(const struct writer *writer, int value) {
    enum instruction_kind kind = writer->launch->instructions[value].kind;
    return kind == INSTRUCTION_LOAD || kind == INSTRUCTION_GENERATE || is_split(writer, value);
}

// Returns whether the destination is a float sum that uses kernels/reduce/anchored.cuh.
static bool is_anchored(const struct writer *writer, const struct destination *destination) {
    if (writer->lanes == 1 || destination->state == NONE)
        return false;
    const struct accumulator *accumulator =
        &writer->program->states[destination->state].accumulator;
    return accumulator->kind == ACCUMULATE_SUM && wide_type_of(accumulator->operand) == WIDE_FLOAT;
}

// Returns whether all lanes go to the destination at once, from the variable `out<destination>`.
static bool leaves_in_lanes(const struct writer *writer, const struct destination *destination) {
    return destination->state == NONE || is_anchored(writer, destination);
}

static void write_includes(const struct writer *writer) {
    bool complex = false, random = false;
    for (int i = 0; i < writer->launch->instruction_count; i++) {
        complex |= dtypes[writer->launch->instructions[i].dtype].kind == KIND_COMPLEX;
        random |= writer->launch->instructions[i].kind == INSTRUCTION_GENERATE;
    }
    const char *headers[] = {"fused.cuh", complex ? "scalar_complex.h" : "scalar.h",
                             random ? "random.h" : NULL,
                             writer->launch->cells ? "reduce/anchored.cuh" : NULL};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i])
            text_format(writer->source, "#include \"kernels/%s\"\n", headers[i]);
}

static void write_gather(const struct writer *writer, const struct fused_instruction *instruction) {
    const struct access *access = &instruction->access;
    text_format(writer->source, "((const %s *)a.words[%d])[(int64_t)a.words[%d]",
                dtypes[instruction->dtype].c_type, instruction->word, instruction->word + 1);
    int64_t inner = 1;
    for (int axis = access->rank - 1; axis >= 0; inner *= access->lengths[axis--]) {
        if (access->strides[axis] == 0)
            continue;
        text_format(writer->source, " + (int64_t)(index / %" PRId64 "ul", inner);
        if (axis > 0)
            text_format(writer->source, " %% %" PRId64 "ul", access->lengths[axis]);
        text_format(writer->source, ") * %" PRId64 "l", access->strides[axis]);
    }
    text_format(writer->source, "]");
}

static void write_constant(const struct writer *writer,
                           const struct fused_instruction *instruction) {
    const uint64_t *words = instruction->constant.value.words;
    text_format(writer->source, "constant_from<%s>(", dtypes[instruction->dtype].c_type);
    if (instruction->constant.from_param)
        text_format(writer->source, "a.words[%d], a.words[%d])", instruction->word,
                    instruction->word + 1);
    else
        text_format(writer->source, "0x%" PRIx64 "ul, 0x%" PRIx64 "ul /* %s */)", words[0],
                    words[1],
                    dtype_format_element(instruction->dtype, instruction->constant.value).text);
}

static void write_value(const struct writer *writer, int value, const char *lead) {
    const struct fused_instruction *instruction = &writer->launch->instructions[value];
    struct text *source = writer->source;
    enum dtype operand = instruction->dtype;
    struct label operands = {""};
    for (int i = 0; i < instruction->operand_count; i++) {
        operands = label_format("%s%sv%d", operands.text, i ? ", " : "", instruction->operands[i]);
        operand = writer->launch->instructions[instruction->operands[i]].dtype;
    }
    text_format(source, "%sconst %s v%d = ", lead, type_of(writer, value), value);
    switch (instruction->kind) {
    case INSTRUCTION_CONSTANT:
        write_constant(writer, instruction);
        break;
    case INSTRUCTION_LOAD:
    case INSTRUCTION_GENERATE:
        text_format(source, "in%d.of[lane]", value);
        break;
    case INSTRUCTION_GATHER:
        write_gather(writer, instruction);
        break;
    case INSTRUCTION_SCALAR:
        if (is_split(writer, value))
            text_format(source, "in%d.of[lane]", value);
        else
            text_format(source, "%s_%s(%s)", scalar_op_name(instruction->scalar),
                        dtypes[operand].suffix, operands.text);
        break;
    case INSTRUCTION_CAST:
        text_format(source, "%s",
                    scalar_cast_call(operand, instruction->dtype, operands.text).text);
        break;
    }
    text_format(source, ";\n");
}

// Writes the line by which a load or a generator gives all lanes at once.
static void write_lanes_in(const struct writer *writer, int value) {
    const struct fused_instruction *instruction = &writer->launch->instructions[value];
    const char *type = type_of(writer, value);
    if (instruction->kind == INSTRUCTION_LOAD)
        text_format(writer->source,
                    "        const auto in%d = load_lanes<%s, LANES>((const %s *)a.words[%d] + at, "
                    "live);\n",
                    value, type, type, instruction->word);
    else if (instruction->kind == INSTRUCTION_GENERATE)
        text_format(writer->source,
                    "        const auto in%d = generate_lanes<%s, LANES, generate_%s_%s>("
                    "a.words[%d], a.words[%d], a.first + at);\n",
                    value, type, generator_name(instruction->generator.kind),
                    dtypes[instruction->dtype].suffix, instruction->word, instruction->word + 1);
}

static int state_words(const struct writer *writer, const struct destination *destination) {
    return accumulator_layout(&writer->program->states[destination->state].accumulator).words;
}

// Declares the partial results. A block gathers a single cell in shared memory first. With several
// cells, each thread adds to its own cell directly.
static void write_states_begin(const struct writer *writer) {
    const struct launch *launch = writer->launch;
    for (int i = 0; i < launch->destination_count; i++) {
        const struct destination *destination = &launch->destinations[i];
        if (destination->state == NONE)
            continue;
        int words = state_words(writer, destination);
        struct label type =
            accumulator_device_type(&writer->program->states[destination->state].accumulator);
        if (is_anchored(writer, destination))
            type = label_format("anchored<%s>", type.text);
        text_format(writer->source, "    %s partial%d = {};\n", type.text, i);
        if (launch->cells == 1)
            text_format(writer->source,
                        "    __shared__ uint64_t state%d[%d];\n    clear_state(state%d, %d);\n", i,
                        words, i, words);
        else
            text_format(writer->source,
                        "    uint64_t *state%d = (uint64_t *)a.words[%d] + start %% CELLS * %d;\n",
                        i, destination->word, words);
    }
    if (launch->cells == 1)
        text_format(writer->source, "    __syncthreads();\n");
}

static void write_states_end(const struct writer *writer) {
    const struct launch *launch = writer->launch;
    for (int i = 0; i < launch->destination_count; i++) {
        if (launch->destinations[i].state == NONE)
            continue;
        if (launch->cells == 1)
            text_format(writer->source, "    flush_block(partial%d, state%d);\n", i, i);
        else
            text_format(writer->source, "    partial%d.flush(state%d);\n", i, i);
    }
    if (launch->cells != 1)
        return;
    text_format(writer->source, "    __syncthreads();\n");
    for (int i = 0; i < launch->destination_count; i++)
        if (launch->destinations[i].state != NONE)
            text_format(writer->source,
                        "    merge_block(partial%d, (uint64_t *)a.words[%d], state%d, %d);\n", i,
                        launch->destinations[i].word, i,
                        state_words(writer, &launch->destinations[i]));
}

// Returns whether a loop over lanes that starts at instruction `first`, or a later loop, needs the
// value.
static bool is_needed_from(const struct launch *launch, int value, int first) {
    if (launch->instructions[value].uniform || first == launch->instruction_count)
        return false;
    for (int i = first; i < launch->instruction_count; i++)
        for (int j = 0; j < launch->instructions[i].operand_count; j++)
            if (launch->instructions[i].operands[j] == value)
                return true;
    for (int i = 0; i < launch->destination_count; i++)
        if (launch->destinations[i].value == value)
            return true;
    return false;
}

static void write_lane_out(const struct writer *writer, int number) {
    const struct destination *destination = &writer->launch->destinations[number];
    if (leaves_in_lanes(writer, destination))
        text_format(writer->source, "            out%d.of[lane] = v%d;\n", number,
                    destination->value);
    else
        text_format(writer->source,
                    "            if (lane < live)\n"
                    "                partial%d.add(state%d, v%d, (int64_t)(index / CELLS));\n",
                    number, number, destination->value);
}

// Writes a loop over lanes for the instructions from `first` up to, not including, `end`. Values
// pass to later loops in the variables `in<value>`.
static void write_lane_loop(const struct writer *writer, int first, int end) {
    const struct launch *launch = writer->launch;
    struct text *source = writer->source;
    for (int i = first; i < end; i++)
        if (!comes_in_lanes(writer, i) && is_needed_from(launch, i, end))
            text_format(source, "        lanes<%s, LANES> in%d;\n", type_of(writer, i), i);
    text_format(source, "        UNROLL\n"
                        "        for (int lane = 0; lane < LANES; lane++) {\n"
                        "            [[maybe_unused]] const uint64_t index =\n"
                        "                (uint64_t)(a.first + at + (lane < live ? lane : 0));\n");
    for (int i = 0; i < first; i++)
        if (is_needed_from(launch, i, first))
            text_format(source, "            [[maybe_unused]] const %s v%d = in%d.of[lane];\n",
                        type_of(writer, i), i, i);
    for (int i = first; i < end; i++) {
        bool is_passed_on = is_needed_from(launch, i, end);
        if (!launch->instructions[i].uniform)
            write_value(writer, i, is_passed_on ? "            [[maybe_unused]] " : "            ");
        if (is_passed_on && !comes_in_lanes(writer, i))
            text_format(source, "            in%d.of[lane] = v%d;\n", i, i);
    }
    for (int i = 0; end == launch->instruction_count && i < launch->destination_count; i++)
        write_lane_out(writer, i);
    text_format(source, "        }\n");
}

static void write_split(const struct writer *writer, int value) {
    const struct fused_instruction *instruction = &writer->launch->instructions[value];
    const char *name = scalar_op_name(instruction->scalar);
    const char *suffix = dtypes[instruction->dtype].suffix;
    text_format(writer->source,
                "        const auto in%d = split_lanes<%s, LANES, %s_%s, %s_common_%s, "
                "%s_is_rare_%s>(in%d);\n",
                value, type_of(writer, value), name, suffix, name, suffix, name, suffix,
                instruction->operands[0]);
}

static void write_lane_loops(const struct writer *writer) {
    int first = 0;
    for (int i = 0; i < writer->launch->instruction_count; i++) {
        if (!is_split(writer, i))
            continue;
        write_lane_loop(writer, first, i);
        write_split(writer, i);
        first = i;
    }
    write_lane_loop(writer, first, writer->launch->instruction_count);
}

static void write_element_loop(const struct writer *writer) {
    const struct launch *launch = writer->launch;
    text_format(writer->source,
                "    for (int64_t at = start; start < a.stride && at < a.count; at += a.stride) {\n"
                "        const int live = a.count - at < LANES ? (int)(a.count - at) : LANES;\n");
    for (int i = 0; i < launch->instruction_count; i++)
        write_lanes_in(writer, i);
    for (int i = 0; i < launch->destination_count; i++)
        if (leaves_in_lanes(writer, &launch->destinations[i]))
            text_format(writer->source, "        lanes<%s, LANES> out%d;\n",
                        type_of(writer, launch->destinations[i].value), i);
    write_lane_loops(writer);
    for (int i = 0; i < launch->destination_count; i++) {
        const struct destination *destination = &launch->destinations[i];
        if (destination->state == NONE)
            text_format(writer->source,
                        "        store_lanes((%s *)a.words[%d] + at, out%d, live);\n",
                        type_of(writer, destination->value), destination->word, i);
        else if (is_anchored(writer, destination))
            text_format(writer->source, "        partial%d.add_lanes(state%d, out%d, live);\n", i,
                        i, i);
    }
    text_format(writer->source, "    }\n");
}

void codegen_write_source(const struct pass_program *program, const struct launch *launch,
                          struct text *source) {
    struct writer writer = {program, launch, source, codegen_lanes(launch)};
    write_includes(&writer);
    text_format(source,
                "\n#define LANES %d\n#define CELLS %" PRId64 "l\n\n"
                "extern \"C\" __global__ void __launch_bounds__(%d) " FUSED_KERNEL
                "(const fused_arguments<%d> a) {\n"
                "    const int64_t start = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) * "
                "LANES;\n",
                writer.lanes, max_int64(launch->cells, 1), FUSED_THREADS, launch->word_count);
    for (int i = 0; i < launch->instruction_count; i++)
        if (launch->instructions[i].uniform)
            write_value(&writer, i, "    ");
    write_states_begin(&writer);
    write_element_loop(&writer);
    write_states_end(&writer);
    text_format(source, "}\n");
}
