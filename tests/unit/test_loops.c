// Holds every loop of every instruction set that the processor has to the baseline's bits.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <float.h>

#include "kernels/loops.h"

// After base/error.h, whose function `fail` cmocka's macro of that name would rewrite.
#include <cmocka.h>

enum {
    MOST = 4099, // elements
    GUARD = 128, // bytes, two of the widest vectors
    SENTINEL = 0xa5,
    SPECIALS =
        40, // the first SPECIALS^2 elements of two operands hold every pair of special values
};

static const size_t counts[] = {0, 1, 3, 7, 17, 63, 65, 255, MOST};

static const double special_floats[SPECIALS / 2] = {
    0,       0.5,          1,       2,       2.5,      3,   128,
    65520,   0x1p31,       0x1p32,  0x1p63,  0x1p64,   710, FLT_TRUE_MIN,
    FLT_MAX, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, INFINITY, NAN,
};

static const uint64_t special_integers[SPECIALS / 2] = {
    0,  1,  2,    3,    7,      8,      15,         16,         31,        32,
    63, 64, 0x7f, 0x80, 0x7fff, 0x8000, 0x7fffffff, 0x80000000, INT64_MAX, (uint64_t)INT64_MIN,
};

struct buffer {
    _Alignas(64) unsigned char bytes[2 * GUARD + (MOST + 1) * sizeof(union element)];
};

// A call of one of the loops: a cast if `op` is SCALAR_OP_COUNT.
struct call {
    enum scalar_op op;
    enum dtype from, to;
    const void *operands[3];
};

// An array starts one element past the guard, so that no array is aligned for a vector.
static size_t start_of(enum dtype dtype) {
    return GUARD + dtypes[dtype].size;
}

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

static union element float_element(enum dtype dtype, double value) {
    return dtype == DTYPE_FLOAT32 ? (union element){.f32 = (float)value}
                                  : (union element){.f64 = value};
}

// Special values first, then by turns any bits and moderate numbers.
static union element sample(enum dtype dtype, size_t index, size_t period) {
    size_t special = index / period % SPECIALS;
    bool is_special = index < SPECIALS * SPECIALS, negated = special % 2;
    if (dtype == DTYPE_BOOL)
        return (union element){.u8 = next_random() & 1};
    if (!is_special && index % 2)
        return (union element){.u64 = next_random()};
    if (dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64) {
        double special_float = negated ? -special_floats[special / 2] : special_floats[special / 2];
        return float_element(dtype,
                             is_special ? special_float : (double)(int64_t)next_random() * 0x1p-60);
    }
    uint64_t integer = is_special ? special_integers[special / 2] : next_random() % 70;
    return (union element){.u64 = negated ? -integer : integer};
}

static void *fill(struct buffer *buffer, enum dtype dtype, size_t period) {
    enum dtype part = dtype_real_part(dtype);
    size_t size = dtypes[part].size;
    unsigned char *next = buffer->bytes + start_of(dtype);
    for (size_t i = 0; i < MOST; i++)
        for (size_t at = 0; at < dtypes[dtype].size; at += size, next += size) {
            union element element = sample(part, i, at == 0 ? period : SPECIALS + 1 - period);
            memcpy(next, &element, size);
        }
    return buffer->bytes + start_of(dtype);
}

static struct call prepare(enum scalar_op op, enum dtype from, enum dtype to) {
    static struct buffer condition, first, second;
    const void *a = fill(&first, from, 1), *b = fill(&second, from, SPECIALS);
    if (op == SCALAR_WHERE)
        return (struct call){op, from, to, {fill(&condition, DTYPE_BOOL, 1), a, b}};
    return (struct call){op, from, to, {a, b}};
}

static struct label describe(const struct call *call) {
    return label_format("%s of %s to %s",
                        call->op == SCALAR_OP_COUNT ? "cast" : scalar_op_name(call->op),
                        dtypes[call->from].name, dtypes[call->to].name);
}

// Whether a NaN's bits are part of the result.
static bool copies_bits(enum scalar_op op) {
    return op == SCALAR_BYTESWAP || op == SCALAR_WHERE || op == SCALAR_REAL || op == SCALAR_IMAG ||
           op == SCALAR_COMPLEX;
}

static void run(const struct call *call, enum simd_level level, size_t count,
                struct buffer *result) {
    static struct buffer raw;
    size_t start = start_of(call->to), end = start + count * dtypes[call->to].size;
    memset(raw.bytes, SENTINEL, end + GUARD);
    if (call->op == SCALAR_OP_COUNT)
        loop_cast_at(level, call->from, call->to, raw.bytes + start, call->operands[0], count);
    else
        loop_scalar_at(level, call->op, call->from, raw.bytes + start, call->operands, count);
    for (size_t i = 0; i < GUARD; i++)
        if (raw.bytes[start - 1 - i] != SENTINEL || raw.bytes[end + i] != SENTINEL)
            fail_msg("%s, %s: wrote outside %zu elements", describe(call).text,
                     simd_level_name(level), count);
    const void *computed = raw.bytes + start;
    if (copies_bits(call->op) || call->op == SCALAR_CANONICAL ||
        !scalar_op_accepts(SCALAR_CANONICAL, call->to))
        memcpy(result->bytes, computed, end - start);
    else
        loop_scalar_at(SIMD_BASELINE, SCALAR_CANONICAL, call->to, result->bytes, &computed, count);
}

static void compare(const struct call *call, const char *variant, const struct buffer *expected,
                    const struct buffer *actual, size_t count) {
    size_t size = dtypes[call->to].size;
    for (size_t i = 0; i < count; i++)
        if (memcmp(expected->bytes + i * size, actual->bytes + i * size, size) != 0)
            fail_msg("%s, %s: element %zu of %zu is %s, not %s", describe(call).text, variant, i,
                     count,
                     dtype_format_element(call->to,
                                          dtype_element_at(call->to, actual->bytes, (int64_t)i))
                         .text,
                     dtype_format_element(call->to,
                                          dtype_element_at(call->to, expected->bytes, (int64_t)i))
                         .text);
}

// Gives each NaN another sign and payload.
static void disturb_nans(enum dtype dtype, void *array) {
    enum dtype part = dtype_real_part(dtype);
    size_t size = dtypes[part].size;
    for (size_t i = 0; i < MOST * dtypes[dtype].size / size; i++) {
        union element element = dtype_element_at(part, array, (int64_t)i);
        if (part == DTYPE_FLOAT32 && isnan(element.f32))
            element.u32 = (element.u32 ^ 0x80400000U) | 5;
        else if (part == DTYPE_FLOAT64 && isnan(element.f64))
            element.u64 = (element.u64 ^ 0x8008000000000000U) | 5;
        memcpy((char *)array + i * size, &element, size);
    }
}

static void check(enum scalar_op op, enum dtype from, enum dtype to) {
    static struct buffer expected, actual;
    struct call call = prepare(op, from, to);
    run(&call, SIMD_BASELINE, MOST, &expected);
    for (enum simd_level level = SIMD_BASELINE; level <= simd_level(); level++)
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            run(&call, level, counts[i], &actual);
            compare(&call, simd_level_name(level), &expected, &actual, counts[i]);
        }
    // A GPU's computed NaN has other bits than a CPU's, so those bits must not reach a number.
    if (copies_bits(op))
        return;
    disturb_nans(from, (void *)call.operands[0]);
    disturb_nans(from, (void *)call.operands[1]);
    run(&call, simd_level(), MOST, &actual);
    compare(&call, "other NaN bits", &expected, &actual, MOST);
}

static void scalar_loops_agree(void **state) {
    (void)state;
    print_message("instruction sets up to %s\n", simd_level_name(simd_level()));
    for (enum scalar_op op = 0; op < SCALAR_OP_COUNT; op++)
        for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
            if (scalar_op_accepts(op, dtype))
                check(op, dtype, scalar_op_result(op, dtype));
}

static void cast_loops_agree(void **state) {
    (void)state;
    for (enum dtype from = 0; from < DTYPE_COUNT; from++)
        for (enum dtype to = 0; to < DTYPE_COUNT; to++)
            if (scalar_cast_exists(from, to))
                check(SCALAR_OP_COUNT, from, to);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_loops_agree),
        cmocka_unit_test(cast_loops_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
