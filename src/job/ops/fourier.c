// Builds fft, ifft, rfft and irfft from the routines of kernels/fourier/. Tables of constants are
// nodes too, so each is computed once and shared by the transforms of its length.
#include <inttypes.h>

#include "job/ops/ops.h"
#include "kernels/fourier/fourier.h"

#define MAX_POINTS (INT64_C(1) << 24)

struct transformer {
    struct builder *builder;
    enum dtype real_type, complex_type;
};

static const struct node *build_table(const struct transformer *transformer, enum fourier_step step,
                                      int64_t length, int64_t points) {
    struct routine routine = fourier_table_routine(step, length, points, transformer->real_type);
    return graph_routine(transformer->builder, &routine, &(struct shape){1, {routine.rows}}, NULL,
                         0);
}

// Builds a transform whose length has only small prime factors. Either array of weights may be
// NULL.
static const struct node *build_stages(const struct transformer *transformer,
                                       struct fourier_transform transform, const struct node *x,
                                       const struct node *input_weights,
                                       const struct node *output_weights) {
    const struct node *twiddles =
        build_table(transformer, FOURIER_TWIDDLE_TABLE, transform.length, transform.length);
    const struct node *inputs[FOURIER_INPUT_COUNT] = {x, twiddles, twiddles, twiddles, twiddles};
    if (transform.flags & (FOURIER_MERGE | FOURIER_SPLIT))
        inputs[FOURIER_ROOTS] = build_table(transformer, FOURIER_ROOT_TABLE, transform.real_length,
                                            transform.real_length / 2 + 1);
    if (input_weights) {
        inputs[FOURIER_INPUT_WEIGHTS] = input_weights;
        transform.flags |= FOURIER_WEIGH_INPUT;
    }
    if (output_weights) {
        inputs[FOURIER_OUTPUT_WEIGHTS] = output_weights;
        transform.flags |= FOURIER_WEIGH_OUTPUT;
    }
    if (builder_failed(transformer->builder))
        return NULL;
    struct shape shape = x->shape;
    int64_t *last = &shape.lengths[shape.rank - 1];
    struct routine routine =
        fourier_transform_routine(transform, x->dtype, shape_elements(&shape) / *last, *last);
    *last = routine.row_elements;
    return graph_routine(transformer->builder, &routine, &shape, inputs, FOURIER_INPUT_COUNT);
}

static struct fourier_transform complex_transform(const struct transformer *transformer,
                                                  int64_t length, bool inverse, double scale) {
    return (struct fourier_transform){.length = length,
                                      .given = 2 * length,
                                      .kept = 2 * length,
                                      .flags =
                                          inverse ? FOURIER_SWAP_INPUT | FOURIER_SWAP_OUTPUT : 0,
                                      .scale = scale,
                                      .result = transformer->complex_type};
}

// Returns the least power of two, or three times one, that holds a convolution of two rows of this
// length.
static int64_t convolution_length(int64_t length) {
    int64_t needed = 2 * length - 1, power = 4;
    while (power < needed)
        power *= 2;
    return power / 4 * 3 >= needed ? power / 4 * 3 : power;
}

// Builds a transform of any length by Bluestein's algorithm: multiply by a chirp, convolve with the
// chirp's conjugate, and multiply by the chirp again.
static const struct node *build_by_convolution(const struct transformer *transformer,
                                               struct fourier_transform whole,
                                               const struct node *x) {
    int64_t length = whole.length, padded = convolution_length(length);
    const struct node *chirp = build_table(transformer, FOURIER_CHIRP_TABLE, length, length);
    // The chirp is even, so the conjugate of this spectrum is the spectrum of its conjugate.
    const struct node *filter =
        build_stages(transformer, complex_transform(transformer, padded, false, 1 / (double)padded),
                     build_table(transformer, FOURIER_CHIRP_TABLE, length, padded), NULL, NULL);

    struct fourier_transform there = complex_transform(transformer, padded, false, 1);
    there.real_length = whole.real_length;
    there.given = whole.given;
    there.flags = whole.flags & (FOURIER_MERGE | FOURIER_MIRROR | FOURIER_SWAP_INPUT);
    there.flags |= FOURIER_SWAP_OUTPUT;
    const struct node *spectrum = build_stages(transformer, there, x, chirp, filter);

    // The convolution comes out with its real and imaginary parts swapped, where a conjugate weight
    // acts as a plain one. A forward transform then swaps the parts back, while an inverse one
    // needs them swapped.
    struct fourier_transform back = whole;
    back.length = padded;
    back.given = 2 * padded;
    back.flags = (whole.flags & (FOURIER_SWAP_OUTPUT | FOURIER_SPLIT)) ^ FOURIER_SWAP_OUTPUT;
    return build_stages(transformer, back, spectrum, NULL, chirp);
}

// Builds a transform by the method that suits its length. A real `x` is read as pairs of real and
// imaginary parts.
static const struct node *build_transform(const struct transformer *transformer,
                                          struct fourier_transform transform,
                                          const struct node *x) {
    return fourier_has_stages(transform.length)
               ? build_stages(transformer, transform, x, NULL, NULL)
               : build_by_convolution(transformer, transform, x);
}

static const struct node *build_rfft(const struct transformer *transformer, const struct node *x,
                                     int64_t length, double scale) {
    bool paired = length % 2 == 0;
    struct fourier_transform transform =
        paired ? complex_transform(transformer, length / 2, false, scale / 2)
               : complex_transform(transformer, length, false, scale);
    transform.real_length = length;
    transform.kept = 2 * (length / 2 + 1);
    transform.flags |= paired ? FOURIER_SPLIT : 0;
    enum dtype operand = paired ? transformer->real_type : transformer->complex_type;
    return build_transform(transformer, transform, graph_cast(transformer->builder, x, operand));
}

static const struct node *build_irfft(const struct transformer *transformer, const struct node *x,
                                      int64_t length, double scale) {
    bool paired = length % 2 == 0;
    struct fourier_transform transform =
        complex_transform(transformer, paired ? length / 2 : length, true, scale);
    transform.real_length = length;
    transform.given = 2 * (length / 2 + 1);
    transform.flags |= paired ? FOURIER_MERGE : FOURIER_MIRROR;
    transform.result = paired ? transformer->real_type : transformer->complex_type;
    x = build_transform(transformer, transform,
                        graph_cast(transformer->builder, x, transformer->complex_type));
    return paired ? x : graph_unary(transformer->builder, SCALAR_REAL, x);
}

static const struct node *build_along_last_axis(struct builder *builder,
                                                enum fourier_variant variant, const struct node *x,
                                                int64_t length, double scale) {
    bool single = dtype_real_part(x->dtype) == DTYPE_FLOAT32;
    struct transformer transformer = {builder, single ? DTYPE_FLOAT32 : DTYPE_FLOAT64,
                                      single ? DTYPE_COMPLEX64 : DTYPE_COMPLEX128};
    if (shape_elements(&x->shape) == 0) {
        struct shape shape = x->shape;
        shape.lengths[shape.rank - 1] = variant == VARIANT_RFFT ? length / 2 + 1 : length;
        return graph_filled(
            builder, variant == VARIANT_IRFFT ? transformer.real_type : transformer.complex_type,
            &shape, 0);
    }
    if (variant == VARIANT_RFFT)
        return build_rfft(&transformer, x, length, scale);
    if (variant == VARIANT_IRFFT)
        return build_irfft(&transformer, x, length, scale);
    return build_transform(&transformer,
                           complex_transform(&transformer, length, variant == VARIANT_IFFT, scale),
                           graph_cast(builder, x, transformer.complex_type));
}

static int64_t read_length(struct call *call, enum fourier_variant variant, int64_t given) {
    bool stated = call_has(call, "n");
    int64_t length = stated                     ? call_integer(call, "n")
                     : variant == VARIANT_IRFFT ? 2 * (given - 1)
                                                : given;
    if (builder_failed(call->builder) || (length >= 1 && length <= MAX_POINTS))
        return length;
    if (stated)
        call_fail(call, "n", "n must be from 1 to 2^24, not %" PRId64, length);
    else if (length < 1)
        call_fail(call, "x", "an axis of length %" PRId64 " gives no points; set n", given);
    else
        call_fail(call, "x", "%" PRId64 " points are past the limit of 2^24", length);
    return length;
}

static double read_scale(struct call *call, enum fourier_variant variant, int64_t length) {
    enum {
        BACKWARD,
        ORTHO,
        FORWARD,
        NORM_COUNT
    };
    static const char *const norms[] = {"backward", "ortho", "forward"};
    int norm = call_has(call, "norm") ? call_choice(call, "norm", norms, NORM_COUNT) : BACKWARD;
    bool inverse = variant == VARIANT_IFFT || variant == VARIANT_IRFFT;
    if (norm == ORTHO)
        return 1 / sqrt((double)length);
    return norm == (inverse ? BACKWARD : FORWARD) ? 1 / (double)length : 1;
}

static const struct node *swap_with_last(struct builder *builder, const struct node *x, int axis) {
    if (!x)
        return NULL;
    int order[MAX_DIMENSIONS], last = x->shape.rank - 1;
    for (int i = 0; i <= last; i++)
        order[i] = i == axis ? last : i == last ? axis : i;
    return graph_transpose(builder, x, order);
}

struct value op_fourier(struct call *call) {
    struct builder *builder = call->builder;
    enum fourier_variant variant = (enum fourier_variant)call->operation->variant;
    const struct node *x = call_array(call, "x");
    if (!x)
        return value_from_node(NULL);
    if (variant == VARIANT_RFFT && dtypes[x->dtype].kind == KIND_COMPLEX)
        return call_fail(call, "x", "x must be real, not %s; use fft", dtypes[x->dtype].name);
    int axis = call_axis(call, "axis", &x->shape);
    int64_t length = read_length(call, variant, x->shape.lengths[axis]);
    double scale = read_scale(call, variant, length);
    x = swap_with_last(builder, x, axis);
    if (!x || builder_failed(builder))
        return value_from_node(NULL);
    x = build_along_last_axis(builder, variant, x, length, scale);
    return value_from_node(swap_with_last(builder, x, axis));
}
