#include "kernels/fourier/fourier.h"

#include "base/shape.h"
#include "kernels/fourier/loops.h"

#define THREADS 256
// No longer row is transformed in shared memory. With its gaps it stays within a block's 48 KiB.
#define SHORT_ROW_BYTES (40 * 1024)
// Shorter rows share a block, up to one butterfly of the largest radix for each thread.
#define BLOCK_POINTS (THREADS * MAX_RADIX)

bool fourier_has_stages(int64_t length) {
    while (NEXT_RADIX(length) > 1)
        length /= NEXT_RADIX(length);
    return length == 1;
}

static int part_bytes(const struct routine *routine) {
    return (int)dtypes[dtype_real_part(routine->result)].size;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    if (part_bytes(routine) == sizeof(float))
        SIMD_CHOOSE(fourier_loop_f32)(call);
    else
        SIMD_CHOOSE(fourier_loop_f64)(call);
}

static void include_kernels(const struct routine *routine, const char *name, struct text *source) {
    text_format(source, "#define FOURIER_WIDTH %d\n#include \"kernels/fourier/%s.cuh\"\n",
                8 * part_bytes(routine), name);
}

static struct routine_kernel kernel_for(const char *name, int64_t threads, int64_t span,
                                        int64_t half) {
    return (struct routine_kernel){name, divide_up(threads, THREADS), THREADS, {span, half}};
}

static bool is_short(const struct routine *routine) {
    return routine->sizes[FOURIER_LENGTH] * 2 * part_bytes(routine) <= (int64_t)SHORT_ROW_BYTES;
}

static int block_rows(int64_t length) {
    return (int)max_int64((int64_t)BLOCK_POINTS / length, 1);
}

static int block_threads(int64_t length) {
    return length > (int64_t)BLOCK_POINTS ? 2 * THREADS : THREADS;
}

// The CPU needs two copies of one row; the device two of every long row.
static size_t transform_scratch_bytes(const struct routine *routine, int64_t rows) {
    int64_t pitch = fourier_plane_pitch(routine->sizes[FOURIER_LENGTH]);
    return (size_t)((is_short(routine) ? 1 : rows) * 4 * pitch * part_bytes(routine));
}

static void write_transform_source(const struct routine *routine, struct text *source) {
    int64_t length = routine->sizes[FOURIER_LENGTH];
    if (is_short(routine))
        text_format(source, "#define LENGTH %d\n#define BLOCK_ROWS %d\n#define THREADS %d\n",
                    (int)length, block_rows(length), block_threads(length));
    include_kernels(routine, is_short(routine) ? "short_rows" : "long_rows", source);
}

static int list_transform_kernels(const struct routine *routine, int64_t rows,
                                  struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t length = routine->sizes[FOURIER_LENGTH], half = 0;
    if (is_short(routine)) {
        kernels[0] = (struct routine_kernel){
            "transform_rows", divide_up(rows, block_rows(length)), block_threads(length), {0, 0}};
        return 1;
    }
    int count = 0;
    kernels[count++] = kernel_for("load_rows", rows * length, 0, half);
    for (int64_t span = 1; span < length; half = 1 - half) {
        int radix = NEXT_RADIX(length / span);
        kernels[count++] = kernel_for("run_stage_of_rows", rows * length / radix, span, half);
        span *= radix;
    }
    kernels[count++] = kernel_for("store_rows", rows * routine->sizes[FOURIER_KEPT] / 2, 0, half);
    return count;
}

static void write_table_source(const struct routine *routine, struct text *source) {
    include_kernels(routine, "tables", source);
}

static int list_table_kernels(const struct routine *routine, int64_t rows,
                              struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    (void)routine;
    kernels[0] = kernel_for("fill_table", rows, 0, 0);
    return 1;
}

static int64_t parts_of(enum dtype dtype) {
    return dtypes[dtype].kind == KIND_COMPLEX ? 2 : 1;
}

struct routine fourier_transform_routine(struct fourier_transform transform, enum dtype operand,
                                         int64_t rows, int64_t row_elements) {
    static const struct routine_type type = {.name = "Fourier transform",
                                             .scratch_bytes = transform_scratch_bytes,
                                             .run = run,
                                             .write_source = write_transform_source,
                                             .list_kernels = list_transform_kernels};
    int64_t parts = parts_of(operand), given = min_int64(transform.given, row_elements * parts);
    return (struct routine){
        .type = &type,
        .operand = operand,
        .result = transform.result,
        .rows = rows,
        .row_elements = transform.kept / parts_of(transform.result),
        .inputs = {[FOURIER_DATA] = {.step = row_elements, .high = given / parts},
                   [FOURIER_TWIDDLES] = {.whole = true},
                   [FOURIER_ROOTS] = {.whole = true},
                   [FOURIER_INPUT_WEIGHTS] = {.whole = true},
                   [FOURIER_OUTPUT_WEIGHTS] = {.whole = true}},
        .sizes = {[FOURIER_STEP] = FOURIER_TRANSFORM,
                  [FOURIER_LENGTH] = transform.length,
                  [FOURIER_REAL_LENGTH] = transform.real_length,
                  [FOURIER_ROW_ELEMENTS] = row_elements,
                  [FOURIER_GIVEN] = given,
                  [FOURIER_KEPT] = transform.kept,
                  [FOURIER_FLAGS] = transform.flags | (parts == 2 ? FOURIER_COMPLEX_DATA : 0),
                  [FOURIER_SCALE] = (int64_t)bits_of_f64(transform.scale)},
    };
}

struct routine fourier_table_routine(enum fourier_step step, int64_t length, int64_t points,
                                     enum dtype dtype) {
    static const struct routine_type type = {.name = "Fourier table",
                                             .run = run,
                                             .write_source = write_table_source,
                                             .list_kernels = list_table_kernels};
    return (struct routine){
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = 2 * points,
        .row_elements = 1,
        .sizes = {[FOURIER_STEP] = step, [FOURIER_LENGTH] = length, [FOURIER_KEPT] = 2 * points},
    };
}
