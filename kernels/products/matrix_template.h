// This template multiplies matrices on the CPU, as a part of loops_template.h. A patch of results
// stays in registers over a panel's terms, and its chains wait in the output for the next panel.

// Twelve sums, two vectors of b and one of a fit AVX2's sixteen registers.
#define PATCH_ROWS 6
#define STRIP (2 * LANES)
#define PANEL_COLUMNS (PANEL_WIDTH_BYTES / (int)sizeof(T))

// Packs a panel of b as (strips, terms, STRIP), with zeros past the last column.
static void NAME(pack_panel)(T *restrict panel, const T *restrict b, struct factor layout,
                             int columns, int terms) {
    for (int first = 0; first < columns; first += STRIP, panel += terms * STRIP) {
        const T *from = b + first * layout.line_step;
        int live = clamp_count(columns - first, STRIP);
        if (live == STRIP && layout.line_step == 1) {
            for (int term = 0; term < terms; term++)
                memcpy(&panel[term * STRIP], &from[term * layout.term_step], sizeof(T[STRIP]));
            continue;
        }
        if (live < STRIP)
            memset(panel, 0, (size_t)terms * sizeof(T[STRIP]));
        for (int column = 0; column < live; column++)
            for (int term = 0; term < terms; term++)
                panel[term * STRIP + column] =
                    from[column * layout.line_step + term * layout.term_step];
    }
}

static void NAME(multiply_patch)(T *results, int64_t step, bool resume,
                                 const T *const rows[PATCH_ROWS], const T *strip, int terms) {
    VECTOR sums[PATCH_ROWS][2];
    UNROLL
    for (int i = 0; i < PATCH_ROWS; i++) {
        sums[i][0] = resume ? NAME(load)(&results[i * step]) : (VECTOR){0};
        sums[i][1] = resume ? NAME(load)(&results[i * step + LANES]) : (VECTOR){0};
    }
    for (int term = 0; term < terms; term++, strip += STRIP) {
        VECTOR left = NAME(load)(strip), right = NAME(load)(strip + LANES);
        UNROLL
        for (int i = 0; i < PATCH_ROWS; i++) {
            sums[i][0] = NAME(add_scaled)(sums[i][0], rows[i][term], left);
            sums[i][1] = NAME(add_scaled)(sums[i][1], rows[i][term], right);
        }
    }
    UNROLL
    for (int i = 0; i < PATCH_ROWS; i++) {
        NAME(store)(&results[i * step], sums[i][0]);
        NAME(store)(&results[i * step + LANES], sums[i][1]);
    }
}

// Multiplies a patch that reaches past the results.
static void NAME(multiply_edge)(T *results, int64_t step, bool resume,
                                const T *const rows[PATCH_ROWS], const T *strip, int terms,
                                int live_rows, int live_columns) {
    T patch[PATCH_ROWS * STRIP] = {0};
    for (int i = 0; resume && i < live_rows; i++)
        memcpy(&patch[i * STRIP], &results[i * step], (size_t)live_columns * sizeof(T));
    NAME(multiply_patch)(patch, STRIP, resume, rows, strip, terms);
    for (int i = 0; i < live_rows; i++)
        memcpy(&results[i * step], &patch[i * STRIP], (size_t)live_columns * sizeof(T));
}

// Multiplies all rows of a by one panel. `a` and `results` point at the panel's first term and
// first column; `done` terms came before.
static void NAME(multiply_panel)(T *results, const T *a, const T *panel, const struct piece *piece,
                                 int columns, int done, int terms) {
    T packed[PATCH_ROWS][PANEL_TERMS];
    int64_t step = piece->result_step;
    for (int64_t row = 0; row < piece->rows; row += PATCH_ROWS) {
        int live = clamp_count(piece->rows - row, PATCH_ROWS);
        const T *rows[PATCH_ROWS];
        for (int i = 0; i < PATCH_ROWS; i++) {
            int line = i < live ? i : 0;
            rows[i] =
                piece->a.term_step == 1 ? &a[(row + line) * piece->a.line_step] : packed[line];
        }
        for (int i = 0; piece->a.term_step != 1 && i < live; i++)
            for (int term = 0; term < terms; term++)
                packed[i][term] = a[row + i + term * piece->a.term_step];
        T *band = &results[row * step];
        for (int first = 0; first < columns; first += STRIP) {
            const T *strip = &panel[first * terms];
            if (live == PATCH_ROWS && first + STRIP <= columns)
                NAME(multiply_patch)(band + first, step, done > 0, rows, strip, terms);
            else
                NAME(multiply_edge)
            (band + first, step, done > 0, rows, strip, terms, live,
             clamp_count(columns - first, STRIP));
        }
        for (int i = 0; done + terms == piece->terms && i < live; i++)
            for (int column = 0; column < columns; column++)
                band[i * step + column] = settle(band[i * step + column]);
    }
}

static void NAME(multiply_by_panels)(T *results, const T *a, const T *b, const struct piece *piece,
                                     T *panel) {
    for (int64_t first = 0; first < piece->columns; first += PANEL_COLUMNS) {
        int columns = clamp_count(piece->columns - first, PANEL_COLUMNS);
        for (int done = 0; done < piece->terms; done += PANEL_TERMS) {
            int terms = clamp_count(piece->terms - done, PANEL_TERMS);
            const T *corner = &b[first * piece->b.line_step + done * piece->b.term_step];
            NAME(pack_panel)(panel, corner, piece->b, columns, terms);
            NAME(multiply_panel)
            (results + first, &a[done * piece->a.term_step], panel, piece, columns, done, terms);
        }
    }
}

static void NAME(multiply_by_cells)(T *results, const T *a, const T *b, const struct piece *piece) {
    for (int64_t row = 0; row < piece->rows; row++)
        for (int64_t column = 0; column < piece->columns; column++)
            results[row * piece->result_step + column] =
                chain(&a[row * piece->a.line_step], piece->a.term_step,
                      &b[column * piece->b.line_step], piece->b.term_step, piece->terms);
}

static void NAME(multiply)(const struct routine_call *call) {
    for (int64_t index = 0; index < count_pieces(call->sizes, call->rows); index++) {
        struct piece piece = piece_of(call, index);
        const T *a = (const T *)call->inputs[0] + piece.a.start;
        const T *b = (const T *)call->inputs[1] + piece.b.start;
        T *results = (T *)call->output + piece.result_start;
        int64_t cells = piece.rows * piece.columns;
        // So small a piece would not repay the packing.
        if (cells <= 2 || cells * piece.terms <= 64)
            NAME(multiply_by_cells)(results, a, b, &piece);
        else
            NAME(multiply_by_panels)(results, a, b, &piece, call->scratch);
    }
}
