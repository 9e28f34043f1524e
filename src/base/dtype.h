// Element types and their traits.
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
    // Storage only: these are read, written and cast from and to floats, never computed with.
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
    const char *name;   // as users write it
    const char *suffix; // of its functions in kernels/
    const char *c_type; // in kernels/
    enum dtype_kind kind;
    size_t size;
};

extern const struct dtype_traits dtypes[DTYPE_COUNT];

// One element of any type, at the start of the union. Unused bytes are zero.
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
// The type of a complex number's parts; any other type itself.
enum dtype dtype_real_part(enum dtype dtype);

// NumPy's codes, such as "<f4" and "|u1". `swapped` means the order that this machine does not
// use. bfloat16 has no code.
struct label dtype_code(enum dtype dtype, bool swapped);
// The byte order may be left out. False if `code` is none of these types.
bool dtype_from_code(const char *code, enum dtype *dtype, bool *swapped);

union element element_at(enum dtype dtype, const void *array, int64_t index);
// An element as Python prints it: floats in the fewest digits that read back to the same bits.
struct label format_element(enum dtype dtype, union element element);

#endif
