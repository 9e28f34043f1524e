#include "kernels/joins/take.h"

#include "base/shape.h"
#include "kernels/joins/elements.h"
#include "kernels/joins/take_entry.h"

static void run(const struct routine *routine, const struct routine_call *call) {
    // The call is copied, so that the compiler knows that no store below changes it.
    const struct routine_call own = *call;
    size_t size = dtypes[routine->result].size, bytes = (size_t)own.sizes[TAKE_INNER] * size;
    int64_t picks = own.sizes[TAKE_PICKS], first = own.first_row * own.sizes[TAKE_ROW_PICKS];
    int64_t outer = first / picks, pick = first % picks;
    char *to = own.output;
    for (int64_t left = own.rows * own.sizes[TAKE_ROW_PICKS]; left > 0; left--, to += bytes) {
        copy_bytes(to, (const char *)own.inputs[0] + (size_t)entry_start(&own, outer, pick) * size,
                   bytes);
        if (++pick == picks) {
            pick = 0;
            outer++;
        }
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    text_format(source, "#define ELEMENT_BYTES %zu\n#include \"kernels/joins/take.cuh\"\n",
                dtypes[routine->result].size);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t blocks = divide_up(rows * routine->row_elements, COPY_TILE);
    kernels[0] = (struct routine_kernel){"take", blocks, COPY_THREADS, {0, 0}};
    return 1;
}

static const struct routine_type type = {
    .name = "take", .run = run, .write_source = write_source, .list_kernels = list_kernels};

struct routine take_routine(enum dtype dtype, struct take take) {
    bool streams_table = take.outer != 1;
    int64_t row_picks = streams_table ? take.picks : 1, table_row = take.length * take.inner;
    return (struct routine){
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = streams_table ? take.outer : take.picks,
        .row_elements = row_picks * take.inner,
        .inputs = {{.whole = !streams_table, .step = table_row, .high = table_row},
                   {.whole = streams_table, .step = 1, .high = 1}},
        .sizes = {[TAKE_LENGTH] = take.length,
                  [TAKE_INNER] = take.inner,
                  [TAKE_PICKS] = take.picks,
                  [TAKE_ROW_PICKS] = row_picks},
    };
}

bool take_needs_whole_table(const struct routine *routine, struct take *take) {
    if (routine->type != &type || !routine->inputs[0].whole)
        return false;
    *take = (struct take){.outer = 1,
                          .length = routine->sizes[TAKE_LENGTH],
                          .inner = routine->sizes[TAKE_INNER],
                          .picks = routine->sizes[TAKE_PICKS]};
    return true;
}
