#include "kernels/ordering/cumsum.h"

#include "base/shape.h"
#include "kernels/ordering/ordering.h"
#include "kernels/scalar.h"

// Longer rows of integers are scanned by whole warps.
#define SHORT_ROW 64
// A tile takes more rows only when the grid has this many blocks, several for each multiprocessor.
#define WANTED_BLOCKS 512
// A float row is one thread's work, so a chunk should have many, as far as these bytes hold them.
#define WANTED_ROWS 128
#define WANTED_BYTES (16 << 20)

static int parts_of(const struct routine *routine) {
    return dtypes[routine->operand].kind == KIND_COMPLEX ? 2 : 1;
}

static bool is_in_pieces(const struct routine *routine) {
    return dtype_is_integer(routine->operand) && routine->row_elements > SHORT_ROW;
}

static size_t scratch_bytes(const struct routine *routine, int64_t rows) {
    int64_t pieces = is_in_pieces(routine) ? divide_up(routine->row_elements, CUMSUM_PIECE) : 0;
    return (size_t)(rows * pieces) * sizeof(uint64_t);
}

static void scan_integers(const uint64_t *input, uint64_t *output, int64_t count) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        output[i] = sum += input[i];
}

// Adding to -0.0 changes nothing, not even a zero's sign.
static void scan_f32(const float *input, float *output, int64_t count, int stride) {
    float sum = -0.0F;
    for (int64_t i = 0; i < count * stride; i += stride)
        output[i] = canonical_f32(sum += input[i]);
}

static void scan_f64(const double *input, double *output, int64_t count, int stride) {
    double sum = -0.0;
    for (int64_t i = 0; i < count * stride; i += stride)
        output[i] = canonical_f64(sum += input[i]);
}

static void run(const struct routine *routine, const struct routine_call *call) {
    enum dtype number = dtype_real_part(routine->operand);
    int parts = parts_of(routine);
    int64_t length = routine->row_elements, start = cumsum_start(call) * parts;
    for (int64_t row = 0; row < call->rows; row++) {
        for (int64_t at = row * length * parts; at < (row * length + 1) * parts; at++) {
            if (number == DTYPE_FLOAT32)
                scan_f32((const float *)call->inputs[0] + start + at, (float *)call->output + at,
                         length, parts);
            else if (number == DTYPE_FLOAT64)
                scan_f64((const double *)call->inputs[0] + start + at, (double *)call->output + at,
                         length, parts);
            else
                scan_integers((const uint64_t *)call->inputs[0] + start + at,
                              (uint64_t *)call->output + at, length);
        }
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    const struct dtype_traits *number = &dtypes[dtype_real_part(routine->operand)];
    if (number->kind == KIND_FLOAT)
        text_format(source, "#define NUMBER %s\n#define SETTLE canonical_%s\n", number->c_type,
                    number->suffix);
    else
        text_format(source, "#define NUMBER uint64_t\n#define SETTLE\n");
    text_format(source,
                "#define PARTS %d\n#define IN_PIECES %d\n"
                "#include \"kernels/ordering/cumsum.cuh\"\n",
                parts_of(routine), is_in_pieces(routine));
}

static struct routine_kernel kernel_of_warps(const char *name, int64_t warps, int64_t pieces) {
    return (struct routine_kernel){
        name, divide_up(warps, CUMSUM_THREADS / WARP_SIZE), CUMSUM_THREADS, {pieces, 0}};
}

static struct routine_kernel kernel_of_tiles(const struct routine *routine, int64_t rows) {
    int64_t length = routine->row_elements * parts_of(routine);
    int64_t tile_rows = max_int64(rows / WANTED_BLOCKS, CUMSUM_TILE / (length + 2));
    tile_rows = min_int64(max_int64(tile_rows, 1), CUMSUM_TILE_ROWS);
    // An even number keeps the parts of a complex number together.
    int64_t columns = min_int64(length, (CUMSUM_TILE / tile_rows - 1) / 2 * 2);
    return (struct routine_kernel){
        "scan_rows", divide_up(rows, tile_rows), CUMSUM_THREADS, {tile_rows, columns}};
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    if (!is_in_pieces(routine)) {
        kernels[0] = kernel_of_tiles(routine, rows);
        return 1;
    }
    int64_t pieces = divide_up(routine->row_elements, CUMSUM_PIECE);
    int count = 0;
    if (pieces > 1) {
        kernels[count++] = kernel_of_warps("sum_pieces", rows * pieces, pieces);
        kernels[count++] = kernel_of_warps("scan_sums", rows, pieces);
    }
    kernels[count++] = kernel_of_warps("scan_pieces", rows * pieces, pieces);
    return count;
}

struct routine ordering_cumsum_routine(int64_t rows, int64_t length, enum dtype dtype) {
    static const struct routine_type type = {.name = "cumsum",
                                             .scratch_bytes = scratch_bytes,
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    int64_t row_bytes = max_int64(length, 1) * (int64_t)dtypes[dtype].size;
    return (struct routine){
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = rows,
        .row_elements = length,
        .efficient_rows =
            dtype_is_integer(dtype) ? 0 : min_int64(WANTED_ROWS, WANTED_BYTES / row_bytes),
        .inputs = {{.step = length, .high = length}},
        .sizes = {[CUMSUM_LENGTH] = length},
    };
}
