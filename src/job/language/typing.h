// These are NumPy 2's rules for the type of a result (NEP 50). Every value that they take is a weak
// scalar or an array.
#ifndef GPUBATCH_JOB_LANGUAGE_TYPING_H
#define GPUBATCH_JOB_LANGUAGE_TYPING_H

#include "base/display/suggestion.h"
#include "base/text.h"
#include "job/language/value.h"

// Returns the smallest type that holds both, as NumPy's promote_types does.
enum dtype typing_promote(enum dtype a, enum dtype b);
// Returns the float or complex type in which a function such as `sqrt` takes an operand of this
// type.
enum dtype typing_inexact_dtype(enum dtype dtype);

// Returns the type in which the values meet, as NumPy's result_type does. Weak scalars alone give
// bool, int64, float64 or complex128.
enum dtype typing_common_dtype(const struct value values[], int count);
// Returns that type for a function such as `hypot`, where each integer becomes a float before they
// meet.
enum dtype typing_common_inexact_dtype(const struct value values[], int count);

// Returns -1 if the number is below the range of an integer type, 1 if it is above, and else 0.
int typing_compare_with_range(wide_integer number, enum dtype dtype);

// Returns a hint for the misspelt name of a type, as suggestion_hint does. Python's `float`, `int`
// and `complex` get a hint of their own, since they are nearest in spelling to types that they do
// not mean.
struct label typing_hint(const struct suggestion *suggestion);

#endif
