// This header defines the types of arrays' elements and their traits.
#ifndef GPUBATCH_BASE_DTYPE_H
#define GPUBATCH_BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/label.h"
#include "base/text.h"

enum dtype {
    DTYPE_BOOL, // one byte, 0 or 1
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_UINT8,
    DTYPE_UINT16,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    // These two are only for storage: they are read, written and cast from and to floats, but never
    // computed with.
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_COUNT,
};

enum dtype_kind {
    KIND_BOOL,
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_FLOAT,
    KIND_COMPLEX,
};

struct dtype_traits {
    const char *name;   // the name that users write
    const char *suffix; // ends the names of its functions in kernels/
    const char *c_type; // its C type in kernels/
    enum dtype_kind kind;
    size_t size;
};

extern const struct dtype_traits dtypes[DTYPE_COUNT];

// This holds one element of any type, at the start of the union. Unused bytes are zero.
union element {
    uint64_t words[2];
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32, c64[2];
    double f64, c128[2];
};

bool dtype_is_integer(enum dtype dtype);
// Returns the type of a complex number's parts, and any other type unchanged.
enum dtype dtype_real_part(enum dtype dtype);

// Returns NumPy's code for a type, such as "<f4" or "|u1". `swapped` means the byte order that this
// machine does not use. bfloat16 has no code.
struct label dtype_code(enum dtype dtype, bool swapped);
// Reads NumPy's code, whose byte order may be left out. Returns false if it names none of our
// types.
bool dtype_from_code(const char *code, enum dtype *dtype, bool *swapped);

union element dtype_element_at(enum dtype dtype, const void *array, int64_t index);
// Returns an element as text. Floats are spelled as in Python, with just enough digits to read back
// to the same bits.
struct label dtype_format_element(enum dtype dtype, union element element);

#endif
