// Reads datasets that have `generate`. Each is a generator of kernels/scalar_ops.h, scaled and
// cast. The formulas are those of docs/jobs.md. They must never change, since users' results depend
// on them.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "job/schema/loader.h"

// A draft is a generated dataset while it is being built.
struct dataset_draft {
    struct job_loader *loader;
    struct builder *builder;
    struct definition *dataset;
    const char *generator;
    struct shape shape;
    enum dtype dtype; // DTYPE_COUNT while none is given or chosen
    uint64_t seed;
    const struct node *node; // the result so far
};

static struct place place_of(const struct dataset_draft *draft, const char *key) {
    const struct item *item = mapping_get(draft->dataset->item, key);
    return item ? item->place : draft->dataset->place;
}

static enum status require(const struct dataset_draft *draft, const char *key,
                           const struct item **item) {
    *item = mapping_get(draft->dataset->item, key);
    if (*item)
        return STATUS_OK;
    return fail_at(draft->loader->error, draft->dataset->place,
                   "the dataset '%s' lacks '%s', which the generator '%s' needs",
                   draft->dataset->name, key, draft->generator);
}

static void default_dtype(struct dataset_draft *draft, enum dtype dtype) {
    if (draft->dtype == DTYPE_COUNT)
        draft->dtype = dtype;
}

static enum status fail_dtype(const struct dataset_draft *draft, const char *made) {
    return fail_at(draft->loader->error, place_of(draft, "dtype"),
                   "the generator '%s' makes %s, not %s; cast it in an operation", draft->generator,
                   made, dtypes[draft->dtype].name);
}

// Reads a real, finite number. Leaves `*number` as it is if the key is absent.
static enum status read_finite(const struct dataset_draft *draft, const char *key,
                               struct value *number) {
    const struct item *item = mapping_get(draft->dataset->item, key);
    if (!item)
        return STATUS_OK;
    TRY(field_number(draft->loader, item, key, number));
    if (number->kind != VALUE_COMPLEX && isfinite(number_as_real(*number)))
        return STATUS_OK;
    return fail_at(draft->loader->error, item->place, "%s must be real and finite, not %s", key,
                   value_describe(*number).text);
}

static double rounded(double real, enum dtype dtype) {
    return dtype == DTYPE_FLOAT32 ? (double)(float)real : real;
}

// Reads such a number, and rounds it to the dataset's float type.
static enum status read_float(const struct dataset_draft *draft, const char *key,
                              struct value *number) {
    TRY(read_finite(draft, key, number));
    union element element = {0};
    TRY(number_to_element(draft->loader, *number, place_of(draft, key), draft->dtype, &element));
    *number = value_from_element(draft->dtype, element, number->from_param);
    return STATUS_OK;
}

// Tells whether the number equals `real` in every run, so that a step with it may be left out.
static bool is_literal(struct value number, double real) {
    return !number.from_param && number_as_real(number) == real;
}

static void start_from(struct dataset_draft *draft, enum generator_kind kind, enum dtype dtype,
                       uint64_t largest) {
    draft->builder->place = draft->dataset->item->place;
    draft->node = graph_generator(draft->builder, dtype, &draft->shape,
                                  (struct generator){kind, draft->seed, largest});
}

// Makes the result op(result, operand). The result so far is a float or a 64-bit integer, and an
// integer operand wraps to its type.
static void combine_with(struct dataset_draft *draft, enum scalar_op op, struct value operand) {
    if (!draft->node)
        return;
    enum dtype dtype = draft->node->dtype;
    struct constant constant = {.from_param = operand.from_param};
    if (dtype == DTYPE_FLOAT32)
        constant.value.f32 = (float)number_as_real(operand);
    else if (dtype == DTYPE_FLOAT64)
        constant.value.f64 = number_as_real(operand);
    else
        constant.value.u64 = (uint64_t)operand.integer;
    draft->node = graph_binary(draft->builder, op, draft->node,
                               graph_constant(draft->builder, dtype, &draft->shape, constant));
}

static enum status make_full(struct dataset_draft *draft) {
    const struct item *item = NULL;
    struct value value = {0};
    TRY(require(draft, "value", &item));
    TRY(field_number(draft->loader, item, "value", &value));
    default_dtype(draft, number_list_dtype(&value, 1));
    struct constant constant = {.from_param = value.from_param};
    TRY(number_to_element(draft->loader, value, item->place, draft->dtype, &constant.value));
    draft->node = graph_constant(draft->builder, draft->dtype, &draft->shape, constant);
    return STATUS_OK;
}

static bool fits_64_bits(struct value number) {
    return number.kind <= VALUE_INTEGER && number.integer >= INT64_MIN &&
           number.integer <= UINT64_MAX;
}

static bool range_fits(const struct dataset_draft *draft, struct value start, struct value step,
                       enum dtype dtype) {
    int64_t last = max_int64(shape_elements(&draft->shape) - 1, 0);
    return number_fits(start.integer, dtype) &&
           number_fits(start.integer + step.integer * last, dtype);
}

static enum status make_arange(struct dataset_draft *draft) {
    struct value start = value_from_integer(0), step = value_from_integer(1);
    TRY(read_finite(draft, "start", &start));
    TRY(read_finite(draft, "step", &step));
    bool whole = fits_64_bits(start) && fits_64_bits(step);
    default_dtype(draft, whole ? DTYPE_INT64 : DTYPE_FLOAT64);
    start_from(draft, GENERATOR_INDEX, DTYPE_INT64, 0);
    if (!dtype_is_integer(draft->dtype))
        whole = whole && range_fits(draft, start, step, DTYPE_INT64);
    else if (whole && !range_fits(draft, start, step, draft->dtype))
        builder_warn(draft->builder, "the range of '%s' does not fit %s, and wraps around",
                     draft->dataset->name, dtypes[draft->dtype].name);
    if (!whole)
        draft->node = graph_cast(draft->builder, draft->node, DTYPE_FLOAT64);
    if (!is_literal(step, 1))
        combine_with(draft, SCALAR_MULTIPLY, step);
    // After a float step, adding zero can still matter: it turns -0.0 into 0.0.
    if (!is_literal(start, 0) || !(whole || is_literal(step, 1)))
        combine_with(draft, SCALAR_ADD, start);
    return STATUS_OK;
}

static enum status require_float_dtype(struct dataset_draft *draft) {
    default_dtype(draft, DTYPE_FLOAT64);
    if (dtypes[draft->dtype].kind != KIND_FLOAT)
        return fail_dtype(draft, "float32 or float64");
    return STATUS_OK;
}

static enum status make_uniform(struct dataset_draft *draft) {
    struct value low = value_from_float(0), high = value_from_float(1);
    TRY(require_float_dtype(draft));
    TRY(read_float(draft, "low", &low));
    TRY(read_float(draft, "high", &high));
    struct value span = value_from_float(rounded(high.real - low.real, draft->dtype));
    if (span.real < 0)
        return fail_at(draft->loader->error, place_of(draft, "high"), "high is below low");
    if (!isfinite(span.real))
        return fail_at(draft->loader->error, place_of(draft, "high"), "high - low overflows %s",
                       dtypes[draft->dtype].name);
    struct value top = value_from_float(draft->dtype == DTYPE_FLOAT32
                                            ? (double)nextafterf((float)high.real, (float)low.real)
                                            : nextafter(high.real, low.real));
    span.from_param = top.from_param = low.from_param || high.from_param;
    start_from(draft, GENERATOR_UNIFORM, draft->dtype, 0);
    if (!is_literal(span, 1))
        combine_with(draft, SCALAR_MULTIPLY, span);
    if (!is_literal(low, 0))
        combine_with(draft, SCALAR_ADD, low);
    // Rounding could reach `high`, which is excluded.
    if (!is_literal(low, 0) || !is_literal(high, 1))
        combine_with(draft, SCALAR_MINIMUM, top);
    return STATUS_OK;
}

static enum status make_normal(struct dataset_draft *draft) {
    struct value mean = value_from_float(0), deviation = value_from_float(1);
    TRY(require_float_dtype(draft));
    TRY(read_float(draft, "mean", &mean));
    TRY(read_float(draft, "std", &deviation));
    if (deviation.real < 0)
        return fail_at(draft->loader->error, place_of(draft, "std"), "std cannot be negative");
    start_from(draft, GENERATOR_NORMAL, draft->dtype, 0);
    if (!is_literal(deviation, 1))
        combine_with(draft, SCALAR_MULTIPLY, deviation);
    // With a deviation of 0, half the products are -0.0 until the mean is added.
    if (!is_literal(mean, 0) || !is_literal(deviation, 1))
        combine_with(draft, SCALAR_ADD, mean);
    return STATUS_OK;
}

static enum status make_integers(struct dataset_draft *draft) {
    struct job_loader *loader = draft->loader;
    default_dtype(draft, DTYPE_INT64);
    if (draft->dtype != DTYPE_BOOL && !dtype_is_integer(draft->dtype))
        return fail_dtype(draft, "integers");
    struct value low = value_from_integer(0), high = {0};
    const struct item *item = mapping_get(draft->dataset->item, "low");
    if (item)
        TRY(field_integer(loader, item, "low", &low));
    TRY(require(draft, "high", &item));
    TRY(field_integer(loader, item, "high", &high));
    if (!number_fits(low.integer, draft->dtype))
        return fail_at(loader->error, place_of(draft, "low"), "low does not fit %s",
                       dtypes[draft->dtype].name);
    if (high.integer <= low.integer)
        return fail_at(loader->error, item->place, "high is excluded, so it must be above low");
    if (!number_fits(high.integer - 1, draft->dtype))
        return fail_at(loader->error, item->place, "high - 1, the largest value, does not fit %s",
                       dtypes[draft->dtype].name);
    start_from(draft, GENERATOR_INTEGERS, DTYPE_UINT64, (uint64_t)(high.integer - 1 - low.integer));
    if (!is_literal(low, 0))
        combine_with(draft, SCALAR_ADD, low);
    return STATUS_OK;
}

static enum status make_bits(struct dataset_draft *draft) {
    default_dtype(draft, DTYPE_UINT32);
    if (draft->dtype != DTYPE_UINT32)
        return fail_dtype(draft, "uint32");
    start_from(draft, GENERATOR_BITS, DTYPE_UINT32, 0);
    return STATUS_OK;
}

static const struct generator_row {
    const char *name;
    bool random;
    enum status (*make)(struct dataset_draft *draft);
    const char *keys[7]; // the keys that it takes; the list ends with NULL
} generators[] = {
    {.name = "full", .make = make_full, .keys = {"generate", "shape", "dtype", "value"}},
    {.name = "arange",
     .make = make_arange,
     .keys = {"generate", "shape", "dtype", "start", "step"}},
    {.name = "uniform",
     .random = true,
     .make = make_uniform,
     .keys = {"generate", "shape", "dtype", "seed", "low", "high"}},
    {.name = "normal",
     .random = true,
     .make = make_normal,
     .keys = {"generate", "shape", "dtype", "seed", "mean", "std"}},
    {.name = "integers",
     .random = true,
     .make = make_integers,
     .keys = {"generate", "shape", "dtype", "seed", "low", "high"}},
    {.name = "bits",
     .random = true,
     .make = make_bits,
     .keys = {"generate", "shape", "dtype", "seed"}},
};

static enum status warn_of_shared_seed(struct dataset_draft *draft) {
    struct job_loader *loader = draft->loader;
    const char *digits = arena_format(loader->arena, "%" PRIu64, draft->seed);
    if (!digits)
        return fail_memory(loader->error);
    size_t first = 0;
    if (hash_table_get(&loader->seeds, digits, strlen(digits), &first)) {
        draft->builder->place = place_of(draft, "seed");
        builder_warn(draft->builder,
                     "'%s' and '%s' share the seed %s, so their values are not independent",
                     loader->definitions[first].name, draft->dataset->name, digits);
    } else if (!hash_table_put(&loader->seeds, loader->arena, digits,
                               (size_t)(draft->dataset - loader->definitions))) {
        return fail_memory(loader->error);
    }
    return loader->error->status;
}

static enum status read_seed(struct dataset_draft *draft) {
    const struct item *item = NULL;
    struct value seed = {0};
    TRY(require(draft, "seed", &item));
    TRY(field_integer(draft->loader, item, "seed", &seed));
    if (!number_fits(seed.integer, DTYPE_UINT64))
        return fail_at(draft->loader->error, item->place, "seed must be from 0 to 2^64 - 1");
    draft->seed = (uint64_t)seed.integer;
    return warn_of_shared_seed(draft);
}

static enum status generate(struct dataset_draft *draft, const struct generator_row *row) {
    struct job_loader *loader = draft->loader;
    const struct item *item = draft->dataset->item, *shape = NULL;
    struct label subject = label_format("the %s dataset '%s'", row->name, draft->dataset->name);
    TRY(mapping_check_keys(item, row->keys, subject.text, loader->error));
    TRY(require(draft, "shape", &shape));
    TRY(field_shape(loader, shape, &draft->shape));
    TRY(schema_load_dataset_dtype(loader, item, &draft->dtype));
    if (row->random)
        TRY(read_seed(draft));
    TRY(row->make(draft));
    return definition_set_value(
        loader, draft->dataset,
        value_from_node(graph_cast(draft->builder, draft->node, draft->dtype)));
}

enum status schema_load_generated_dataset(struct job_loader *loader, struct definition *dataset) {
    struct dataset_draft draft = {
        .loader = loader, .builder = &loader->builder, .dataset = dataset, .dtype = DTYPE_COUNT};
    const struct item *item = mapping_get(dataset->item, "generate");
    TRY(field_text(loader, item, "generate", &draft.generator));
    struct suggestion suggestion = {.wrong = draft.generator};
    struct label all = {"; the generators are"};
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (strcmp(generators[i].name, draft.generator) == 0)
            return generate(&draft, &generators[i]);
        suggestion_offer(&suggestion, generators[i].name);
        all = label_format("%s%s %s", all.text, i ? "," : "", generators[i].name);
    }
    return fail_at(loader->error, item->place, "unknown generator '%s'%s", draft.generator,
                   suggestion.best ? suggestion_hint(&suggestion).text : all.text);
}
