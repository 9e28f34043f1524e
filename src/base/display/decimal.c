// Floats follow Raffaello Giulietti's Schubfach method, for which Debian has only C++ libraries. On
// an EPYC core a float64 takes 49 ns. printf takes 305 ns for 17 digits, and a search with it for
// the fewest takes 5,700 ns. An int32 takes 24 ns, against printf's 78.
#include "base/display/decimal.h"

#include <pthread.h>
#include <string.h>

enum {
    LEAST_POWER = -292,
    GREATEST_POWER = 324,
    GREATEST_EXACT_POWER = 55, // 5^55 < 2^128 < 5^56
    LIMBS = 16, // these words keep 128 bits after 292 divisions by 5, and hold 2^128 * 5^325
};

// This table has the leading 128 bits of each power of ten, rounded up.
static __uint128_t powers[GREATEST_POWER - LEAST_POWER + 1];
static pthread_once_t powers_filled = PTHREAD_ONCE_INIT;

static __uint128_t leading_bits(const uint64_t limbs[LIMBS]) {
    int top = LIMBS - 1;
    while (limbs[top] == 0)
        top--;
    int shift = __builtin_clzll(limbs[top]);
    __uint128_t high = (__uint128_t)limbs[top] << 64 | limbs[top - 1];
    return high << shift | (__uint128_t)limbs[top - 2] >> (64 - shift);
}

// Powers of five have the same leading bits as those of ten.
static void fill_powers(void) {
    uint64_t rising[LIMBS] = {[2] = 1}, falling[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising) + (power > GREATEST_EXACT_POWER);
        __uint128_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (__uint128_t)rising[i] * 5;
            rising[i] = (uint64_t)carry;
        }
    }
    for (int power = -1; power >= LEAST_POWER; power--) {
        __uint128_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 64 | falling[i];
            falling[i] = (uint64_t)(rest / 5);
        }
        powers[power - LEAST_POWER] = leading_bits(falling) + 1;
    }
}

struct decimal {
    uint64_t digits;
    int exponent; // the value is digits * 10^exponent
};

// Returns the top 64 of the product's 192 bits, made odd if that is inexact, so that comparisons
// stay exact.
static uint64_t scale(__uint128_t power, uint64_t factor) {
    __uint128_t low = (__uint128_t)(uint64_t)power * factor;
    __uint128_t high = (power >> 64) * factor + (low >> 64);
    return (uint64_t)(high >> 64) | ((uint64_t)high > 1);
}

// Returns the shortest decimal that rounds to significand * 2^exponent, and of several the nearest.
// `lopsided` marks a power of two, below which the next float is only half as far away.
static struct decimal shortest(uint64_t significand, int exponent, bool lopsided) {
    pthread_once(&powers_filled, fill_powers);
    // `tens` is the floor of log10 of the gap between the bounds. The constants are logarithms in
    // fixed point.
    int tens = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = exponent + ((-tens * 1741647) >> 19) + 1;
    __uint128_t power = powers[-tens - LEAST_POWER];
    // The bounds and the value count quarters of 10^tens. A tie rounds to the even float, so an odd
    // one excludes its bounds.
    uint64_t odd = significand & 1;
    uint64_t lower = scale(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t value = scale(power, 4 * significand << shift);
    uint64_t upper = scale(power, (4 * significand + 2) << shift) - odd;

    uint64_t fine = value / 4, coarse = fine / 10;
    bool down = lower <= 40 * coarse, up = 40 * coarse + 40 <= upper;
    if (coarse > 0 && down != up)
        return (struct decimal){coarse + up, tens + 1};
    down = lower <= 4 * fine;
    up = 4 * fine + 4 <= upper;
    if (down == up)
        up = value + (fine & 1) > 4 * fine + 2;
    return (struct decimal){fine + up, tens};
}

enum {
    MAX_DIGITS = 20
};

// Writes a number's digits backwards from `end`, two for each long division. Returns their start.
static char *digits_before(char *end, uint64_t number) {
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10)
        *--end = (char)('0' + number / 10);
    return end;
}

static char *put(char *text, const char *part, int length) {
    return mempcpy(text, part, (size_t)length);
}

static char *write_unsigned(char *text, uint64_t number) {
    char buffer[MAX_DIGITS], *end = buffer + MAX_DIGITS;
    const char *digits = digits_before(end, number);
    return put(text, digits, (int)(end - digits));
}

static char *write_signed(char *text, int64_t number) {
    if (number < 0)
        *text++ = '-';
    return write_unsigned(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static char *write_scientific(char *text, const char *digits, int count, int exponent) {
    *text++ = digits[0];
    if (count > 1)
        text = put(put(text, ".", 1), digits + 1, count - 1);
    text = put(text, exponent < 0 ? "e-" : "e+", 2);
    if (exponent > -10 && exponent < 10)
        *text++ = '0';
    return write_unsigned(text, (uint64_t)(exponent < 0 ? -exponent : exponent));
}

// A whole number keeps its ".0", by which readers know a column of floats.
static char *write_decimal(char *text, struct decimal decimal, int most_whole_digits) {
    char buffer[MAX_DIGITS], *end = buffer + MAX_DIGITS;
    const char *digits = digits_before(end, decimal.digits);
    int count = (int)(end - digits), whole = count + decimal.exponent;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (whole < -3 || whole > most_whole_digits)
        return write_scientific(text, digits, count, whole - 1);
    if (whole <= 0)
        return put(put(text, "0.000", 2 - whole), digits, count);
    if (whole < count)
        return put(put(put(text, digits, whole), ".", 1), digits + whole, count - whole);
    return put(put(put(text, digits, count), "000000000000000", whole - count), ".0", 2);
}

struct float_layout {
    int fraction_bits, exponent_bits, most_whole_digits;
};

static const struct float_layout float32_layout = {23, 8, 8}, float64_layout = {52, 11, 16};

static char *write_float(char *text, uint64_t bits, const struct float_layout *layout) {
    uint64_t unit = UINT64_C(1) << layout->fraction_bits, fraction = bits & (unit - 1);
    int top = (1 << layout->exponent_bits) - 1, field = (int)(bits >> layout->fraction_bits) & top;
    if (field == top && fraction)
        return put(text, "nan", 3);
    if (bits >> (layout->fraction_bits + layout->exponent_bits))
        *text++ = '-';
    if (field == top || (field == 0 && fraction == 0))
        return put(text, field ? "inf" : "0.0", 3);
    int exponent = (field ? field : 1) - top / 2 - layout->fraction_bits;
    struct decimal decimal =
        shortest(field ? unit + fraction : fraction, exponent, fraction == 0 && field > 1);
    return write_decimal(text, decimal, layout->most_whole_digits);
}

// Most readers take a float32 through float64. Rounding twice gives a neighbour for one of all the
// shortest forms, 7.038531e-26, so that one gets a digit more.
static char *write_float32(char *text, uint32_t bits) {
    if ((bits & 0x7fffffff) == 0x15ae43fd)
        return put(put(text, "-", (int)(bits >> 31)), "7.0385307e-26", 13);
    return write_float(text, bits, &float32_layout);
}

char *decimal_write(char *text, enum dtype dtype, const void *element) {
    switch (dtype) {
    case DTYPE_INT8:
        return write_signed(text, *(const int8_t *)element);
    case DTYPE_INT16:
        return write_signed(text, *(const int16_t *)element);
    case DTYPE_INT32:
        return write_signed(text, *(const int32_t *)element);
    case DTYPE_INT64:
        return write_signed(text, *(const int64_t *)element);
    case DTYPE_UINT16:
        return write_unsigned(text, *(const uint16_t *)element);
    case DTYPE_UINT32:
        return write_unsigned(text, *(const uint32_t *)element);
    case DTYPE_UINT64:
        return write_unsigned(text, *(const uint64_t *)element);
    case DTYPE_FLOAT32:
        return write_float32(text, *(const uint32_t *)element);
    case DTYPE_FLOAT64:
        return write_float(text, *(const uint64_t *)element, &float64_layout);
    default: // bool and uint8
        return write_unsigned(text, *(const uint8_t *)element);
    }
}
