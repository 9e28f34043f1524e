#include "kernels/reduce/rows.h"

#include "base/shape.h"
#include "kernels/loops.h"
#include "kernels/reduce/batches.h"
#include "kernels/reduce/columns.h"
#include "kernels/reduce/row_cells.h"

#define THREADS 128
// A device thread takes this many elements of a long cell before it adds them to the cell's state.
#define ELEMENTS_PER_THREAD 128
// Long cells are estimated in batches if a call has this many, which fill a vector.
#define MIN_BATCH_CELLS 4
// The exact sums of a long cell cost several times more alone than in its row's columns. So batches
// give up once more than one cell in this many has needed them.
#define CELLS_PER_EXACT_CELL 8

SIMD_DECLARE(batch_reducer, reduce_batch);

static struct cell_rule rule_of(const struct routine *routine) {
    return (struct cell_rule){(enum reduction_kind)routine->sizes[ROW_KIND],
                              wide_type_of(routine->operand), (int)dtypes[routine->operand].size,
                              (int)dtypes[routine->result].size, routine->result == DTYPE_BOOL};
}

static bool is_short(const struct routine *routine) {
    return routine->sizes[ROW_REDUCED] <= SHORT_REDUCTION;
}

// One row's states are the reduction's own, then the sums that VAR and STD also need (else of no
// cells).
struct row_states {
    struct accumulator own, sums;
    int64_t own_words, sum_words; // words per cell
};

static struct row_states states_of(const struct routine *routine) {
    enum reduction_kind kind = rule_of(routine).kind;
    int64_t cells = routine->row_elements;
    struct row_states states = {
        .own = accumulator_for(kind, routine->operand, cells),
        .sums = accumulator_for(REDUCE_SUM, routine->operand, needs_squares(kind) ? cells : 0)};
    states.own_words = accumulator_layout(&states.own).words;
    states.sum_words = needs_squares(kind) ? accumulator_layout(&states.sums).words : 0;
    return states;
}

static int room_words(const struct routine *routine) {
    struct cell_rule rule = rule_of(routine);
    return moment_words(rule.type, rule.bytes, needs_squares(rule.kind));
}

// Returns how many device threads finish cells.
static int64_t finishing_threads(const struct routine *routine, int64_t rows) {
    int64_t cells = rows * routine->row_elements;
    return room_words(routine) > MAX_STACK_WORDS ? min_int64(cells, ROOMY_THREADS) : cells;
}

// The device keeps the states of all rows, then its threads' room; the CPU the states of one row,
// then its columns.
static size_t scratch_bytes(const struct routine *routine, int64_t rows) {
    size_t room = 0;
    if (room_words(routine) > MAX_STACK_WORDS)
        room = (size_t)(finishing_threads(routine, rows) * room_words(routine)) * sizeof(uint64_t);
    if (is_short(routine))
        return room;
    struct row_states states = states_of(routine);
    int64_t elements = routine->inputs[0].step;
    return (size_t)rows * (accumulator_bytes(&states.own) + accumulator_bytes(&states.sums)) +
           room + columns_bytes(&states.own, elements) + columns_bytes(&states.sums, elements);
}

static void accumulate_row(const struct routine *routine, const char *row,
                           const struct accumulator *accumulator, uint64_t *states,
                           void *partials) {
    int64_t elements = routine->inputs[0].step;
    enum dtype wide = wide_dtype_of(routine->operand);
    struct columns columns;
    memset(states, 0, accumulator_bytes(accumulator));
    columns_begin(&columns, accumulator, states, partials, 0, elements);
    for (int64_t done = 0; done < elements; done += MAX_STRIP) {
        union element widened[MAX_STRIP / 2];
        int64_t count = min_int64(elements - done, MAX_STRIP);
        const void *values = row + (size_t)done * dtypes[routine->operand].size;
        if (wide != routine->operand)
            loop_cast(routine->operand, wide, widened, values, (size_t)count);
        columns_add(&columns, wide != routine->operand ? widened : values, count);
    }
    columns_end(&columns);
}

// Reduces the rows from `first` on, each through exact states.
static void run_long_rows(const struct routine *routine, const struct routine_call *call,
                          int64_t first) {
    struct row_states states = states_of(routine);
    struct cell_rule rule = rule_of(routine);
    int64_t cells = routine->row_elements;
    uint64_t *own = call->scratch, *sums = own + cells * states.own_words;
    uint64_t *partials = sums + cells * states.sum_words, room[MAX_MOMENT_WORDS] = {0};
    for (int64_t row = first; row < call->rows; row++) {
        const char *elements =
            (const char *)call->inputs[0] + cell_start(call, row * cells) * rule.bytes;
        accumulate_row(routine, elements, &states.own, own, partials);
        if (states.sum_words > 0)
            accumulate_row(routine, elements, &states.sums, sums, partials);
        for (int64_t cell = 0; cell < cells; cell++)
            finish_long_cell(call, row * cells + cell, rule, own + cell * states.own_words,
                             sums + cell * states.sum_words, room);
    }
}

// Stores NaN in those cells of a batch that have a bit in `open` and are plainly NaN. Returns the
// bits of the others.
static uint64_t finish_nan_cells(const struct routine_call *call, struct cell_rule rule,
                                 int64_t first, uint64_t open) {
    for (uint64_t left = open; left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        if (is_plainly_nan(call, first + bit, rule)) {
            store_bits(call->output, first + bit, rule.result_bytes, nan_bits(rule.result_bytes));
            open ^= (uint64_t)1 << bit;
        }
    }
    return open;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    struct cell_rule rule = rule_of(routine);
    int64_t inner = routine->row_elements, cells = call->rows * inner, exact_cells = 0;
    if (!is_short(routine) && is_estimated(rule) && cells < MIN_BATCH_CELLS) {
        run_long_rows(routine, call, 0);
        return;
    }
    uint64_t room[MAX_MOMENT_WORDS] = {0};
    batch_reducer *reduce_batch = SIMD_CHOOSE(reduce_batch);
    for (int64_t first = 0, count = 0; first < cells; first += count) {
        count =
            min_int64(inner >= WIDE_ROW_CELLS ? inner - first % inner : cells - first, BATCH_CELLS);
        uint64_t open =
            finish_nan_cells(call, rule, first, reduce_batch(call, rule, first, (int)count));
        exact_cells += __builtin_popcountll(open);
        if (!is_short(routine) && exact_cells * CELLS_PER_EXACT_CELL > first + count) {
            run_long_rows(routine, call, first / inner);
            return;
        }
        for (; open; open &= open - 1) {
            int64_t cell = first + __builtin_ctzll(open);
            store_bits(call->output, cell, rule.result_bytes,
                       round_cell_exactly(call, cell, rule, room));
        }
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    struct cell_rule rule = rule_of(routine);
    struct row_states states = states_of(routine);
    text_format(source,
                "#define RULE cell_rule{(reduction_kind)%d, (wide_type)%d, %d, %d, %d}\n"
                "#define IS_SHORT %d\n#define ROOM_WORDS %d\n#define WIDE %s\n"
                "#define OWN %s\n#define OWN_WORDS %d\n#define SUMS %s\n#define SUM_WORDS %d\n"
                "#include \"kernels/reduce/rows.cuh\"\n",
                rule.kind, rule.type, rule.bytes, rule.result_bytes, rule.result_is_bool,
                is_short(routine), room_words(routine),
                dtypes[wide_dtype_of(routine->operand)].c_type,
                accumulator_device_type(&states.own).text, (int)states.own_words,
                accumulator_device_type(&states.sums).text, (int)states.sum_words);
}

static struct routine_kernel kernel_for(const char *name, int64_t threads) {
    return (struct routine_kernel){name, divide_up(threads, THREADS), THREADS, {0, 0}};
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t cells = rows * routine->row_elements;
    if (is_short(routine)) {
        kernels[0] = kernel_for("finish", finishing_threads(routine, rows));
        return 1;
    }
    struct row_states states = states_of(routine);
    // Neighbouring threads read neighbouring elements: those of one cell if the rows have no inner
    // axis, and then a warp shares the cell; else those of neighbouring cells.
    int64_t lanes = routine->row_elements == 1 ? WARP_SIZE : 1;
    int64_t segments = divide_up(routine->sizes[ROW_REDUCED], lanes * ELEMENTS_PER_THREAD);
    kernels[0] = kernel_for("clear_states", cells * (states.own_words + states.sum_words));
    kernels[1] = kernel_for("accumulate", cells * segments * lanes);
    kernels[1].stage[0] = lanes;
    kernels[1].stage[1] = lanes * ELEMENTS_PER_THREAD;
    kernels[2] = kernel_for("finish", finishing_threads(routine, rows));
    return 3;
}

struct routine row_reduction_routine(struct row_reduction reduction, int64_t rows,
                                     enum dtype operand, enum dtype result) {
    static const struct routine_type type = {.name = "row reduction",
                                             .scratch_bytes = scratch_bytes,
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    int64_t row = reduction.reduced * reduction.inner;
    return (struct routine){
        .type = &type,
        .operand = operand,
        .result = result,
        .rows = rows,
        .row_elements = reduction.inner,
        .inputs = {{.step = row, .high = row}, {.step = reduction.inner, .high = reduction.inner}},
        .sizes = {[ROW_KIND] = reduction.kind,
                  [ROW_REDUCED] = reduction.reduced,
                  [ROW_INNER] = reduction.inner,
                  [ROW_DDOF] = reduction.ddof,
                  [ROW_COUNTED] = reduction.counted,
                  [ROW_REPORTS_OVERFLOW] = reduction.reports_overflow},
    };
}
