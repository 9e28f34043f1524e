// This template runs sort and argtopk on the CPU, for elements of WIDTH bits, and undefines WIDTH.
// Everything here sorts upwards and is stable; argtopk inverts its keys.

#define WORD JOIN(JOIN(uint, WIDTH), _t)
#define ALL_ONES JOIN(JOIN(UINT, WIDTH), _MAX)
#define NAME(name) JOIN(name##_, WIDTH)
#define RULE NAME(key_rule)
#define LIST struct NAME(list)
#define CANDIDATES struct NAME(candidates)
#define LANES (LANE_BYTES / (WIDTH / 8))

#include "kernels/ordering/key_template.h"

// Inserts element `position` of each lane's row into that lane's sorted list, whose slots 1 to
// `last` count. Slot 0 holds zeros, which nothing goes before.
PORTABLE void NAME(insert_in_lanes)(WORD best[restrict][LANES], WORD places[restrict][LANES],
                                    const WORD keys[restrict LANES], WORD position, int64_t last) {
    for (int64_t slot = last; slot > 0; slot--) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            WORD key = keys[lane], own = best[slot][lane], before = best[slot - 1][lane];
            WORD own_place = places[slot][lane], place_before = places[slot - 1][lane];
            WORD least = key < own ? key : own, place = key < own ? position : own_place;
            best[slot][lane] = key < before ? before : least;
            places[slot][lane] = key < before ? place_before : place;
        }
    }
}

// Leaves in places[1 + i][lane] the position of the i-th element of row `lane`, in the order of
// key ^ flip. No branch depends on the data.
static void NAME(order_lanes)(const struct routine_call *call, const WORD *rows, int64_t count,
                              WORD flip, WORD places[restrict][LANES]) {
    int64_t length = call->sizes[ORDER_LENGTH], kept = call->sizes[ORDER_KEPT];
    RULE rule = NAME(rule_of)(call);
    _Alignas(64) WORD keys[SHORT_ROW][LANES], best[SHORT_ROW + 1][LANES];
    for (int64_t lane = 0; lane < LANES; lane++) {
        const WORD *row = rows + min_int64(lane, count - 1) * length;
        for (int64_t i = 0; i < length; i++)
            keys[i][lane] = row[i];
        best[0][lane] = places[0][lane] = 0;
    }
    for (int64_t i = 0; i < length; i++) {
        for (int lane = 0; lane < LANES; lane++)
            keys[i][lane] = NAME(key_of)(rule, keys[i][lane]) ^ flip;
        for (int lane = 0; i < kept && lane < LANES; lane++) {
            best[i + 1][lane] = keys[i][lane];
            places[i + 1][lane] = (WORD)i;
        }
        NAME(insert_in_lanes)(best, places, keys[i], (WORD)i, min_int64(i + 1, kept));
    }
}

static void NAME(order_short_rows)(const struct routine_call *call, bool argtopk) {
    int64_t length = call->sizes[ORDER_LENGTH], kept = call->sizes[ORDER_KEPT];
    _Alignas(64) WORD places[SHORT_ROW + 1][LANES];
    for (int64_t first = 0; first < call->rows; first += LANES) {
        const WORD *rows = (const WORD *)call->inputs[0] + block_at(call, first).start;
        int64_t count = min_int64(call->rows - first, LANES);
        NAME(order_lanes)(call, rows, count, argtopk ? ALL_ONES : 0, places);
        for (int64_t lane = 0; lane < count; lane++) {
            int64_t start = (first + lane) * kept;
            for (int64_t i = 0; argtopk && i < kept; i++)
                ((int64_t *)call->output)[start + i] = (int64_t)places[1 + i][lane];
            for (int64_t i = 0; !argtopk && i < kept; i++)
                ((WORD *)call->output)[start + i] =
                    rows[lane * length + (int64_t)places[1 + i][lane]];
        }
    }
}

struct NAME(list) {
    WORD *words;
    uint32_t *positions; // NULL if only the words are sorted
};

// Sorts a list by the keys of its words, a byte at a time. The two lists may change places.
PORTABLE void NAME(radix_sort)(RULE rule, LIST *list, LIST *spare, int64_t count) {
    int64_t starts[WIDTH / 8][256] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        WORD key = NAME(key_of)(rule, list->words[i]);
        UNROLL
        for (int digit = 0; digit < WIDTH / 8; digit++)
            starts[digit][key >> 8 * digit & 255]++;
    }
    for (int digit = 0; digit < WIDTH / 8; digit++) {
        LIST from = *list, to = *spare;
        int64_t *next = starts[digit], total = 0;
        if (next[NAME(key_of)(rule, from.words[0]) >> 8 * digit & 255] == count)
            continue;
        for (int value = 0; value < 256; value++) {
            total += next[value];
            next[value] = total - next[value];
        }
        for (int64_t i = 0; i < count; i++) {
            WORD word = from.words[i];
            int64_t at = next[NAME(key_of)(rule, word) >> 8 * digit & 255]++;
            to.words[at] = word;
            if (from.positions)
                to.positions[at] = from.positions[i];
        }
        *list = to;
        *spare = from;
    }
}

static void NAME(sort)(const struct routine_call *call) {
    int64_t length = call->sizes[ORDER_LENGTH];
    if (length <= SHORT_ROW) {
        NAME(order_short_rows)(call, false);
        return;
    }
    size_t bytes = (size_t)length * sizeof(WORD);
    for (int64_t row = 0; row < call->rows; row++) {
        WORD *output = (WORD *)call->output + row * length;
        LIST list = {output, NULL}, spare = {call->scratch, NULL};
        memcpy(output, (const WORD *)call->inputs[0] + block_at(call, row).start, bytes);
        NAME(radix_sort)(NAME(rule_of)(call), &list, &spare, length);
        if (list.words != output)
            memcpy(output, list.words, bytes);
    }
}

// The candidates are the elements seen so far that may be among the largest, held as their inverted
// keys.
struct NAME(candidates) {
    LIST list, spare;
    int64_t count, kept, capacity;
    WORD bound; // once `kept` elements are in, only a lower word can still win
};

static void NAME(keep_best)(CANDIDATES *candidates) {
    RULE unsigned_order = {.ceiling = ALL_ONES};
    if (candidates->kept > INSERTED_CANDIDATES)
        NAME(radix_sort)(unsigned_order, &candidates->list, &candidates->spare, candidates->count);
    candidates->count = candidates->kept;
    candidates->bound = candidates->list.words[candidates->kept - 1];
}

PORTABLE void NAME(admit)(CANDIDATES *candidates, WORD word, int64_t position) {
    LIST list = candidates->list;
    bool inserts = candidates->kept <= INSERTED_CANDIDATES;
    int64_t at = candidates->count++;
    for (; inserts && at > 0 && word < list.words[at - 1]; at--) {
        list.words[at] = list.words[at - 1];
        list.positions[at] = list.positions[at - 1];
    }
    list.words[at] = word;
    list.positions[at] = (uint32_t)position;
    if (candidates->count >= (inserts ? candidates->kept : candidates->capacity))
        NAME(keep_best)(candidates);
}

PORTABLE WORD NAME(inverted_key)(RULE rule, WORD bits) {
    return NAME(key_of)(rule, bits) ^ ALL_ONES;
}

static void NAME(filter_block)(RULE rule, const WORD *elements, int64_t length,
                               CANDIDATES *candidates) {
    int64_t first =
        candidates->kept <= INSERTED_CANDIDATES ? candidates->kept : candidates->capacity;
    first = min_int64(first, length);
    candidates->count = 0;
    for (int64_t i = 0; i < first; i++)
        NAME(admit)(candidates, NAME(inverted_key)(rule, elements[i]), i);
    for (; first < length; first += STRIP) {
        int64_t end = min_int64(first + STRIP, length);
        WORD largest = 0;
        for (int64_t i = first; i < end; i++) {
            WORD code = NAME(encode)(rule, elements[i]);
            largest = code > largest ? code : largest;
        }
        if (NAME(inverted_key)(rule, NAME(decode)(rule, largest)) >= candidates->bound)
            continue;
        for (int64_t i = first; i < end; i++)
            if (NAME(inverted_key)(rule, elements[i]) < candidates->bound)
                NAME(admit)(candidates, NAME(inverted_key)(rule, elements[i]), i);
    }
    NAME(keep_best)(candidates);
}

static void NAME(argtopk)(const struct routine_call *call) {
    if (call->sizes[ORDER_LENGTH] <= SHORT_ROW && call->sizes[ORDER_BLOCKS] == 1) {
        NAME(order_short_rows)(call, true);
        return;
    }
    int64_t kept = call->sizes[ORDER_KEPT], capacity = candidate_capacity(call->sizes);
    uint32_t *positions = call->scratch;
    WORD *words = (WORD *)(positions + 2 * capacity);
    CANDIDATES candidates = {.list = {words, positions},
                             .spare = {words + capacity, positions + capacity},
                             .kept = kept,
                             .capacity = capacity};
    for (int64_t index = 0; index < call->rows; index++) {
        struct block block = block_at(call, index);
        const WORD *elements = (const WORD *)call->inputs[0] + block.start;
        NAME(filter_block)(NAME(rule_of)(call), elements, block.length, &candidates);
        for (int64_t i = 0; i < kept; i++)
            ((int64_t *)call->output)[index * kept + i] =
                block.offset + candidates.list.positions[i];
    }
}

#undef LANES
#undef CANDIDATES
#undef LIST
#undef RULE
#undef NAME
#undef ALL_ONES
#undef WORD
#undef WIDTH
