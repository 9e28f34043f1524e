#include "kernels/distributions/tally.h"

#include "kernels/distributions/bins.h"
#include "kernels/distributions/fold.h"

static int edge_bytes_of(const struct routine *routine) {
    return routine->operand == DTYPE_INT32 ? 0 : (int)dtypes[routine->operand].size;
}

// count_elements and weigh_elements are inlined for each value of `edge_bytes`.
PORTABLE void count_elements(const struct routine_call *call, int edge_bytes) {
    const struct binning binning = binning_of(call, edge_bytes);
    uint64_t *states = call->output;
    int64_t count = call->rows * call->sizes[TALLY_ROW];
    for (int64_t i = 0; i < count; i++) {
        int32_t bin = bin_at(&binning, i);
        if (bin != NO_CELL)
            states[count_word(bin)]++;
    }
}

PORTABLE void weigh_elements(const struct routine_call *call, int edge_bytes, int total_bytes) {
    const struct binning binning = binning_of(call, edge_bytes);
    int64_t count = call->rows * call->sizes[TALLY_ROW], width = call->sizes[TALLY_WIDTH];
    int weight_bytes = (int)call->sizes[TALLY_WEIGHT_BYTES];
    const void *weights = first_element(call, 1, call->sizes[TALLY_ROW] * width, weight_bytes);
    int words = layout_of_sum(WIDE_FLOAT, total_bytes, false).words;
    for (int64_t i = 0; i < count; i++) {
        int32_t bin = bin_at(&binning, i);
        for (int64_t column = 0; bin != NO_CELL && column < width; column++)
            add_float((uint64_t *)call->output + (bin * width + column) * words,
                      float_at(weights, i * width + column, weight_bytes), total_bytes, false);
    }
}

PORTABLE void add_elements(const struct routine *routine, const struct routine_call *call,
                           int edge_bytes) {
    if (call->sizes[TALLY_WIDTH] == 0)
        count_elements(call, edge_bytes);
    else
        weigh_elements(call, edge_bytes, (int)dtypes[routine->result].size);
}

static void run_tally(const struct routine *routine, const struct routine_call *call) {
    if (routine->operand == DTYPE_INT32)
        add_elements(routine, call, 0);
    else if (routine->operand == DTYPE_FLOAT32)
        add_elements(routine, call, 4);
    else
        add_elements(routine, call, 8);
}

static void write_tally(const struct routine *routine, struct text *source) {
    text_format(source,
                "#define EDGE_BYTES %d\n#define WEIGHT_BYTES %d\n#define TOTAL_BYTES %zu\n"
                "#include \"kernels/distributions/tally.cuh\"\n",
                edge_bytes_of(routine), (int)routine->sizes[TALLY_WEIGHT_BYTES],
                dtypes[routine->result].size);
}

static int list_tally(const struct routine *routine, int64_t rows,
                      struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t width = routine->sizes[TALLY_WIDTH];
    kernels[0] = fold_kernel(width ? "weigh_elements" : "count_elements",
                             rows * routine->sizes[TALLY_ROW] * max_int64(width, 1));
    return 1;
}

struct routine tally_routine(struct tally tally, const struct shape *shape) {
    static const struct routine_type type = {
        .name = "tally", .run = run_tally, .write_source = write_tally, .list_kernels = list_tally};
    int64_t width = tally.width, cells = tally.bins * max_int64(width, 1);
    struct routine routine =
        fold_over(shape, tally.elements,
                  accumulator_for(REDUCE_SUM, width ? tally.total : DTYPE_BOOL, cells));
    int64_t row = routine.inputs[0].step;
    routine.type = &type;
    routine.sizes[TALLY_ROW] = row;
    routine.sizes[TALLY_BINS] = tally.bins;
    routine.inputs[width ? 2 : 1].whole = true;
    if (width) {
        routine.efficient_rows /= width;
        routine.sizes[TALLY_WIDTH] = width;
        routine.sizes[TALLY_WEIGHT_BYTES] = (int64_t)dtypes[tally.weights].size;
        routine.inputs[1] = (struct routine_input){.step = row * width, .high = row * width};
    }
    return routine;
}

#define EDGE_THREADS 128

static void run_edges(const struct routine *routine, const struct routine_call *call) {
    (void)routine;
    for (int64_t row = 0; row < call->rows; row++)
        store_equal_edge(call, row);
}

static void write_edges(const struct routine *routine, struct text *source) {
    (void)routine;
    text_format(source, "#include \"kernels/distributions/edges.cuh\"\n");
}

static int list_edges(const struct routine *routine, int64_t rows,
                      struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    (void)routine;
    kernels[0] =
        (struct routine_kernel){"make_edges", divide_up(rows, EDGE_THREADS), EDGE_THREADS, {0, 0}};
    return 1;
}

struct routine tally_edges_routine(int64_t bins, bool in_float32) {
    static const struct routine_type type = {.name = "bin edges",
                                             .run = run_edges,
                                             .write_source = write_edges,
                                             .list_kernels = list_edges};
    return (struct routine){
        .type = &type,
        .operand = DTYPE_FLOAT64,
        .result = DTYPE_FLOAT64,
        .rows = bins + 1,
        .row_elements = 1,
        .inputs = {{.whole = true}, {.whole = true}},
        .sizes = {[EDGES_BINS] = bins, [EDGES_IN_FLOAT32] = in_float32},
    };
}
