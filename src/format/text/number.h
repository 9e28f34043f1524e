// Decimal numerals to binary, correctly rounded and whatever the locale.
#ifndef GPUBATCH_FORMAT_TEXT_NUMBER_H
#define GPUBATCH_FORMAT_TEXT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/text.h"

// The value is the digits, read as an integer, times 10^exponent.
struct numeral {
    const char *begin, *end; // borrowed: the digits, perhaps with a decimal mark among them
    uint64_t digits;         // meaningless if `long_digits`
    int64_t exponent;
    int64_t decimals; // digits after the mark
    bool negative;
    bool long_digits; // more than 19, leading zeros apart
};

// Call once before numeral_store. Any thread may.
void numeral_prepare(void);

// Reads the numeral that starts at `at`, and returns where it stops, or NULL if there is none.
const char *numeral_scan(const char *at, const char *end, char mark, struct numeral *numeral);

// Stores one element of a type that is not complex or for storage only. Floats are rounded once.
// Returns false if an integer or a bool cannot hold the value exactly.
bool numeral_store(const struct numeral *numeral, enum dtype dtype, void *element);

// Whether the values are equal. Numerals with long digits equal none.
bool numeral_equal(struct numeral a, struct numeral b);

#endif
