// This module converts decimal numerals to binary, correctly rounded and whatever the locale. A
// numeral borrows its text.
#ifndef GPUBATCH_FORMAT_TEXT_NUMBER_H
#define GPUBATCH_FORMAT_TEXT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/text.h"

// A numeral's value is its digits, read as an integer, times 10^exponent.
struct numeral {
    const char *begin, *end; // the digits, perhaps with a decimal mark among them
    uint64_t digits;         // the digits as an integer; unusable if `long_digits` is set
    int64_t exponent;
    int64_t decimals; // digits after the mark
    bool negative;
    bool long_digits; // there are more than 19 digits, not counting leading zeros
};

// Fills the tables that numeral_store needs. Any thread may call it, any number of times.
void numeral_prepare(void);

// Reads the numeral that starts at `at`, and returns where it stops, or NULL if there is none.
const char *numeral_scan(const char *at, const char *end, char mark, struct numeral *numeral);

// Stores one element of a type that is not complex or for storage only. Floats are rounded once.
// Returns false if an integer or a bool cannot hold the value exactly.
bool numeral_store(const struct numeral *numeral, enum dtype dtype, void *element);

// Tells whether two values are equal. A numeral with `long_digits` equals no other.
bool numeral_equal(struct numeral a, struct numeral b);

#endif
