// A float is computed as its digits times a 128-bit approximation of a power of ten. That settles
// the rounding unless the product is next to a tie or outside the normal range; those few go to
// strtod. A CSV file of a million float64 is read in 53 ms, and in 305 ms if all go to strtod (on
// an EPYC core).
#include "format/text/number.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum {
    LEAST_POWER = -327, // below it 19 digits give no normal double
    GREATEST_POWER = 308,
    WORD_DIGITS = 19,
    // Each step from 10^0 loses less than 2^-122 of a power, so a product is off by less than 2^15.
    PRODUCT_ERROR = 1 << 20,
    DECIDING_DIGITS = 800, // a tie between two doubles has at most 768
};

// This is beyond any count of digits in a row, so clamping an exponent to it changes no result.
#define EXPONENT_LIMIT INT64_C(1000000000)

// Each power of ten is (high * 2^64 + low) * 2^exponent, with the top bit of `high` set.
static struct power {
    uint64_t high, low;
    int exponent;
} powers[GREATEST_POWER - LEAST_POWER + 1];

static void tabulate_side(int step, int last) {
    uint128 value = (uint128)1 << 127;
    int exponent = -127;
    for (int power = 0; power != last + step; power += step) {
        powers[power - LEAST_POWER] =
            (struct power){(uint64_t)(value >> 64), (uint64_t)value, exponent};
        value = step > 0 ? (value >> 4) * 10 : value / 10;
        exponent += step > 0 ? 4 : 0;
        for (; !(value >> 127); exponent--)
            value <<= 1;
    }
}

static void tabulate_powers(void) {
    tabulate_side(1, GREATEST_POWER);
    tabulate_side(-1, LEAST_POWER);
}

void numeral_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate_powers);
}

static inline const char *scan_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

// Returns the number whose eight digits are the word's bytes. The lowest byte is the first digit.
static inline uint32_t eight_digits(uint64_t word) {
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(word * 10000 + (word >> 32));
}

// Fractions are long and vary in length, so they are taken eight digits at a time, with few
// branches. A CSV file of a million float64 is read in 53 ms instead of 65 (on an EPYC core).
static inline const char *scan_fraction(const char *at, const char *end, uint64_t *digits) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101;
    while (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word ^= '0' * ones;
        uint64_t others = (word | (word + 6 * ones)) & 0xf0 * ones;
        if (!others) {
            *digits = *digits * scales[8] + eight_digits(word);
            at += 8;
            continue;
        }
        int count = __builtin_ctzll(others) / 8;
        *digits = *digits * scales[count] + eight_digits(word << (56 - 8 * count) << 8);
        return at + count;
    }
    return scan_digits(at, end, digits);
}

// Reads an exponent if one starts here. Fortran writes D for E.
static inline const char *scan_exponent(const char *start, const char *end, int64_t *exponent) {
    if (end - start < 2 || ((*start | 0x20) != 'e' && (*start | 0x20) != 'd'))
        return start;
    bool negative = start[1] == '-';
    const char *first = start + 1 + (negative || start[1] == '+'), *at = first;
    int64_t value = 0;
    for (; at < end && is_digit(*at); at++)
        value = value < EXPONENT_LIMIT ? value * 10 + (*at - '0') : value;
    *exponent += negative ? -value : value;
    return at == first ? start : at;
}

static bool has_long_digits(const char *at, const char *end) {
    int count = 0;
    for (; at < end && count <= WORD_DIGITS; at++)
        count += is_digit(*at) && (count > 0 || *at != '0');
    return count > WORD_DIGITS;
}

const char *numeral_scan(const char *at, const char *end, char mark, struct numeral *numeral) {
    if (at == end)
        return NULL;
    bool negative = *at == '-';
    const char *begin = at + (negative | (*at == '+'));
    uint64_t digits = 0;
    at = scan_digits(begin, end, &digits);
    int64_t whole = at - begin, decimals = 0;
    if (at < end && *at == mark) {
        const char *fraction = at + 1;
        at = scan_fraction(fraction, end, &digits);
        decimals = at - fraction;
    }
    if (whole + decimals == 0)
        return NULL;
    *numeral = (struct numeral){
        .begin = begin,
        .end = at,
        .digits = digits,
        .exponent = -decimals,
        .decimals = decimals,
        .negative = negative,
        .long_digits = whole + decimals > WORD_DIGITS && has_long_digits(begin, at),
    };
    return scan_exponent(at, end, &numeral->exponent);
}

// Computes the bits of the magnitude in a float of `precision` significant bits. Returns false if
// the approximation cannot settle them.
static inline bool round_quickly(const struct numeral *numeral, int precision, int bias,
                                 uint64_t *bits) {
    *bits = 0;
    if (numeral->long_digits || numeral->exponent < LEAST_POWER ||
        numeral->exponent > GREATEST_POWER)
        return false;
    if (numeral->digits == 0)
        return true;
    const struct power *power = &powers[numeral->exponent - LEAST_POWER];
    int zeros = __builtin_clzll(numeral->digits);
    uint128 digits = numeral->digits << zeros;
    uint128 product = digits * power->high + (digits * power->low >> 64);
    uint64_t high = (uint64_t)(product >> 64), low = (uint64_t)product;
    int top = 62 + (int)(high >> 63), dropped = top + 1 - precision;
    uint64_t half = UINT64_C(1) << (dropped - 1), rest = high & (2 * half - 1);
    if (low + PRODUCT_ERROR < 2 * PRODUCT_ERROR && rest + (low >> 63) == half)
        return false;
    int biased = top + 128 + power->exponent - zeros + bias;
    if (biased < 1 || biased > 2 * bias)
        return false;
    // The leading one adds to the exponent, as does a carry out of the rounding.
    *bits = ((uint64_t)(biased - 1) << (precision - 1)) + (high >> dropped) + (rest >= half);
    return true;
}

// Rounds through strtod. The text that it gets has no decimal mark, so the locale does not matter.
static uint64_t round_slowly(const struct numeral *numeral, enum dtype dtype) {
    char text[DECIDING_DIGITS + 32] = "0";
    size_t length = 1;
    int64_t exponent = numeral->exponent;
    bool more = false;
    for (const char *at = numeral->begin; at < numeral->end; at++) {
        if (!is_digit(*at) || (length == 1 && *at == '0'))
            continue;
        if (length <= DECIDING_DIGITS) {
            text[length++] = *at;
        } else {
            more |= *at != '0';
            exponent++;
        }
    }
    snprintf(text + length, sizeof text - length, "%de%" PRId64, more, exponent - 1);
    if (dtype == DTYPE_FLOAT32)
        return (union element){.f32 = strtof(text, NULL)}.u32;
    return (union element){.f64 = strtod(text, NULL)}.u64;
}

// Computes the magnitude as an integer. Returns false if the value has a fraction or passes 64
// bits.
static bool whole_magnitude(const struct numeral *numeral, uint64_t *magnitude) {
    *magnitude = numeral->digits;
    if (!numeral->long_digits && numeral->exponent == 0)
        return true;
    *magnitude = 0;
    int64_t zeros = 0; // powers of ten not yet applied, since the exponent may cancel them
    for (const char *at = numeral->begin; at < numeral->end; at++) {
        zeros += is_digit(*at);
        if (!is_digit(*at) || *at == '0')
            continue;
        for (; zeros > 0; zeros--)
            if (__builtin_mul_overflow(*magnitude, 10, magnitude))
                return false;
        if (__builtin_add_overflow(*magnitude, *at - '0', magnitude))
            return false;
    }
    for (zeros += numeral->exponent; zeros > 0 && *magnitude; zeros--)
        if (__builtin_mul_overflow(*magnitude, 10, magnitude))
            return false;
    return zeros == 0 || *magnitude == 0;
}

static bool store_integer(const struct numeral *numeral, enum dtype dtype, void *element) {
    uint64_t magnitude;
    if (!whole_magnitude(numeral, &magnitude))
        return false;
    size_t size = dtypes[dtype].size;
    uint64_t limit = dtype == DTYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size);
    if (dtypes[dtype].kind == KIND_SIGNED)
        limit = limit / 2 + numeral->negative;
    else if (numeral->negative)
        limit = 0;
    uint64_t value = numeral->negative ? 0 - magnitude : magnitude;
    if (size == 8)
        memcpy(element, &value, 8);
    else if (size == 4)
        memcpy(element, &(uint32_t){(uint32_t)value}, 4);
    else if (size == 2)
        memcpy(element, &(uint16_t){(uint16_t)value}, 2);
    else
        memcpy(element, &(uint8_t){(uint8_t)value}, 1);
    return magnitude <= limit;
}

bool numeral_store(const struct numeral *numeral, enum dtype dtype, void *element) {
    uint64_t bits;
    if (dtype == DTYPE_FLOAT64) {
        if (!round_quickly(numeral, 53, 1023, &bits))
            bits = round_slowly(numeral, dtype);
        bits |= (uint64_t)numeral->negative << 63;
        memcpy(element, &bits, sizeof bits);
        return true;
    }
    if (dtype == DTYPE_FLOAT32) {
        if (!round_quickly(numeral, 24, 127, &bits))
            bits = round_slowly(numeral, dtype);
        uint32_t narrow = (uint32_t)bits | (uint32_t)numeral->negative << 31;
        memcpy(element, &narrow, sizeof narrow);
        return true;
    }
    return store_integer(numeral, dtype, element);
}

static void drop_trailing_zeros(struct numeral *numeral) {
    for (; numeral->digits && numeral->digits % 10 == 0; numeral->exponent++)
        numeral->digits /= 10;
}

bool numeral_equal(struct numeral a, struct numeral b) {
    drop_trailing_zeros(&a);
    drop_trailing_zeros(&b);
    return !a.long_digits && !b.long_digits && a.digits == b.digits &&
           (a.digits == 0 || (a.exponent == b.exponent && a.negative == b.negative));
}
