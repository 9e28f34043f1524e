// These loops run kernels/products/shortlist.h on the CPU, as a part of loops_simd.c. A vector's
// lanes are rows here, so b is read as it lies: packing it would cost more than the few rows of a
// check do.

#define FLOAT_LANES (VECTOR_BYTES / (int)sizeof(float))
// Eight chains at once hide the latency of a multiply-add. Only AVX-512 has registers for sixteen.
#define CHAINS 8
#define BAND_VECTORS (VECTOR_BYTES == 64 ? 2 : 1)

typedef int32_t float_mask __attribute__((vector_size(VECTOR_BYTES)));

// Applies larger_cell to each pair of lanes.
PORTABLE vector_f32 larger_cells(vector_f32 a, vector_f32 b) {
    float_mask keeps_a = (a > b) | (a != a); // NOLINT(misc-redundant-expression): tests for NaN
    return (vector_f32)(((float_mask)a & keeps_a) | ((float_mask)b & ~keeps_a));
}

// Packs rows of a into scratch as (vectors, terms, lanes). Rows past the last repeat the last.
static void pack_rows(const struct routine_call *call, int64_t first_row, int rows) {
    int64_t terms = call->sizes[MATRIX_TERMS];
    for (int row = 0; row < divide_up(rows, FLOAT_LANES) * FLOAT_LANES; row++) {
        const float *from = terms_of_row(call, first_row + (row < rows ? row : rows - 1));
        float *to = (float *)call->scratch + (row - row % FLOAT_LANES) * terms + row % FLOAT_LANES;
        for (int64_t term = 0; term < terms; term++)
            to[term * FLOAT_LANES] = from[term];
    }
}

// Raises `largest` to the cells of CHAINS columns. A constant `vectors` keeps all in registers.
PORTABLE void raise_maxima(const struct routine_call *call, const float *band, int vectors,
                           int64_t first_column, vector_f32 largest[BAND_VECTORS]) {
    int64_t terms = call->sizes[MATRIX_TERMS];
    const float *columns[CHAINS];
    vector_f32 sums[BAND_VECTORS][CHAINS] = {0};
    UNROLL
    for (int chain = 0; chain < CHAINS; chain++)
        columns[chain] = terms_of_column(call, first_column + chain);
    // The processor's own prefetching does not see that the eight columns, read by turns, are one
    // stream.
    uintptr_t ahead = (uintptr_t)terms_of_column(call, first_column + 2 * CHAINS);
    for (int64_t term = 0; term < terms; term++, ahead += sizeof(float[CHAINS])) {
        __builtin_prefetch((const void *)ahead, 0, 2); // NOLINT(performance-no-int-to-ptr)
        UNROLL
        for (int i = 0; i < vectors; i++) {
            vector_f32 rows = load_f32(&band[(i * terms + term) * FLOAT_LANES]);
            UNROLL
            for (int chain = 0; chain < CHAINS; chain++)
                sums[i][chain] = add_scaled_f32(sums[i][chain], columns[chain][term], rows);
        }
    }
    UNROLL
    for (int i = 0; i < vectors; i++) {
        UNROLL
        for (int chain = 0; chain < CHAINS; chain++)
            largest[i] = larger_cells(largest[i], sums[i][chain]);
    }
}

static void find_band_maxima(const struct routine_call *call, const float *band, int64_t first_row,
                             int rows, int64_t group) {
    vector_f32 largest[BAND_VECTORS];
    for (int i = 0; i < BAND_VECTORS; i++)
        largest[i] = (vector_f32){0} - INFINITY;
    for (int column = 0; column < GROUP_COLUMNS; column += CHAINS) {
        if (rows <= FLOAT_LANES)
            raise_maxima(call, band, 1, group * GROUP_COLUMNS + column, largest);
        else
            raise_maxima(call, band, BAND_VECTORS, group * GROUP_COLUMNS + column, largest);
    }
    int64_t groups = count_groups(call->sizes);
    float *maxima = (float *)call->output + first_row * groups + group;
    for (int row = 0; row < rows; row++)
        maxima[row * groups] = settle_f32(largest[row / FLOAT_LANES][row % FLOAT_LANES]);
}

static void find_group_maxima(const struct routine_call *call) {
    const int band_rows = BAND_VECTORS * FLOAT_LANES;
    for (int64_t first = 0; first < call->rows; first += PACKED_ROWS) {
        int rows = clamp_count(call->rows - first, PACKED_ROWS);
        pack_rows(call, first, rows);
        for (int64_t group = 0; group < count_groups(call->sizes); group++)
            for (int row = 0; row < rows; row += band_rows)
                find_band_maxima(call, (float *)call->scratch + row * call->sizes[MATRIX_TERMS],
                                 first + row, clamp_count(rows - row, band_rows), group);
    }
}

static void multiply_columns(const struct routine_call *call, const float *row,
                             int64_t first_column, float cells[CHAINS]) {
    const float *columns[CHAINS];
    float sums[CHAINS] = {0};
    for (int chain = 0; chain < CHAINS; chain++)
        columns[chain] = terms_of_column(call, first_column + chain);
    for (int64_t term = 0; term < call->sizes[MATRIX_TERMS]; term++) {
        UNROLL
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = multiply_add_f32(row[term], columns[chain][term], sums[chain]);
    }
    for (int chain = 0; chain < CHAINS; chain++)
        cells[chain] = chosen_cell(call, first_column + chain, sums[chain]);
}

static void multiply_groups(const struct routine_call *call) {
    int64_t k = call->sizes[CHOSEN_GROUPS];
    for (int64_t chosen = 0; chosen < call->rows * k; chosen++)
        for (int column = 0; column < GROUP_COLUMNS; column += CHAINS)
            multiply_columns(call, terms_of_row(call, chosen / k),
                             first_chosen_column(call, chosen) + column,
                             (float *)call->output + chosen * GROUP_COLUMNS + column);
}
