#include "kernels/joins/join.h"

#include "base/shape.h"
#include "kernels/joins/elements.h"

static int64_t part_start(const struct routine_call *call, int part) {
    return part > 0 ? call->sizes[part - 1] : 0;
}

static const char *part_element(const struct routine_call *call, int part, int64_t element,
                                size_t size) {
    return (const char *)call->inputs[part] + (size_t)(element - call->input_first[part]) * size;
}

static void run_in_sequence(const struct routine *routine, const struct routine_call *call) {
    size_t size = dtypes[routine->result].size;
    for (int part = 0; part < MAX_JOINED_PARTS; part++) {
        int64_t start = part_start(call, part), first = max_int64(start, call->first_row);
        int64_t end = min_int64(call->sizes[part], call->first_row + call->rows);
        if (first < end)
            memcpy((char *)call->output + (size_t)(first - call->first_row) * size,
                   part_element(call, part, first - start, size), (size_t)(end - first) * size);
    }
}

static void run_side_by_side(const struct routine *routine, const struct routine_call *call) {
    size_t size = dtypes[routine->result].size, row_bytes = (size_t)routine->row_elements * size;
    for (int part = 0; part < MAX_JOINED_PARTS; part++) {
        int64_t start = part_start(call, part), width = call->sizes[part] - start;
        if (width == 0)
            break;
        const char *from = part_element(call, part, call->first_row * width, size);
        char *to = (char *)call->output + (size_t)start * size;
        size_t bytes = (size_t)width * size, rows = (size_t)call->rows;
        for (size_t row = 0; row < rows; row++)
            copy_bytes(to + row * row_bytes, from + row * bytes, bytes);
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    text_format(source, "#define ELEMENT_BYTES %zu\n#include \"kernels/joins/join.cuh\"\n",
                dtypes[routine->result].size);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t count = rows * routine->row_elements;
    kernels[0] = (struct routine_kernel){
        "join", divide_up(count, COPY_TILE), COPY_THREADS, {routine->row_elements, 0}};
    return 1;
}

struct routine join_routine(enum dtype dtype, int64_t outer, const int64_t widths[], int count) {
    static const struct routine_type in_sequence = {.name = "join in sequence",
                                                    .run = run_in_sequence,
                                                    .write_source = write_source,
                                                    .list_kernels = list_kernels};
    static const struct routine_type side_by_side = {.name = "join side by side",
                                                     .run = run_side_by_side,
                                                     .write_source = write_source,
                                                     .list_kernels = list_kernels};
    struct routine routine = {
        .type = outer == 1 ? &in_sequence : &side_by_side, .operand = dtype, .result = dtype};
    int64_t end = 0;
    for (int part = 0; part < MAX_JOINED_PARTS; part++) {
        int64_t width = part < count ? widths[part] : 0;
        // The planner clips a window to its array, so a chunk gets only the parts that it meets.
        routine.inputs[part] = outer == 1
                                   ? (struct routine_input){.step = 1, .low = -end, .high = 1 - end}
                                   : (struct routine_input){.step = width, .high = width};
        end += width;
        routine.sizes[part] = end;
    }
    routine.rows = outer == 1 ? end : outer;
    routine.row_elements = outer == 1 ? 1 : end;
    return routine;
}
