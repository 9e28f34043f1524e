#include "kernels/products/convolution.h"

#include "base/shape.h"
#include "kernels/products/loops.h"

#define THREADS 128
#define TILE_RESULTS (4 * THREADS)

// Returns whether the GPU works in tiles. A short line would leave most of a tile empty, so there
// each thread computes one result.
static bool has_tiles(const struct routine *routine) {
    return routine->sizes[CONVOLUTION_RESULTS] >= TILE_RESULTS / 4;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    SIMD_CHOOSE(product_loops)->convolve[routine->operand](call);
}

static void write_source(const struct routine *routine, struct text *source) {
    const struct dtype_traits *type = &dtypes[routine->operand];
    text_format(source,
                "#define ELEMENT %s\n#define SUFFIX %s\n#define THREADS %d\n#define HAS_TILES %d\n"
                "#include \"kernels/products/convolution.cuh\"\n",
                type->c_type, type->suffix, THREADS, has_tiles(routine));
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t runs = count_runs(routine->sizes, rows);
    int64_t results = results_of_runs(routine->sizes, rows);
    int64_t tiles = divide_up(results, TILE_RESULTS);
    if (has_tiles(routine))
        kernels[0] = (struct routine_kernel){"convolve_tiles", runs * tiles, THREADS, {tiles, 0}};
    else
        kernels[0] = (struct routine_kernel){
            "convolve_windows", divide_up(runs * results, THREADS), THREADS, {results, 0}};
    return 1;
}

struct routine convolution_routine(struct convolution convolution, enum dtype dtype) {
    static const struct routine_type type = {.name = "convolution",
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    int64_t blocks = count_blocks(convolution.taps);
    struct routine routine = {
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = convolution.lines,
        .row_elements = convolution.results * blocks,
        .inputs = {{.step = convolution.length, .high = convolution.length}, {.whole = true}},
        .sizes = {[CONVOLUTION_LINES] = convolution.lines,
                  [CONVOLUTION_LENGTH] = convolution.length,
                  [CONVOLUTION_TAPS] = convolution.taps,
                  [CONVOLUTION_RESULTS] = convolution.results,
                  [CONVOLUTION_SHIFT] = convolution.shift},
    };
    if (convolution.lines == 1) {
        routine.rows = convolution.results;
        routine.row_elements = blocks;
        routine.inputs[0] = (struct routine_input){
            .step = 1, .low = convolution.shift, .high = convolution.shift + convolution.taps};
        // Each chunk reads a halo as long as the taps.
        routine.efficient_rows = 4 * min_int64(convolution.taps, BLOCK_TERMS);
    }
    return routine;
}
