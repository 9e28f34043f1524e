// This template defines the CPU's loops in the precision FOURIER_WIDTH. A row is transformed in
// planes of real and imaginary parts, where neighbouring butterflies fill a vector without
// shuffles.
#include "kernels/fourier/loops.h"
#include "kernels/fourier/points.h"
#include "kernels/fourier/tables.h"

struct planes {
    part *real, *imag;
};

struct stage {
    struct planes from, to;
    const part *twiddles;
    int64_t length, span;
};

PORTABLE point plane_point(struct planes planes, int64_t index) {
    return make_point(planes.real[index], planes.imag[index]);
}

PORTABLE void set_plane_point(struct planes planes, int64_t index, point value) {
    planes.real[index] = value.real;
    planes.imag[index] = value.imag;
}

// The loops below are vector forms of load_point and store_point, which do the odd ends.

static void enter_points(struct planes to, const part *input, int64_t count, int64_t flags,
                         const part *weights) {
#pragma GCC ivdep
    for (int64_t k = 0; k < count; k++)
        set_plane_point(to, k, entering(point_at(input, k), flags, weights, k));
}

// Loads and merges the bins of a row that has all of them, and no weights. Only planes can be read
// backward in vectors.
static void merge_bins(const struct routine_call *call, int64_t row, struct planes to,
                       struct planes bins) {
    const part *roots = call->inputs[FOURIER_ROOTS];
    int64_t half = loaded_points(call);
    enter_points(bins, input_row(call, row), half + 1, 0, NULL);
    bins.imag[0] = bins.imag[half] = 0;
#pragma GCC ivdep
    for (int64_t k = 0; k < half; k++) {
        point value = merged(plane_point(bins, k), plane_point(bins, half - k), roots, half, k);
        set_plane_point(to, k, swapped_if(true, value));
    }
}

static void load_row(const struct routine_call *call, int64_t row, struct planes to,
                     struct planes spare) {
    int64_t flags = call->sizes[FOURIER_FLAGS], given = call->sizes[FOURIER_GIVEN] / 2;
    int64_t loaded = loaded_points(call), done = 0;
    if (!(flags & (FOURIER_MERGE | FOURIER_MIRROR))) {
        enter_points(to, input_row(call, row), given, flags, call->inputs[FOURIER_INPUT_WEIGHTS]);
        done = given;
    } else if (flags == (FOURIER_COMPLEX_DATA | FOURIER_MERGE | FOURIER_SWAP_INPUT |
                         FOURIER_SWAP_OUTPUT) &&
               given > loaded) {
        merge_bins(call, row, to, spare);
        done = loaded;
    }
    for (int64_t k = done; k < loaded; k++)
        set_plane_point(to, k, load_point(call, row, k));
    for (int64_t k = loaded; k < call->sizes[FOURIER_LENGTH]; k++)
        set_plane_point(to, k, make_point(0, 0));
}

// Splits the points of a row with no weights into bins, and stores those.
static void split_points(const struct routine_call *call, int64_t row, struct planes from) {
    part *output = output_row(call, row), scale = scale_of(call);
    const part *roots = call->inputs[FOURIER_ROOTS];
    int64_t half = stored_points(call);
    store_point(call, row, 0, plane_point(from, 0), plane_point(from, 0));
#pragma GCC ivdep
    for (int64_t k = 1; k < half; k++) {
        point own = scaled(plane_point(from, k), scale);
        point opposite = scaled(plane_point(from, half - k), scale);
        write_result(output, k, split(own, opposite, roots, half, k));
    }
}

static void store_row(const struct routine_call *call, int64_t row, struct planes from) {
    part *output = output_row(call, row), scale = scale_of(call);
    const part *weights = call->inputs[FOURIER_OUTPUT_WEIGHTS];
    int64_t flags = call->sizes[FOURIER_FLAGS], stored = stored_points(call);
    if (flags == FOURIER_SPLIT) {
        split_points(call, row, from);
    } else if (flags & FOURIER_SPLIT) {
        for (int64_t k = 0; k < stored; k++)
            store_point(call, row, k, plane_point(from, k),
                        plane_point(from, opposite_of(call, k)));
    } else {
#pragma GCC ivdep
        for (int64_t k = 0; k < stored; k++)
            write_result(output, k, leaving(plane_point(from, k), flags, weights, k, scale));
    }
}

PORTABLE void run_butterfly(struct stage stage, int radix, int64_t span, int64_t first,
                            int64_t phase) {
    point v[MAX_RADIX];
    UNROLL
    for (int t = 0; t < radix; t++)
        v[t] = plane_point(stage.from, first + phase + t * (stage.length / radix));
    butterfly(radix, v, stage.twiddles, stage.length, span, phase);
    UNROLL
    for (int t = 0; t < radix; t++)
        set_plane_point(stage.to, first * radix + phase + t * span, v[t]);
}

PORTABLE void run_groups(struct stage stage, int radix, int64_t span) {
    for (int64_t first = 0; first < stage.length / radix; first += span) {
#pragma GCC ivdep
        for (int64_t phase = 0; phase < span; phase++)
            run_butterfly(stage, radix, span, first, phase);
    }
}

PORTABLE void run_stage_of(struct stage stage, int radix) {
    if (stage.span > 1) {
        run_groups(stage, radix, stage.span);
        return;
    }
    int64_t butterflies = stage.length / radix;
#pragma GCC ivdep
    for (int64_t first = 0; first < butterflies; first++)
        run_butterfly(stage, radix, 1, first, 0);
}

static void run_stage(struct stage stage, int radix) {
    if (radix == 8 && stage.span == 8) // a group is one vector, whose twiddles stay at hand
        run_groups(stage, 8, 8);
    else if (radix == 8)
        run_stage_of(stage, 8);
    else if (radix == 4)
        run_stage_of(stage, 4);
    else if (radix == 2)
        run_stage_of(stage, 2);
    else if (radix == 3)
        run_stage_of(stage, 3);
    else if (radix == 5)
        run_stage_of(stage, 5);
    else
        run_stage_of(stage, 7);
}

static void transform_row(const struct routine_call *call, int64_t row) {
    int64_t length = call->sizes[FOURIER_LENGTH], pitch = fourier_plane_pitch(length);
    part *scratch = call->scratch;
    struct stage stage = {.from = {scratch, scratch + pitch},
                          .to = {scratch + 2 * pitch, scratch + 3 * pitch},
                          .twiddles = call->inputs[FOURIER_TWIDDLES],
                          .length = length,
                          .span = 1};
    load_row(call, row, stage.from, stage.to);
    for (int rest = (int)length; rest > 1;) {
        int radix = NEXT_RADIX(rest);
        run_stage(stage, radix);
        struct planes written = stage.to;
        stage.to = stage.from;
        stage.from = written;
        stage.span *= radix;
        rest /= radix;
    }
    store_row(call, row, stage.from);
}

void SIMD_NAME(JOIN(fourier_loop_f, FOURIER_WIDTH))(const struct routine_call *call) {
    for (int64_t row = 0; row < call->rows; row++) {
        if (call->sizes[FOURIER_STEP] == FOURIER_TRANSFORM)
            transform_row(call, row);
        else
            ((part *)call->output)[row] = (part)table_part(call, call->first_row + row);
    }
}
