#include "plan/window.h"

#include <stdlib.h>

#include "base/shape.h"

#define MAX_GAP_ROWS 16
// Longer rows may have to be split among chunks, which a window of several rows prevents.
#define MAX_ABSORBED_ROW 65536

struct window window_simplify(const struct window windows[], struct window window, int64_t rows) {
    if (window.parent == CHUNK_ROWS)
        return window;
    const struct window *parent = &windows[window.parent];
    int64_t unit = window.unit;
    if (parent->parent != CHUNK_ROWS || parent->step % unit || parent->low % unit ||
        parent->high % unit)
        return window;
    // The parent's clipping is lost here, so its reach may be far beyond the arrays.
    double reach = (double)llabs(parent->step) * (double)rows + (double)llabs(parent->low) +
                   (double)llabs(parent->high);
    if (reach / (double)unit * (double)llabs(window.step) > 0x1p60)
        return window;
    int64_t from_first = parent->low / unit * window.step;
    int64_t from_last = (parent->high / unit - 1) * window.step;
    return (struct window){.parent = CHUNK_ROWS,
                           .unit = 1,
                           .step = parent->step / unit * window.step,
                           .low = min_int64(from_first, from_last) + window.low,
                           .high = max_int64(from_first, from_last) + window.high,
                           .limit = window.limit};
}

bool window_equal(const struct window *a, const struct window *b) {
    return a->parent == b->parent && a->unit == b->unit && a->step == b->step && a->low == b->low &&
           a->high == b->high && a->limit == b->limit;
}

bool window_absorb(struct window *a, const struct window *b) {
    int64_t row = llabs(a->step), gap = max_int64(a->low - b->high, b->low - a->high);
    if (a->parent != b->parent || a->unit != b->unit || a->step != b->step ||
        row > MAX_ABSORBED_ROW || gap > MAX_GAP_ROWS * row)
        return false;
    a->low = min_int64(a->low, b->low);
    a->high = max_int64(a->high, b->high);
    return true;
}

static struct span apply(const struct window *window, struct span parent) {
    if (parent.count == 0)
        return (struct span){0, 0};
    int64_t from_first = parent.first / window->unit * window->step;
    int64_t from_last = (parent.first + parent.count - 1) / window->unit * window->step;
    int64_t first = max_int64(min_int64(from_first, from_last) + window->low, 0);
    int64_t end = min_int64(max_int64(from_first, from_last) + window->high, window->limit);
    return end > first ? (struct span){first, end - first} : (struct span){0, 0};
}

void windows_apply(const struct window windows[], int count, struct span rows,
                   struct span spans[]) {
    for (int i = 0; i < count; i++)
        spans[i] =
            apply(&windows[i], windows[i].parent == CHUNK_ROWS ? rows : spans[windows[i].parent]);
}

static bool starts_on_rows(const struct window *window, int64_t unit) {
    return window->step % unit == 0 && window->low % unit == 0;
}

void windows_bound(const struct window windows[], int count, int64_t rows, int64_t counts[]) {
    for (int i = 0; i < count; i++) {
        const struct window *window = &windows[i];
        int64_t touched = rows;
        if (window->parent != CHUNK_ROWS)
            touched = divide_up(counts[window->parent], window->unit) +
                      !starts_on_rows(&windows[window->parent], window->unit);
        int64_t reach = max_int64(touched - 1, 0) * llabs(window->step);
        counts[i] = min_int64(reach + window->high - window->low, window->limit);
    }
}
