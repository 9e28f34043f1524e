// This template defines the loops of every scalar function on one type. The includer defines
// COLUMN, which picks the type's column of kernels/scalar_ops.def, and these, which this file
// undefines: T, SUFFIX, for a complex type PART, and for a real float COMPOSED, the complex type
// made of two.
//
// There is one loop per form. Each is inlined with its function, which lets it vectorise.

#define NAME(name) JOIN(name, SUFFIX)
#ifndef PART
#define PART T
#endif

PORTABLE void NAME(each_unary)(T (*function)(T), T *restrict result, const T *a, size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i]);
}

PORTABLE void NAME(each_binary)(T (*function)(T, T), T *restrict result, const T *a, const T *b,
                                size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i], b[i]);
}

PORTABLE void NAME(each_test)(uint8_t (*function)(T), uint8_t *restrict result, const T *a,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i]);
}

PORTABLE void NAME(each_compare)(uint8_t (*function)(T, T), uint8_t *restrict result, const T *a,
                                 const T *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i], b[i]);
}

PORTABLE void NAME(each_select)(T (*function)(uint8_t, T, T), T *restrict result,
                                const uint8_t *condition, const T *a, const T *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(condition[i], a[i], b[i]);
}

PORTABLE void NAME(each_part)(PART (*function)(T), PART *restrict result, const T *a,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i]);
}

#define LOOP_unary(name) NAME(each_unary)(NAME(name), result, operands[0], count)
#define LOOP_binary(name) NAME(each_binary)(NAME(name), result, operands[0], operands[1], count)
#define LOOP_test(name) NAME(each_test)(NAME(name), result, operands[0], count)
#define LOOP_compare(name) NAME(each_compare)(NAME(name), result, operands[0], operands[1], count)
#define LOOP_select(name)                                                                          \
    NAME(each_select)(NAME(name), result, operands[0], operands[1], operands[2], count)
#define LOOP_part(name) NAME(each_part)(NAME(name), result, operands[0], count)
#define LOOP_compose(name) NAME(each_compose)(NAME(name), result, operands[0], operands[1], count)

#ifdef COMPOSED

PORTABLE void NAME(each_compose)(COMPOSED (*function)(T, T), COMPOSED *restrict result, const T *a,
                                 const T *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = function(a[i], b[i]);
}

// Makes a vector pass over all elements, then a scalar one over the rare ones, if there are any.
PORTABLE void NAME(each_split)(T (*function)(T), T (*common)(T), bool (*is_rare)(T),
                               T *restrict result, const T *a, size_t count) {
    unsigned any_rare = 0;
    for (size_t i = 0; i < count; i++) {
        result[i] = common(a[i]);
        any_rare |= is_rare(a[i]);
    }
    for (size_t i = 0; any_rare && i < count; i++)
        if (is_rare(a[i]))
            result[i] = function(a[i]);
}

PORTABLE void NAME(each_split2)(T (*function)(T, T), T (*common)(T, T), bool (*is_rare)(T, T),
                                T *restrict result, const T *a, const T *b, size_t count) {
    unsigned any_rare = 0;
    for (size_t i = 0; i < count; i++) {
        result[i] = common(a[i], b[i]);
        any_rare |= is_rare(a[i], b[i]);
    }
    for (size_t i = 0; any_rare && i < count; i++)
        if (is_rare(a[i], b[i]))
            result[i] = function(a[i], b[i]);
}

#define LOOP_split(name)                                                                           \
    NAME(each_split)                                                                               \
    (NAME(name), NAME(name##_common), NAME(name##_is_rare), result, operands[0], count)
#define LOOP_split2(name)                                                                          \
    NAME(each_split2)                                                                              \
    (NAME(name), NAME(name##_common), NAME(name##_is_rare), result, operands[0], operands[1], count)

#else

#define LOOP_split LOOP_unary
#define LOOP_split2 LOOP_binary

#endif

#define CASE_0(id, loop)
#define CASE_1(id, loop)                                                                           \
    case id:                                                                                       \
        loop;                                                                                      \
        break;

static void NAME(scalar_loop)(enum scalar_op op, void *result, const void *const operands[],
                              size_t count) {
    switch (op) {
#define SCALAR_OP(id, name, form, ...)                                                             \
    JOIN(CASE_, COLUMN(__VA_ARGS__))(SCALAR_##id, LOOP_##form(name))
#include "kernels/scalar_ops.def"
#undef SCALAR_OP
    default:
        abort();
    }
}

#undef T
#undef SUFFIX
#undef PART
#undef COMPOSED
#undef NAME
#undef LOOP_split
#undef LOOP_split2
