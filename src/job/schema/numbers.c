// Converts numbers that are written in a job to the element types that can hold them.
#include <math.h>

#include "job/language/typing.h"
#include "job/schema/loader.h"

bool number_as_integer(struct value number, wide_integer *integer) {
    if (number.kind == VALUE_BOOL || number.kind == VALUE_INTEGER) {
        *integer = number.integer;
        return true;
    }
    if (number.kind != VALUE_FLOAT || !isfinite(number.real) || number.real != floor(number.real))
        return false;
    // 2^100 is far past every type, so the caller's range check still fails.
    *integer = (wide_integer)fmax(fmin(number.real, 0x1p100), -0x1p100);
    return true;
}

double number_as_real(struct value number) {
    return number.kind == VALUE_BOOL || number.kind == VALUE_INTEGER ? (double)number.integer
                                                                     : number.real;
}

bool number_fits(wide_integer integer, enum dtype dtype) {
    if (dtype == DTYPE_BOOL)
        return integer == 0 || integer == 1;
    return typing_compare_with_range(integer, dtype) == 0;
}

static bool part_fits(double part, enum dtype dtype) {
    return dtype_real_part(dtype) == DTYPE_FLOAT64 || !isfinite(part) || isfinite((float)part);
}

enum status number_to_element(struct job_loader *loader, struct value number, struct place place,
                              enum dtype dtype, union element *element) {
    struct value exact = number;
    bool fits = false;
    if (dtype == DTYPE_BOOL || dtype_is_integer(dtype)) {
        wide_integer integer = 0;
        fits = number_as_integer(number, &integer) && number_fits(integer, dtype);
        exact = value_from_integer(integer);
    } else if (number.kind == VALUE_COMPLEX) {
        fits = dtypes[dtype].kind == KIND_COMPLEX && part_fits(number.real, dtype) &&
               part_fits(number.imaginary, dtype);
    } else {
        fits = part_fits(number_as_real(number), dtype);
    }
    if (!fits)
        return fail_at(loader->error, place, "%s does not fit %s", value_describe(number).text,
                       dtypes[dtype].name);
    loader->builder.place = place;
    value_to_element(&loader->builder, exact, dtype, element);
    return loader->error->status;
}

enum dtype number_list_dtype(const struct value numbers[], size_t count) {
    enum dtype dtype = count ? DTYPE_BOOL : DTYPE_FLOAT64;
    for (size_t i = 0; i < count; i++) {
        bool past_int64 = numbers[i].kind == VALUE_INTEGER && numbers[i].integer > INT64_MAX;
        dtype =
            typing_promote(dtype, past_int64 ? DTYPE_UINT64 : typing_common_dtype(&numbers[i], 1));
    }
    return dtype;
}
