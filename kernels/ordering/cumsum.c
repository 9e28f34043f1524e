#include "kernels/ordering/cumsum.h"

#include "base/shape.h"
#include "kernels/ordering/cumsum_runs.h"
#include "kernels/scalar.h"

// The CPU walks this many columns together, whose sums stay in its first cache. Fewer than
// LEAST_STRIP do not fill a vector.
#define STRIP 1024
#define LEAST_STRIP 4
// Where a step is one number, the CPU walks this many runs together instead.
#define TOGETHER 4
// Longer runs of single integers are scanned by whole warps.
#define SHORT_RUN 64
// A tile takes more runs only when the grid has this many blocks, several for each multiprocessor.
#define WANTED_BLOCKS 512
// A run of floats is one thread's work, so a chunk should have many, as far as these bytes hold
// them.
#define WANTED_THREADS 128
#define WANTED_BYTES (16 << 20)
// A chunk that starts within a block reads that block from its start, so it should have several.
#define WANTED_RUNS 4

#define NUMBER float
#define SUFFIX f32
#define SETTLE canonical_f32
#include "kernels/ordering/cumsum_template.h"

#define NUMBER double
#define SUFFIX f64
#define SETTLE canonical_f64
#include "kernels/ordering/cumsum_template.h"

#define NUMBER uint64_t
#define SUFFIX u64
#define SETTLE
#include "kernels/ordering/cumsum_template.h"

static int parts_of(enum dtype dtype) {
    return dtypes[dtype].kind == KIND_COMPLEX ? 2 : 1;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    enum dtype number = dtype_real_part(routine->operand);
    if (number == DTYPE_FLOAT32)
        walk_runs_f32(call, parts_of(routine->operand));
    else if (number == DTYPE_FLOAT64)
        walk_runs_f64(call, parts_of(routine->operand));
    else
        walk_runs_u64(call, 1);
}

static int64_t steps_of_run(const struct routine *routine) {
    return routine->sizes[CUMSUM_KEPT] * routine->sizes[CUMSUM_EVERY];
}

// Returns the most runs that `rows` rows touch.
static int64_t most_runs(const struct routine *routine, int64_t rows) {
    int64_t kept = routine->sizes[CUMSUM_KEPT];
    return routine->sizes[CUMSUM_ROW_STEPS] == kept ? rows : divide_up(rows, kept) + 1;
}

static bool is_in_columns(const struct routine *routine) {
    return routine->sizes[CUMSUM_WIDTH] >= WARP_SIZE;
}

static bool is_in_pieces(const struct routine *routine) {
    return dtype_is_integer(routine->operand) && routine->sizes[CUMSUM_WIDTH] == 1 &&
           steps_of_run(routine) > SHORT_RUN;
}

static size_t scratch_bytes(const struct routine *routine, int64_t rows) {
    int64_t pieces = is_in_pieces(routine) ? divide_up(steps_of_run(routine), CUMSUM_PIECE) : 0;
    return (size_t)(most_runs(routine, rows) * pieces) * sizeof(uint64_t);
}

static void write_source(const struct routine *routine, struct text *source) {
    const struct dtype_traits *number = &dtypes[dtype_real_part(routine->operand)];
    if (number->kind == KIND_FLOAT)
        text_format(source, "#define NUMBER %s\n#define SETTLE canonical_%s\n", number->c_type,
                    number->suffix);
    else
        text_format(source, "#define NUMBER uint64_t\n#define SETTLE\n");
    text_format(source, "#define PARTS %d\n#define KEEPS_ALL %d\n", parts_of(routine->operand),
                routine->sizes[CUMSUM_EVERY] == 1);
    if (is_in_columns(routine))
        text_format(source, "#define IN_COLUMNS\n");
    else if (is_in_pieces(routine))
        text_format(source, "#define IN_PIECES\n");
    else
        text_format(source, "#define STEP_WIDTH %d\n", (int)routine->sizes[CUMSUM_WIDTH]);
    text_format(source, "#include \"kernels/ordering/cumsum.cuh\"\n");
}

static struct routine_kernel kernel_of_warps(const char *name, int64_t warps, int64_t pieces) {
    return (struct routine_kernel){
        name, divide_up(warps, CUMSUM_THREADS / WARP_SIZE), CUMSUM_THREADS, {pieces, 0}};
}

static struct routine_kernel kernel_of_tiles(const struct routine *routine, int64_t runs) {
    int64_t width = routine->sizes[CUMSUM_WIDTH], length = steps_of_run(routine) * width;
    int64_t tile_runs = max_int64(runs / WANTED_BLOCKS, CUMSUM_TILE / (length + 2));
    tile_runs =
        min_int64(max_int64(tile_runs, 1), min_int64(CUMSUM_TILE_RUNS, CUMSUM_THREADS / width));
    // A tile has whole steps.
    int64_t numbers = min_int64(length, (CUMSUM_TILE / tile_runs - 1) / width * width);
    return (struct routine_kernel){
        "scan_tiles", divide_up(runs, tile_runs), CUMSUM_THREADS, {tile_runs, numbers}};
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t runs = most_runs(routine, rows);
    if (is_in_columns(routine)) {
        int64_t blocks = divide_up(runs * routine->sizes[CUMSUM_WIDTH], CUMSUM_THREADS);
        kernels[0] = (struct routine_kernel){"scan_columns", blocks, CUMSUM_THREADS, {0, 0}};
        return 1;
    }
    if (!is_in_pieces(routine)) {
        kernels[0] = kernel_of_tiles(routine, runs);
        return 1;
    }
    int64_t pieces = divide_up(steps_of_run(routine), CUMSUM_PIECE);
    int count = 0;
    if (pieces > 1) {
        kernels[count++] = kernel_of_warps("sum_pieces", runs * pieces, pieces);
        kernels[count++] = kernel_of_warps("scan_sums", runs, pieces);
    }
    kernels[count++] = kernel_of_warps("scan_pieces", runs * pieces, pieces);
    return count;
}

static const struct routine_type type = {.name = "cumsum",
                                         .scratch_bytes = scratch_bytes,
                                         .run = run,
                                         .write_source = write_source,
                                         .list_kernels = list_kernels};

// Returns a routine in which each row is one run. The runs take no carry.
static struct routine routine_of_runs(struct cumsum_scan scan, int64_t runs, int64_t stride,
                                      int64_t offset, int64_t every, int64_t kept) {
    return (struct routine){
        .type = &type,
        .operand = scan.dtype,
        .result = scan.dtype,
        .rows = runs,
        .row_elements = kept * scan.columns,
        .inputs = {{.whole = scan.whole,
                    .step = stride * scan.columns,
                    .low = offset * scan.columns,
                    .high = (offset + kept * every) * scan.columns},
                   {.whole = true}},
        .sizes = {[CUMSUM_WIDTH] = scan.columns * parts_of(scan.dtype),
                  [CUMSUM_STRIDE] = stride,
                  [CUMSUM_OFFSET] = offset,
                  [CUMSUM_EVERY] = every,
                  [CUMSUM_KEPT] = kept,
                  [CUMSUM_ROW_STEPS] = kept,
                  [CUMSUM_RESTART] = 1,
                  [CUMSUM_CARRY_STRIDE] = 1},
    };
}

struct routine cumsum_routine(struct cumsum_scan scan) {
    int64_t blocks = divide_up(scan.length, scan.block);
    struct routine routine =
        routine_of_runs(scan, scan.groups * blocks, scan.block, 0, 1, scan.block);
    routine.sizes[CUMSUM_RESTART] = blocks;
    if (!dtype_is_integer(scan.dtype))
        routine.efficient_rows =
            min_int64(WANTED_THREADS / scan.columns,
                      WANTED_BYTES / (routine.row_elements * (int64_t)dtypes[scan.dtype].size));
    if (scan.groups > 1 || blocks == 1)
        return routine;
    // A lone group's rows are single steps, so that its length may be any number.
    routine.rows = scan.length;
    routine.row_elements = scan.columns;
    routine.sizes[CUMSUM_ROW_STEPS] = 1;
    routine.efficient_rows = max_int64(routine.efficient_rows, WANTED_RUNS) * scan.block;
    routine.inputs[0].step = routine.inputs[0].high = scan.columns;
    routine.inputs[0].low = (1 - scan.block) * scan.columns;
    return routine;
}

struct routine cumsum_totals_routine(struct cumsum_scan scan) {
    return routine_of_runs(scan, scan.groups * (scan.length / scan.block), scan.block, 0,
                           scan.block, 1);
}

struct routine cumsum_stretch_routine(struct cumsum_scan scan, int64_t first, int64_t count,
                                      int64_t before) {
    struct routine routine =
        routine_of_runs(scan, scan.groups, scan.length, first * scan.block, scan.block, count);
    routine.sizes[CUMSUM_RESTART] = before == 0;
    routine.sizes[CUMSUM_CARRY_STRIDE] = before;
    return routine;
}

bool cumsum_is_cut(const struct routine *routine) {
    return routine->type == &type && routine->sizes[CUMSUM_RESTART] > 1;
}
