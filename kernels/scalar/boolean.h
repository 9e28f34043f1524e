// This header defines the scalar functions on booleans, which are bytes that hold 0 or 1.
#ifndef GPUBATCH_KERNELS_SCALAR_BOOLEAN_H
#define GPUBATCH_KERNELS_SCALAR_BOOLEAN_H

#include "kernels/portable.h"

#define T uint8_t
#define NAME(name) name##_bool
#define CAST_TO(suffix) cast_bool_##suffix
#include "kernels/scalar/cast_to_integer_template.h"
#include "kernels/scalar/real_template.h"
#undef T
#undef NAME
#undef CAST_TO

PORTABLE uint8_t add_bool(uint8_t a, uint8_t b) {
    return a | b;
}

PORTABLE uint8_t multiply_bool(uint8_t a, uint8_t b) {
    return a & b;
}

PORTABLE uint8_t bitwise_and_bool(uint8_t a, uint8_t b) {
    return a & b;
}

PORTABLE uint8_t bitwise_or_bool(uint8_t a, uint8_t b) {
    return a | b;
}

PORTABLE uint8_t bitwise_xor_bool(uint8_t a, uint8_t b) {
    return a ^ b;
}

PORTABLE uint8_t minimum_bool(uint8_t a, uint8_t b) {
    return a & b;
}

PORTABLE uint8_t maximum_bool(uint8_t a, uint8_t b) {
    return a | b;
}

PORTABLE uint8_t invert_bool(uint8_t a) {
    return a ^ 1;
}

#endif
