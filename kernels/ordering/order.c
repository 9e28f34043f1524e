// This file has the routines of sort, argtopk and pick, and chooses their kernels by size.
#include "kernels/ordering/order_loops.h"
#include "kernels/ordering/ordering.h"

// A warp filters a block if its registers hold k elements and most elements will not get in.
#define MAX_FILTERED_K 256
#define MIN_FILTERED_LENGTH 129
#define MIN_FILTERED_PER_K 16
// Pieces are long enough for insertions to cost less than reading.
#define MIN_PIECE 2048
#define PIECE_PER_K 256

static size_t element_bytes(const struct routine *routine) {
    return dtypes[routine->operand].size;
}

static void define_word(const struct routine *routine, struct text *source) {
    text_format(source, "#define WORD uint%zu_t\n", 8 * element_bytes(routine));
}

static void set_key_rule(struct routine *routine) {
    enum dtype_kind kind = dtypes[routine->operand].kind;
    uint64_t sign = UINT64_C(1) << (8 * element_bytes(routine) - 1);
    routine->sizes[ORDER_SIGN] = kind == KIND_SIGNED || kind == KIND_FLOAT ? (int64_t)sign : 0;
    routine->sizes[ORDER_CEILING] = -1;
    if (kind != KIND_FLOAT)
        return;
    uint64_t infinity =
        routine->operand == DTYPE_FLOAT32 ? bits_of_f32(INFINITY) : bits_of_f64(INFINITY);
    uint64_t lowest = (sign - 1) ^ infinity;
    routine->sizes[ORDER_MAGNITUDE] = (int64_t)(sign - 1);
    routine->sizes[ORDER_LOWEST] = (int64_t)lowest;
    routine->sizes[ORDER_CEILING] = (int64_t)((sign | infinity) - lowest + 1);
}

static struct routine routine_over(const struct routine_type *type, struct top_blocks top,
                                   enum dtype operand, enum dtype result) {
    int64_t step = top.length / top.blocks;
    // Each longer block moves all later ones an element past their multiple of the step.
    int64_t drift = top.rows * (top.length % top.blocks);
    struct routine routine = {
        .type = type,
        .operand = operand,
        .result = result,
        .rows = top.rows * top.blocks,
        .row_elements = top.k,
        .inputs = {{.step = step, .high = step + drift}, {.step = top.k, .high = top.k}},
        .sizes = {[ORDER_LENGTH] = top.length,
                  [ORDER_BLOCKS] = top.blocks,
                  [ORDER_LONGEST] = divide_up(top.length, top.blocks),
                  [ORDER_KEPT] = top.k},
    };
    set_key_rule(&routine);
    return routine;
}

// Sort

static int list_sort_kernels(const struct routine *routine, int64_t rows,
                             struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t longest = routine->sizes[ORDER_LONGEST], tiles = divide_up(longest, SORT_TILE);
    int64_t team = divide_up(min_int64(longest, SORT_TILE), SORT_ITEMS);
    int passes = tiles == 1 ? 0 : 64 - leading_zeros((uint64_t)tiles - 1);
    kernels[0] = (struct routine_kernel){
        "sort_tiles", divide_up(rows, ORDER_THREADS / team) * tiles, ORDER_THREADS, {passes, team}};
    for (int pass = 0; pass < passes; pass++)
        kernels[1 + pass] =
            (struct routine_kernel){"merge_runs",
                                    rows * tiles,
                                    ORDER_THREADS,
                                    {passes - 1 - pass, (int64_t)SORT_TILE << pass}};
    return 1 + passes;
}

static size_t sort_scratch_bytes(const struct routine *routine, int64_t rows) {
    int64_t length = routine->sizes[ORDER_LENGTH];
    return (size_t)((length > SORT_TILE ? rows : 1) * length) * element_bytes(routine);
}

static void run_sort(const struct routine *routine, const struct routine_call *call) {
    SIMD_CHOOSE(sort_loop)(call, element_bytes(routine));
}

static void write_sort_source(const struct routine *routine, struct text *source) {
    define_word(routine, source);
    text_format(source, "#define ARGTOPK 0\n#include \"kernels/ordering/sort.cuh\"\n");
}

struct routine ordering_sort_routine(int64_t rows, int64_t length, enum dtype dtype) {
    static const struct routine_type type = {.name = "sort",
                                             .scratch_bytes = sort_scratch_bytes,
                                             .run = run_sort,
                                             .write_source = write_sort_source,
                                             .list_kernels = list_sort_kernels};
    return routine_over(&type, (struct top_blocks){rows, length, 1, length}, dtype, dtype);
}

// Argtopk

static bool is_filtered(const struct routine *routine) {
    int64_t k = routine->sizes[ORDER_KEPT], longest = routine->sizes[ORDER_LONGEST];
    return k <= MAX_FILTERED_K && longest >= max_int64(MIN_FILTERED_LENGTH, MIN_FILTERED_PER_K * k);
}

static int64_t piece_length(const struct routine *routine) {
    return max_int64(MIN_PIECE, PIECE_PER_K * routine->sizes[ORDER_KEPT]);
}

static int64_t count_pieces(const struct routine *routine) {
    return max_int64(routine->sizes[ORDER_LONGEST] / piece_length(routine), 1);
}

static int list_argtopk_kernels(const struct routine *routine, int64_t rows,
                                struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    if (!is_filtered(routine))
        return list_sort_kernels(routine, rows, kernels);
    int64_t pieces = count_pieces(routine), warps = ORDER_THREADS / WARP_SIZE;
    kernels[0] = (struct routine_kernel){"filter_pieces",
                                         divide_up(rows * pieces, warps),
                                         ORDER_THREADS,
                                         {pieces, piece_length(routine)}};
    kernels[1] = (struct routine_kernel){
        "filter_winners", divide_up(rows, warps), ORDER_THREADS, {pieces, 0}};
    return pieces > 1 ? 2 : 1;
}

static size_t argtopk_scratch_bytes(const struct routine *routine, int64_t rows) {
    int64_t longest = routine->sizes[ORDER_LONGEST], on_device = 0;
    int64_t item_bytes = element_bytes(routine) == 8 ? 16 : 8; // an aligned key and position
    if (is_filtered(routine))
        on_device =
            rows * count_pieces(routine) * routine->sizes[ORDER_KEPT] * (int64_t)sizeof(int32_t);
    else if (longest > SORT_TILE)
        on_device = 2 * rows * longest * item_bytes;
    return (size_t)max_int64(on_device, 2 * candidate_capacity(routine->sizes) * item_bytes);
}

static void run_argtopk(const struct routine *routine, const struct routine_call *call) {
    SIMD_CHOOSE(argtopk_loop)(call, element_bytes(routine));
}

static void write_argtopk_source(const struct routine *routine, struct text *source) {
    define_word(routine, source);
    if (is_filtered(routine))
        text_format(source, "#define SLOTS %d\n#include \"kernels/ordering/filter.cuh\"\n",
                    (int)divide_up(routine->sizes[ORDER_KEPT], WARP_SIZE));
    else
        text_format(source, "#define ARGTOPK 1\n#include \"kernels/ordering/sort.cuh\"\n");
}

struct routine ordering_argtopk_routine(struct top_blocks top, enum dtype operand) {
    static const struct routine_type type = {.name = "argtopk",
                                             .scratch_bytes = argtopk_scratch_bytes,
                                             .run = run_argtopk,
                                             .write_source = write_argtopk_source,
                                             .list_kernels = list_argtopk_kernels};
    return routine_over(&type, top, operand, DTYPE_INT64);
}

// Pick

// A constant size makes each call a loop of its own.
PORTABLE void pick_elements(const struct routine_call *call, int64_t bytes) {
    int64_t k = call->sizes[ORDER_KEPT];
    const int64_t *indices = picked_indices(call);
    const char *input = call->inputs[0];
    char *output = call->output;
    for (int64_t index = 0; index < call->rows; index++) {
        struct block block = block_at(call, index);
        for (int64_t i = index * k; i < (index + 1) * k; i++)
            memcpy(output + i * bytes, input + (block.start - block.offset + indices[i]) * bytes,
                   (size_t)bytes);
    }
}

static void run_pick(const struct routine *routine, const struct routine_call *call) {
    if (element_bytes(routine) == 8)
        pick_elements(call, 8);
    else if (element_bytes(routine) == 4)
        pick_elements(call, 4);
    else if (element_bytes(routine) == 2)
        pick_elements(call, 2);
    else
        pick_elements(call, 1);
}

static void write_pick_source(const struct routine *routine, struct text *source) {
    define_word(routine, source);
    text_format(source, "#include \"kernels/ordering/pick.cuh\"\n");
}

static int list_pick_kernels(const struct routine *routine, int64_t rows,
                             struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    kernels[0] = (struct routine_kernel){
        "pick", divide_up(rows * routine->row_elements, ORDER_THREADS), ORDER_THREADS, {0, 0}};
    return 1;
}

struct routine ordering_pick_routine(struct top_blocks top, enum dtype dtype) {
    static const struct routine_type type = {.name = "topk",
                                             .run = run_pick,
                                             .write_source = write_pick_source,
                                             .list_kernels = list_pick_kernels};
    return routine_over(&type, top, dtype, dtype);
}
