#include "kernels/distributions/columns.h"

#include "base/shape.h"
#include "kernels/distributions/strands.h"

#define THREADS 256
// Each strand is a read of its own, which should be a page at least.
#define EFFICIENT_BYTES 4096

// Copies a strand into its columns. It is inlined for single elements, whose copies then need no
// call.
PORTABLE void copy_rows(char *to, const char *from, int64_t rows, size_t bytes, size_t row_bytes) {
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(to + row * row_bytes, from + row * bytes, bytes);
}

static void run(const struct routine *routine, const struct routine_call *call) {
    size_t size = dtypes[routine->operand].size, row_bytes = (size_t)routine->row_elements * size;
    int64_t width = call->sizes[STRANDS_WIDTH];
    for (int64_t strand = 0; strand * width < routine->row_elements; strand++) {
        char *to = (char *)call->output + (size_t)(strand * width) * size;
        const char *from = strand_row(call, strand, 0, (int)size);
        size_t bytes = (size_t)strand_width(call->sizes, strand) * size;
        if (bytes == 2)
            copy_rows(to, from, call->rows, 2, row_bytes);
        else if (bytes == 4)
            copy_rows(to, from, call->rows, 4, row_bytes);
        else
            copy_rows(to, from, call->rows, bytes, row_bytes);
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    text_format(source,
                "#define ELEMENT uint%zu_t\n#include \"kernels/distributions/columns.cuh\"\n",
                8 * dtypes[routine->operand].size);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    kernels[0] = (struct routine_kernel){
        "join_strands", divide_up(rows * routine->row_elements, THREADS), THREADS, {0, 0}};
    return 1;
}

struct routine strands_join_routine(struct strands strands, enum dtype dtype) {
    static const struct routine_type type = {.name = "column gathering",
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    struct routine routine = {
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = strands.rows,
        .row_elements = strands.total,
        .efficient_rows = EFFICIENT_BYTES / (int64_t)dtypes[dtype].size,
        .sizes = {[STRANDS_TOTAL] = strands.total,
                  [STRANDS_WIDTH] = strands.width,
                  [STRANDS_OFFSET] = strands.offset,
                  [STRANDS_STRIDE] = strands.stride},
    };
    for (int64_t strand = 0; strand * strands.width < strands.total; strand++) {
        int64_t low = strand_offset(routine.sizes, strand);
        int64_t width = strand_width(routine.sizes, strand);
        routine.inputs[strand] =
            (struct routine_input){.step = width, .low = low, .high = low + width};
    }
    return routine;
}
