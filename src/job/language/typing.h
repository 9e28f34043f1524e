// NumPy 2's type promotion (NEP 50). Values here are weak scalars or arrays.
#ifndef GPUBATCH_JOB_LANGUAGE_TYPING_H
#define GPUBATCH_JOB_LANGUAGE_TYPING_H

#include "base/suggestion.h"
#include "base/text.h"
#include "job/language/value.h"

// NumPy's promote_types.
enum dtype typing_promote(enum dtype a, enum dtype b);
// The type in which functions such as `sqrt` take an operand of this type.
enum dtype typing_inexact_dtype(enum dtype dtype);

// NumPy's result_type. Weak scalars alone give bool, int64, float64 or complex128.
enum dtype typing_common_dtype(const struct value values[], int count);
// The same for functions such as `hypot`, where integers go to a float before they meet each other.
enum dtype typing_common_inexact_dtype(const struct value values[], int count);

// For an integer type: -1 if the number is below its range, 1 if above, else 0.
int typing_compare_with_range(wide_integer number, enum dtype dtype);

// As suggestion_hint, for the name of a type. Python's `float`, `int` and `complex` are nearest in
// spelling to types that they do not mean.
struct label typing_hint(const struct suggestion *suggestion);

#endif
