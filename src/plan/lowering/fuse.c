#include "plan/lowering/fuse.h"

#include "plan/placement.h"
#include "plan/views.h"

int fusion_find_window(struct planner *planner, struct pass_program *program,
                       struct window window) {
    if (planner->failed)
        return 0;
    window = window_simplify(program->windows, window, program->rows);
    for (int i = 0; i < program->window_count; i++)
        if (window_equal(&program->windows[i], &window))
            return i;
    struct window *added =
        planner_append(planner, &program->windows, &program->window_count, sizeof window);
    if (!added)
        return 0;
    *added = window;
    return program->window_count - 1;
}

// Widens a buffer to hold `wanted` too, so that x[1:] and x[:-1] share one. Otherwise each step of
// a stencil would compute the one before it several times. Returns NONE if no buffer is close
// enough.
static int widen_buffer(struct planner *planner, struct pass_program *program,
                        const struct buffer *wanted) {
    if (planner->failed || wanted->role == BUFFER_RESIDENT)
        return NONE;
    for (int i = 0; i < program->buffer_count; i++) {
        struct buffer *buffer = &program->buffers[i];
        if (buffer->node != wanted->node || buffer->role != wanted->role)
            continue;
        struct window both = program->windows[buffer->window];
        if (window_absorb(&both, &program->windows[wanted->window])) {
            buffer->window = fusion_find_window(planner, program, both);
            return i;
        }
    }
    return NONE;
}

int fusion_find_buffer(struct planner *planner, struct pass_program *program,
                       const struct node *node, int window) {
    node = node_without_reshapes(node);
    struct buffer wanted = {.node = node, .role = BUFFER_TEMPORARY, .window = window};
    const struct node *origin = node;
    if (placement_is_gathered(planner, node)) {
        origin = node_without_reshapes(node->inputs[0]);
        wanted.indices = node->kind == NODE_ROUTINE ? node_without_reshapes(node->inputs[1]) : NULL;
    }
    wanted.from_store = planner->notes[origin->id].done;
    if (wanted.from_store || origin->kind == NODE_SOURCE) {
        bool resident = placement_is_resident(planner, node);
        wanted.origin = origin;
        wanted.role = resident ? BUFFER_RESIDENT : BUFFER_INPUT;
        wanted.window = resident ? NONE : window;
    } else if (node->kind == NODE_ROUTINE) {
        int64_t row = max_int64(node->routine->row_elements, 1);
        struct window whole_rows = {window, row, row, 0, row, shape_elements(&node->shape)};
        wanted.window = fusion_find_window(planner, program, whole_rows);
    }
    // Other results are written by the pass's last launches, too late to be read.
    for (int i = 0; i < program->buffer_count; i++)
        if (program->buffers[i].node == node && program->buffers[i].window == wanted.window &&
            (program->buffers[i].role == wanted.role ||
             (node->kind == NODE_ROUTINE && wanted.role == BUFFER_TEMPORARY)))
            return i;
    int widened = widen_buffer(planner, program, &wanted);
    if (widened != NONE)
        return widened;
    struct buffer *added =
        planner_append(planner, &program->buffers, &program->buffer_count, sizeof wanted);
    if (!added)
        return 0;
    *added = wanted;
    return program->buffer_count - 1;
}

static int take_words(struct fusion *fusion, int count) {
    fusion->launch.word_count += count;
    return count ? fusion->launch.word_count - count : NONE;
}

static int emit(struct fusion *fusion, struct fused_instruction instruction, int words) {
    struct launch *launch = &fusion->launch;
    struct fused_instruction *added = planner_append(
        fusion->planner, &launch->instructions, &launch->instruction_count, sizeof instruction);
    if (!added)
        return 0;
    instruction.word = take_words(fusion, words);
    instruction.uniform |= instruction.operand_count > 0;
    for (int i = 0; i < instruction.operand_count; i++)
        instruction.uniform &= launch->instructions[instruction.operands[i]].uniform;
    *added = instruction;
    return launch->instruction_count - 1;
}

static bool holds_nan(enum dtype dtype) {
    return dtypes[dtype_real_part(dtype)].kind == KIND_FLOAT && dtypes[dtype].size > 2;
}

// Hardware disagrees on the bits of a computed NaN. No arithmetic can tell them apart, so they are
// settled only where a value is copied.
static int settle_nan(struct fusion *fusion, int value) {
    if (fusion->planner->failed || !fusion->launch.instructions[value].any_nan)
        return value;
    return emit(fusion,
                (struct fused_instruction){.kind = INSTRUCTION_SCALAR,
                                           .dtype = fusion->launch.instructions[value].dtype,
                                           .operand_count = 1,
                                           .operands = {value},
                                           .scalar = SCALAR_CANONICAL},
                0);
}

static int emit_cast(struct fusion *fusion, int value, enum dtype from, enum dtype to) {
    if (from == to)
        return value;
    bool from_float = dtypes[dtype_real_part(from)].kind == KIND_FLOAT;
    return emit(fusion,
                (struct fused_instruction){.kind = INSTRUCTION_CAST,
                                           .dtype = to,
                                           .operand_count = 1,
                                           .operands = {value},
                                           .any_nan = from_float && holds_nan(to)},
                0);
}

static int emit_load(struct fusion *fusion, const struct node *node, int window,
                     struct access access, const struct node *view) {
    bool consecutive = access.rank == 1 && access.strides[0] == 1;
    struct fused_instruction load = {
        .kind = consecutive ? INSTRUCTION_LOAD : INSTRUCTION_GATHER,
        .dtype = node->dtype,
        .uniform = access.rank == 0,
        .buffer = fusion_find_buffer(fusion->planner, fusion->program, node, window),
        .view = view,
        .access = access};
    return emit(fusion, load, 2);
}

static int load_node(struct fusion *fusion, const struct node *node) {
    int64_t elements = shape_elements(&node->shape);
    struct access access = {.rank = elements > 1, .lengths = {elements}, .strides = {1}};
    return emit_load(fusion, node, fusion->launch.window, access, NULL);
}

static int load_view(struct fusion *fusion, const struct node *view) {
    if (placement_is_gathered(fusion->planner, view))
        return load_node(fusion, view);
    int window = NONE;
    if (!placement_is_resident(fusion->planner, view->inputs[0]))
        window = fusion_find_window(fusion->planner, fusion->program,
                                    view_window(view, fusion->launch.window));
    return emit_load(fusion, view->inputs[0], window, view_access(view), view);
}

static int value_of(struct fusion *fusion, const struct node *node);

static int compute_scalar(struct fusion *fusion, const struct node *node) {
    enum scalar_op op = node->scalar;
    bool copies = op == SCALAR_WHERE || op == SCALAR_REAL || op == SCALAR_IMAG ||
                  op == SCALAR_COMPLEX || op == SCALAR_BYTESWAP;
    struct fused_instruction instruction = {.kind = INSTRUCTION_SCALAR,
                                            .dtype = node->dtype,
                                            .operand_count = node->input_count,
                                            .any_nan = !copies && holds_nan(node->dtype),
                                            .scalar = op};
    for (int i = 0; i < node->input_count; i++) {
        int operand = value_of(fusion, node->inputs[i]);
        instruction.operands[i] = copies ? settle_nan(fusion, operand) : operand;
    }
    return emit(fusion, instruction, 0);
}

static int compute(struct fusion *fusion, const struct node *node) {
    struct fused_instruction leaf = {.dtype = node->dtype};
    switch (node->kind) {
    case NODE_CONSTANT:
        leaf.kind = INSTRUCTION_CONSTANT;
        leaf.uniform = true;
        leaf.constant = node->constant;
        return emit(fusion, leaf, node->constant.from_param ? 2 : 0);
    case NODE_GENERATOR:
        leaf.kind = INSTRUCTION_GENERATE;
        leaf.generator = node->generator;
        return emit(fusion, leaf, 2);
    case NODE_SCALAR:
        return compute_scalar(fusion, node);
    case NODE_CAST:
        return emit_cast(fusion, value_of(fusion, node->inputs[0]), node->inputs[0]->dtype,
                         node->dtype);
    default:
        if (placement_node_fuses(node))
            return value_of(fusion, node->inputs[0]);
        return node->kind == NODE_VIEW ? load_view(fusion, node) : load_node(fusion, node);
    }
}

static int remember(struct fusion *fusion, const struct node *node, bool loaded) {
    struct node_notes *notes = &fusion->planner->notes[node->id];
    if (notes->visit != fusion->planner->visit) {
        notes->value = loaded ? load_node(fusion, node) : compute(fusion, node);
        notes->visit = fusion->planner->visit;
    }
    return notes->value;
}

static int value_of(struct fusion *fusion, const struct node *node) {
    const struct node_notes *notes = &fusion->planner->notes[node->id];
    return remember(fusion, node, node->kind != NODE_CONSTANT && (notes->done || notes->cut));
}

void fusion_begin(struct fusion *fusion, int window, int64_t cells) {
    fusion->launch = (struct launch){.window = window, .cells = cells};
    fusion->planner->visit++;
}

bool fusion_has_room(const struct fusion *fusion) {
    // Three operands of the largest size, with a leaf of two words for every node.
    return fusion->launch.word_count + 2 * 3 * MAX_FUSED_NODES + 1 <= MAX_ARGUMENT_WORDS &&
           fusion->launch.instruction_count <= 4 * MAX_FUSED_NODES &&
           fusion->launch.destination_count < MAX_DESTINATIONS;
}

static void add_destination(struct fusion *fusion, int value, int buffer, int state) {
    struct launch *launch = &fusion->launch;
    struct destination *added = planner_append(fusion->planner, &launch->destinations,
                                               &launch->destination_count, sizeof *added);
    if (added)
        *added = (struct destination){value, buffer, state, take_words(fusion, 1)};
}

void fusion_store(struct fusion *fusion, const struct node *node, int buffer) {
    add_destination(fusion, settle_nan(fusion, remember(fusion, node, false)), buffer, NONE);
}

void fusion_accumulate(struct fusion *fusion, int state) {
    const struct node *operand = fusion->program->states[state].operand;
    int value = value_of(fusion, operand);
    add_destination(fusion, emit_cast(fusion, value, operand->dtype, wide_dtype_of(operand->dtype)),
                    NONE, state);
}
