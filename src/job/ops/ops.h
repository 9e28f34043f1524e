// These are the builders that the rows of job/ops/operations.c name, grouped by their files. Each
// turns one call into nodes of the graph, or into a weak scalar. Where rows share a builder, a
// comment says what their `variant` holds.
#ifndef GPUBATCH_JOB_OPS_OPS_H
#define GPUBATCH_JOB_OPS_OPS_H

#include "job/language/call.h"

// elementwise.c
//
// The variant is a scalar_op, which is computed in the operands' common type.
struct value op_arithmetic(struct call *call);
// The variant is a scalar_op, which is computed in a float or complex type.
struct value op_float_function(struct call *call);
// The variant is a scalar_op that is trivial on the types that it lacks, as `floor` is on integers.
struct value op_exact_function(struct call *call);
struct value op_add(struct call *call);
struct value op_divide(struct call *call);
struct value op_power(struct call *call);
struct value op_positive(struct call *call);
struct value op_square(struct call *call);
struct value op_clip(struct call *call);

// logic.c
struct value op_compare(struct call *call);         // the variant is a scalar_op
struct value op_compare_swapped(struct call *call); // the variant is applied to b and a
struct value op_where(struct call *call);
struct value op_boolean(struct call *call); // the variant is SCALAR_AND, _OR or _INVERT

// creation.c
enum named_constant {
    CONSTANT_PI,
    CONSTANT_INF,
    CONSTANT_NAN,
    CONSTANT_NEWAXIS,
};

struct value op_constant(struct call *call);  // the variant is a named_constant
struct value op_cast(struct call *call);      // the variant is a dtype
struct value op_weak_cast(struct call *call); // the variant is a dtype
struct value op_arange(struct call *call);

// shape.c
enum property {
    PROPERTY_LENGTH,
    PROPERTY_SHAPE,
    PROPERTY_SIZE,
    PROPERTY_RANK,
    PROPERTY_DTYPE,
};

struct value op_property(struct call *call); // the variant is a property
struct value op_reshape(struct call *call);
struct value op_transpose(struct call *call);
struct value op_sliding_window_view(struct call *call);

// subscript.c
struct value op_subscript(struct call *call);

// reductions.c
//
// The variant of these two is REDUCE_SUM, _MEAN, _VAR or _STD. The second skips NaNs.
struct value op_reduce(struct call *call);
struct value op_reduce_numbers(struct call *call);
// The variant is any other reduction_kind.
struct value op_extreme(struct call *call);
// The variant is REDUCE_MAX for `any`, and REDUCE_MIN for `all`.
struct value op_reduce_truth(struct call *call);

// join.c
struct value op_concatenate(struct call *call);
struct value op_stack(struct call *call);

// pad.c
struct value op_pad(struct call *call);

// take.c
struct value op_take(struct call *call);

// histogram.c
struct value op_histogram(struct call *call);
struct value op_bincount(struct call *call);

// quantile.c
struct value op_quantile(struct call *call); // the variant is the largest q: 1 or 100
struct value op_median(struct call *call);

// ordering.c
struct value op_topk(struct call *call); // the variant is true for indices, false for elements
struct value op_sort(struct call *call);
struct value op_softmax(struct call *call);

// cumsum.c
struct value op_cumsum(struct call *call);

// fourier.c
enum fourier_variant {
    VARIANT_FFT,
    VARIANT_IFFT,
    VARIANT_RFFT,
    VARIANT_IRFFT,
};

struct value op_fourier(struct call *call); // the variant is a fourier_variant

// products.c
struct value op_convolve(struct call *call);
struct value op_matrix_product(struct call *call);

// argwhere.c
struct value op_argwhere(struct call *call);

#endif
