#include "run/check/compare.h"

#include <inttypes.h>

// Returns the index of the first unit that differs, or -1.
static int64_t first_difference(const char *a, const char *b, size_t bytes, size_t unit) {
    if (memcmp(a, b, bytes) == 0)
        return -1;
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    return (int64_t)(at / unit);
}

static struct label describe_element(enum dtype dtype, const char *array, int64_t index) {
    union element element = dtype_element_at(dtype, array, index);
    struct label upper = {""};
    if (dtypes[dtype].size > 8)
        upper = label_format("%016" PRIx64, element.words[1]);
    return label_format("%s (bits 0x%s%0*" PRIx64 ")", dtype_format_element(dtype, element).text,
                        upper.text, (int)min_int64((int64_t)dtypes[dtype].size, 8) * 2,
                        element.words[0]);
}

static enum status mismatch(const struct node *node, const char *device, const char *where,
                            struct label theirs, struct label ours, struct error *error) {
    fail(error, STATUS_MISMATCH,
         "mismatch on device %s in step '%s', %s: device %s gave %s, the CPU %s", device,
         node->step, where, device, theirs.text, ours.text);
    return error_locate(error, node->place);
}

// Returns the address of a result's flat element.
static char *address_in(const struct chunk_results *side, int index, int64_t element) {
    const struct buffer *buffer = &side->layout->program->buffers[index];
    size_t skipped = (size_t)(element - side->spans[buffer->window].first);
    return side->memory + (side->layout->offsets[index] - side->layout->states) +
           skipped * dtypes[buffer->node->dtype].size;
}

static enum status compare_array(const struct comparison *comparison, const struct sink *sink,
                                 struct error *error) {
    const struct buffer *buffer = &comparison->ours.layout->program->buffers[sink->buffer];
    struct span span = comparison->ours.spans[buffer->window];
    const char *theirs = address_in(&comparison->theirs, sink->buffer, span.first);
    const char *ours = address_in(&comparison->ours, sink->buffer, span.first);
    enum dtype dtype = sink->node->dtype;
    int64_t index = first_difference(theirs, ours, buffer_bytes(buffer, comparison->ours.spans),
                                     dtypes[dtype].size);
    if (index < 0)
        return STATUS_OK;
    struct label where = label_format(
        "element %s", shape_format_position(&sink->node->shape, span.first + index).text);
    return mismatch(sink->node, comparison->device, where.text,
                    describe_element(dtype, theirs, index), describe_element(dtype, ours, index),
                    error);
}

enum status compare_arrays(const struct comparison *comparison, struct error *error) {
    const struct pass_program *program = comparison->ours.layout->program;
    for (int i = 0; i < program->sink_count; i++)
        if (program->sinks[i].buffer != NONE)
            TRY(compare_array(comparison, &program->sinks[i], error));
    return STATUS_OK;
}

// A long double holds any 64-bit integer exactly.
struct number {
    long double real, imaginary;
};

static struct number number_at(enum dtype dtype, const char *array, int64_t index) {
    union element element = dtype_element_at(dtype, array, index);
    switch (dtype) {
    case DTYPE_INT8:
        return (struct number){element.i8, 0};
    case DTYPE_INT16:
        return (struct number){element.i16, 0};
    case DTYPE_INT32:
        return (struct number){element.i32, 0};
    case DTYPE_INT64:
        return (struct number){element.i64, 0};
    case DTYPE_FLOAT32:
    case DTYPE_COMPLEX64:
        return (struct number){element.c64[0], element.c64[1]};
    case DTYPE_FLOAT64:
    case DTYPE_COMPLEX128:
        return (struct number){element.c128[0], element.c128[1]};
    default:
        return (struct number){element.u64, 0};
    }
}

static long double magnitude(long double real, long double imaginary) {
    return imaginary == 0 ? fabsl(real) : hypotl(real, imaginary);
}

// Judges two elements whose bits differ. A NaN or an infinity is near nothing but itself.
static bool is_near(const struct routine_tolerance *tolerance, struct number theirs,
                    struct number ours) {
    long double distance = magnitude(theirs.real - ours.real, theirs.imaginary - ours.imaginary);
    return isfinite(distance) &&
           distance <= tolerance->atol + tolerance->rtol * magnitude(ours.real, ours.imaginary);
}

// Returns the first element that is not the same or, for an inexact kernel, not near enough; or -1.
static int64_t first_disagreement(const struct routine_tolerance *tolerance, enum dtype dtype,
                                  const char *theirs, const char *ours, int64_t count) {
    size_t size = dtypes[dtype].size;
    int64_t index = first_difference(theirs, ours, (size_t)count * size, size);
    if (index < 0 || !tolerance->inexact)
        return index;
    for (; index < count; index++)
        if (memcmp(theirs + (size_t)index * size, ours + (size_t)index * size, size) != 0 &&
            !is_near(tolerance, number_at(dtype, theirs, index), number_at(dtype, ours, index)))
            return index;
    return -1;
}

enum status compare_routine_output(const struct comparison *comparison, const struct launch *launch,
                                   struct error *error) {
    struct routine_tolerance tolerance = launch->routine->type->tolerance(launch->routine);
    int output = launch->destinations[0].buffer;
    const struct buffer *buffer = &comparison->ours.layout->program->buffers[output];
    const struct node *node = buffer->node;
    struct span span = comparison->ours.spans[buffer->window];
    const char *theirs = address_in(&comparison->theirs, output, span.first);
    char *ours = address_in(&comparison->ours, output, span.first);
    int64_t index = first_disagreement(&tolerance, node->dtype, theirs, ours, span.count);
    if (index < 0) {
        if (tolerance.inexact)
            memcpy(ours, theirs, buffer_bytes(buffer, comparison->ours.spans));
        return STATUS_OK;
    }
    struct label beyond =
        label_format(", beyond rtol %g and atol %g", tolerance.rtol, tolerance.atol);
    struct label where = label_format("element %s of the kernel '%s'%s",
                                      shape_format_position(&node->shape, span.first + index).text,
                                      tolerance.kernel, tolerance.inexact ? beyond.text : "");
    return mismatch(node, comparison->device, where.text,
                    describe_element(node->dtype, theirs, index),
                    describe_element(node->dtype, ours, index), error);
}

// The text shows the state's word too, because states that differ only in their low bits round to
// the same value.
static struct label describe_state(const struct accumulator *accumulator, const uint64_t *states,
                                   int64_t word) {
    int words = accumulator_layout(accumulator).words;
    return label_format("%s (state word %d is 0x%" PRIx64 ")",
                        accumulator_describe(accumulator, states, word / words).text,
                        (int)(word % words), states[word]);
}

static enum status compare_state(const struct state *state, struct span span, void *theirs,
                                 void *ours, const char *device, struct error *error) {
    const struct accumulator *accumulator = &state->accumulator;
    accumulator_normalise(accumulator, theirs);
    accumulator_normalise(accumulator, ours);
    int64_t word = first_difference(theirs, ours, accumulator_bytes(accumulator), sizeof(uint64_t));
    if (word < 0)
        return STATUS_OK;
    int64_t cell = word / accumulator_layout(accumulator).words;
    struct label where = label_format(
        "element %s, in the %s over its terms %" PRId64 " to %" PRId64,
        accumulator->cells > 1 ? shape_format_position(&state->user->shape, cell).text : "[]",
        accumulator->kind == ACCUMULATE_SQUARES ? "sum of squares" : "partial result", span.first,
        span.first + span.count - 1);
    return mismatch(state->user, device, where.text, describe_state(accumulator, theirs, word),
                    describe_state(accumulator, ours, word), error);
}

enum status compare_states(const struct comparison *comparison, struct error *error) {
    const struct chunk_results *theirs = &comparison->theirs, *ours = &comparison->ours;
    for (int i = 0; i < theirs->layout->program->state_count; i++) {
        const struct state *state = &theirs->layout->program->states[i];
        TRY(compare_state(state, theirs->spans[state->window],
                          program_state_in(theirs->layout->program, theirs->memory, i),
                          program_state_in(ours->layout->program, ours->memory, i),
                          comparison->device, error));
    }
    return STATUS_OK;
}
