#include "job/language/typing.h"

#include <string.h>

static enum dtype signed_dtype_above(enum dtype unsigned_dtype) {
    switch (unsigned_dtype) {
    case DTYPE_UINT8:
        return DTYPE_INT16;
    case DTYPE_UINT16:
        return DTYPE_INT32;
    case DTYPE_UINT32:
        return DTYPE_INT64;
    default:
        return DTYPE_FLOAT64;
    }
}

static enum dtype larger(enum dtype a, enum dtype b) {
    return dtypes[a].size > dtypes[b].size ? a : b;
}

static enum dtype complex_dtype(enum dtype part) {
    return dtype_real_part(part) == DTYPE_FLOAT32 ? DTYPE_COMPLEX64 : DTYPE_COMPLEX128;
}

enum dtype typing_inexact_dtype(enum dtype dtype) {
    if (dtypes[dtype].size <= 2)
        return DTYPE_FLOAT32;
    return dtype_is_integer(dtype) ? DTYPE_FLOAT64 : dtype;
}

enum dtype typing_promote(enum dtype a, enum dtype b) {
    enum dtype low = dtypes[a].kind <= dtypes[b].kind ? a : b, high = low == a ? b : a;
    if (low == DTYPE_BOOL || dtypes[low].kind == dtypes[high].kind)
        return larger(low, high);
    if (dtypes[high].kind == KIND_UNSIGNED)
        return larger(low, signed_dtype_above(high));
    enum dtype part = larger(typing_inexact_dtype(low), dtype_real_part(high));
    return dtypes[high].kind == KIND_COMPLEX ? complex_dtype(part) : part;
}

// A weak scalar changes the type only if it is of a higher kind.
static enum dtype promote_weak(enum dtype dtype, enum value_kind weak) {
    enum dtype_kind kind = dtypes[dtype].kind;
    if (weak == VALUE_INTEGER && kind == KIND_BOOL)
        return DTYPE_INT64;
    if (weak == VALUE_FLOAT && kind < KIND_FLOAT)
        return DTYPE_FLOAT64;
    return weak == VALUE_COMPLEX ? complex_dtype(dtype) : dtype;
}

enum dtype typing_common_dtype(const struct value values[], int count) {
    // The highest kinds go first, since the order matters: int16 and uint16 each fit float32, but
    // their common type int32 does not.
    enum dtype dtype = DTYPE_BOOL;
    for (int kind = KIND_COMPLEX; kind > KIND_BOOL; kind--)
        for (int i = 0; i < count; i++)
            if (values[i].kind == VALUE_ARRAY && (int)dtypes[values[i].node->dtype].kind == kind)
                dtype = typing_promote(dtype, values[i].node->dtype);
    for (int i = 0; i < count; i++)
        dtype = promote_weak(dtype, values[i].kind);
    return dtype;
}

enum dtype typing_common_inexact_dtype(const struct value values[], int count) {
    enum dtype common = typing_common_dtype(values, count), dtype = DTYPE_BOOL;
    for (int i = 0; i < count; i++) {
        if (values[i].kind == VALUE_ARRAY)
            dtype = typing_promote(dtype, typing_inexact_dtype(values[i].node->dtype));
        else
            dtype = typing_promote(dtype, typing_inexact_dtype(common));
    }
    return dtype;
}

int typing_compare_with_range(wide_integer number, enum dtype dtype) {
    wide_integer span = (wide_integer)1 << (8 * dtypes[dtype].size);
    wide_integer lowest = dtypes[dtype].kind == KIND_SIGNED ? -span / 2 : 0;
    return number < lowest ? -1 : number >= lowest + span;
}

struct label typing_hint(const struct suggestion *suggestion) {
    static const struct {
        const char *name, *meaning;
    } aliases[] = {
        {"float", "float64"}, {"int", "int64"}, {"uint", "uint64"}, {"complex", "complex128"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(suggestion->wrong, aliases[i].name) == 0)
            return label_format("; NumPy's %s is %s", aliases[i].name, aliases[i].meaning);
    return suggestion_hint(suggestion);
}
