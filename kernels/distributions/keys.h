// These functions turn elements into unsigned keys of the same width and order, on host and device.
// -0.0 is below 0.0, and every NaN has the key of all ones.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_KEYS_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_KEYS_H

#include "kernels/distributions/cells.h"

struct key_rule {
    enum wide_type type;
    int bytes;
};

PORTABLE uint64_t largest_key(struct key_rule rule) {
    return ~(uint64_t)0 >> (64 - 8 * rule.bytes);
}

PORTABLE bool is_nan_key(uint64_t key, struct key_rule rule) {
    return rule.type == WIDE_FLOAT && key == largest_key(rule);
}

PORTABLE uint64_t key_at(const void *array, int64_t index, struct key_rule rule) {
    uint64_t bits = rule.bytes == 1   ? ((const uint8_t *)array)[index]
                    : rule.bytes == 2 ? ((const uint16_t *)array)[index]
                    : rule.bytes == 4 ? ((const uint32_t *)array)[index]
                                      : ((const uint64_t *)array)[index];
    uint64_t ones = largest_key(rule), sign = ones / 2 + 1;
    if (rule.type != WIDE_FLOAT)
        return rule.type == WIDE_SIGNED ? bits ^ sign : bits;
    uint64_t infinity = rule.bytes == 4 ? 0x7f800000 : 0x7ff0000000000000;
    uint64_t if_negative = (0 - (bits >> (8 * rule.bytes - 1))) & ones;
    return (bits & ~sign) > infinity ? ones : bits ^ (if_negative | sign);
}

// Stores the element that has the key.
PORTABLE void store_key(void *array, int64_t index, uint64_t key, struct key_rule rule) {
    uint64_t sign = largest_key(rule) / 2 + 1;
    uint64_t bits = rule.type == WIDE_UNSIGNED ? key : key ^ sign;
    if (rule.type == WIDE_FLOAT && key < sign)
        bits = ~key;
    if (is_nan_key(key, rule))
        bits = rule.bytes == 4 ? 0x7fc00000 : 0x7ff8000000000000;
    if (rule.bytes == 8)
        ((uint64_t *)array)[index] = bits;
    else if (rule.bytes == 4)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else if (rule.bytes == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else
        ((uint8_t *)array)[index] = (uint8_t)bits;
}

// These index the `sizes` of the routines of kernels/distributions/order.h.
enum {
    ORDER_TARGETS,
    ORDER_REDUCED,
    ORDER_INNER,
    ORDER_SHIFT,
    ORDER_BITS,
    ORDER_ROW,
};

#endif
