#include "base/dtype.h"

#include <math.h>
#include <string.h>

#include "base/display/decimal.h"

const struct dtype_traits dtypes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {"bool", "bool", "uint8_t", KIND_BOOL, 1},
    [DTYPE_INT8] = {"int8", "i8", "int8_t", KIND_SIGNED, 1},
    [DTYPE_INT16] = {"int16", "i16", "int16_t", KIND_SIGNED, 2},
    [DTYPE_INT32] = {"int32", "i32", "int32_t", KIND_SIGNED, 4},
    [DTYPE_INT64] = {"int64", "i64", "int64_t", KIND_SIGNED, 8},
    [DTYPE_UINT8] = {"uint8", "u8", "uint8_t", KIND_UNSIGNED, 1},
    [DTYPE_UINT16] = {"uint16", "u16", "uint16_t", KIND_UNSIGNED, 2},
    [DTYPE_UINT32] = {"uint32", "u32", "uint32_t", KIND_UNSIGNED, 4},
    [DTYPE_UINT64] = {"uint64", "u64", "uint64_t", KIND_UNSIGNED, 8},
    [DTYPE_FLOAT32] = {"float32", "f32", "float", KIND_FLOAT, 4},
    [DTYPE_FLOAT64] = {"float64", "f64", "double", KIND_FLOAT, 8},
    [DTYPE_COMPLEX64] = {"complex64", "c64", "complex64", KIND_COMPLEX, 8},
    [DTYPE_COMPLEX128] = {"complex128", "c128", "complex128", KIND_COMPLEX, 16},
    [DTYPE_FLOAT16] = {"float16", "f16", "uint16_t", KIND_FLOAT, 2},
    [DTYPE_BFLOAT16] = {"bfloat16", "bf16", "uint16_t", KIND_FLOAT, 2},
};

bool dtype_is_integer(enum dtype dtype) {
    return dtypes[dtype].kind == KIND_SIGNED || dtypes[dtype].kind == KIND_UNSIGNED;
}

enum dtype dtype_real_part(enum dtype dtype) {
    if (dtypes[dtype].kind != KIND_COMPLEX)
        return dtype;
    return dtype == DTYPE_COMPLEX64 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
}

struct label dtype_code(enum dtype dtype, bool swapped) {
    static const char letters[] = {
        [KIND_BOOL] = 'b',  [KIND_SIGNED] = 'i',  [KIND_UNSIGNED] = 'u',
        [KIND_FLOAT] = 'f', [KIND_COMPLEX] = 'c',
    };
    bool little = (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != swapped;
    int order = dtypes[dtype].size == 1 ? '|' : little ? '<' : '>';
    return label_format("%c%c%zu", order, letters[dtypes[dtype].kind], dtypes[dtype].size);
}

bool dtype_from_code(const char *code, enum dtype *dtype, bool *swapped) {
    const char *rest = code + (code[0] && strchr("<>|=", code[0]));
    for (enum dtype each = DTYPE_BOOL; each < DTYPE_COUNT; each++) {
        struct label other_order = dtype_code(each, true);
        if (each != DTYPE_BFLOAT16 && strcmp(rest, other_order.text + 1) == 0) {
            *dtype = each;
            *swapped = dtypes[each].size > 1 && code[0] == other_order.text[0];
            return true;
        }
    }
    return false;
}

union element dtype_element_at(enum dtype dtype, const void *array, int64_t index) {
    union element element = {.words = {0, 0}};
    memcpy(&element, (const char *)array + (size_t)index * dtypes[dtype].size, dtypes[dtype].size);
    return element;
}

static struct label format_decimal(enum dtype dtype, union element element) {
    struct label label;
    *decimal_write(label.text, dtype, &element) = '\0';
    return label;
}

// Writes the fewest digits that read back and are also the value correctly rounded. The shortest
// form of some powers of two, such as 2^-24, is rounded the other way; those get one digit more.
static struct label format_real(double value, bool single) {
    struct label shortest =
        single ? format_decimal(DTYPE_FLOAT32, (union element){.f32 = (float)value})
               : format_decimal(DTYPE_FLOAT64, (union element){.f64 = value});
    const char *point = strchr(shortest.text, '.'), *exponent = strchr(shortest.text, 'e');
    if (!point || !exponent)
        return shortest;
    int decimals = (int)(exponent - point) - 1;
    bool rounded = strcmp(shortest.text, label_format("%.*e", decimals, value).text) == 0;
    return rounded ? shortest : label_format("%.*e", decimals + 1, value);
}

static struct label format_complex(double real, double imaginary, bool single) {
    struct label second = format_real(imaginary, single);
    return label_format("%s%s%sj", format_real(real, single).text, second.text[0] == '-' ? "" : "+",
                        second.text);
}

// Returns the value of a 16-bit float that stores `fraction_bits` bits after the point.
static double decode_narrow(uint16_t bits, int fraction_bits) {
    int top = (1 << (15 - fraction_bits)) - 1, unit = 1 << fraction_bits;
    int exponent = (bits & 0x7fff) / unit, fraction = bits % unit;
    double size = fraction ? NAN : INFINITY;
    if (exponent == 0)
        size = ldexp(fraction, 1 - top / 2 - fraction_bits);
    else if (exponent < top)
        size = ldexp(unit + fraction, exponent - top / 2 - fraction_bits);
    return bits & 0x8000 ? -size : size;
}

struct label dtype_format_element(enum dtype dtype, union element element) {
    switch (dtype) {
    case DTYPE_BOOL:
        return label_format("%s", element.u8 ? "true" : "false");
    case DTYPE_FLOAT16:
        return format_real(decode_narrow(element.u16, 10), true);
    case DTYPE_BFLOAT16:
        return format_real(decode_narrow(element.u16, 7), true);
    case DTYPE_FLOAT32:
        return format_real(element.f32, true);
    case DTYPE_FLOAT64:
        return format_real(element.f64, false);
    case DTYPE_COMPLEX64:
        return format_complex(element.c64[0], element.c64[1], true);
    case DTYPE_COMPLEX128:
        return format_complex(element.c128[0], element.c128[1], false);
    default:
        return format_decimal(dtype, element);
    }
}
