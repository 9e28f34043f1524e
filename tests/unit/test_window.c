// Windows against their definition, element by element.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/shape.h"
#include "plan/window.h"

#include <cmocka.h>

enum {
    DEPTH = 4,
    ROWS = 13,
    TRIALS = 20000,
};

static int64_t draw(int64_t low, int64_t high) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return low + (int64_t)(state >> 33) % (high - low + 1);
}

// Each window is the parent of the next.
static void draw_chain(struct window chain[DEPTH]) {
    int64_t row = draw(1, 6);
    chain[0] = (struct window){CHUNK_ROWS, 1, row, 0, row, row * ROWS};
    for (int i = 1; i < DEPTH; i++) {
        int64_t step = draw(-4, 4), low = draw(-3, 3) + (step < 0 ? 60 : 0);
        chain[i] = (struct window){i - 1, draw(1, 3), step, low, low + draw(1, 6), draw(1, 90)};
    }
}

static void assert_covers(struct span span, const struct window *window, struct span parent) {
    for (int64_t element = parent.first; element < parent.first + parent.count; element++) {
        int64_t start = element / window->unit * window->step;
        for (int64_t needed = start + window->low; needed < start + window->high; needed++)
            if (needed >= 0 && needed < window->limit)
                assert_in_range(needed, span.first, span.first + span.count - 1);
    }
    assert_true(span.first >= 0 && span.first + span.count <= window->limit);
}

static void spans_hold_what_is_needed_and_fit_their_buffers(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct window chain[DEPTH], simplified[DEPTH];
        draw_chain(chain);
        for (int i = 0; i < DEPTH; i++)
            simplified[i] = window_simplify(simplified, chain[i], ROWS);
        int64_t chunk_rows = draw(1, ROWS), bounds[DEPTH];
        windows_bound(simplified, DEPTH, chunk_rows, bounds);
        for (int64_t first = 0; first < ROWS; first += chunk_rows) {
            struct span rows = {first, min_int64(chunk_rows, ROWS - first)}, spans[DEPTH];
            windows_apply(simplified, DEPTH, rows, spans);
            for (int i = 0; i < DEPTH; i++) {
                assert_covers(spans[i], &chain[i], i ? spans[i - 1] : rows);
                assert_in_range(spans[i].count, 0, bounds[i]);
            }
        }
    }
}

// Without this, k differences of an array would take 2^k buffers.
static void shifts_in_either_order_are_one_window(void **state) {
    (void)state;
    struct window windows[3] = {{CHUNK_ROWS, 1, 1, 0, 1, 8}};
    windows[1] = window_simplify(windows, (struct window){0, 1, 1, 1, 2, 9}, 8);
    windows[2] = window_simplify(windows, (struct window){0, 1, 1, 0, 1, 9}, 8);
    struct window early = window_simplify(windows, (struct window){1, 1, 1, 0, 1, 10}, 8);
    struct window late = window_simplify(windows, (struct window){2, 1, 1, 1, 2, 10}, 8);
    assert_true(window_equal(&early, &late));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_hold_what_is_needed_and_fit_their_buffers),
        cmocka_unit_test(shifts_in_either_order_are_one_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
