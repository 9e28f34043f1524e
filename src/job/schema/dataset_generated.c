// Datasets from `generate`: the primitives of kernels/scalar_ops.h, scaled and cast. The formulas
// are those of docs/jobs.md, and users' results depend on their never changing.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "job/schema/loader.h"

// A dataset being built.
struct recipe {
    struct job_loader *loader;
    struct builder *builder;
    struct definition *dataset;
    const char *generator;
    struct shape shape;
    enum dtype dtype; // DTYPE_COUNT while none is given or chosen
    uint64_t seed;
    const struct node *node; // the result so far
};

static struct place place_of(const struct recipe *recipe, const char *key) {
    const struct item *item = mapping_get(recipe->dataset->item, key);
    return item ? item->place : recipe->dataset->place;
}

static enum status require(const struct recipe *recipe, const char *key, const struct item **item) {
    *item = mapping_get(recipe->dataset->item, key);
    if (*item)
        return STATUS_OK;
    return fail_at(recipe->loader->error, recipe->dataset->place,
                   "the dataset '%s' lacks '%s', which the generator '%s' needs",
                   recipe->dataset->name, key, recipe->generator);
}

static void default_dtype(struct recipe *recipe, enum dtype dtype) {
    if (recipe->dtype == DTYPE_COUNT)
        recipe->dtype = dtype;
}

static enum status fail_dtype(const struct recipe *recipe, const char *made) {
    return fail_at(recipe->loader->error, place_of(recipe, "dtype"),
                   "the generator '%s' makes %s, not %s; cast it in an operation",
                   recipe->generator, made, dtypes[recipe->dtype].name);
}

// Leaves `number` as it is if the key is absent.
static enum status read_finite(const struct recipe *recipe, const char *key, struct value *number) {
    const struct item *item = mapping_get(recipe->dataset->item, key);
    if (!item)
        return STATUS_OK;
    TRY(field_number(recipe->loader, item, key, number));
    if (number->kind != VALUE_COMPLEX && isfinite(number_as_real(*number)))
        return STATUS_OK;
    return fail_at(recipe->loader->error, item->place, "%s must be real and finite, not %s", key,
                   value_describe(*number).text);
}

static double rounded(double real, enum dtype dtype) {
    return dtype == DTYPE_FLOAT32 ? (double)(float)real : real;
}

// The same, rounded to the dataset's float type.
static enum status read_float(const struct recipe *recipe, const char *key, struct value *number) {
    TRY(read_finite(recipe, key, number));
    union element element = {0};
    TRY(number_to_element(recipe->loader, *number, place_of(recipe, key), recipe->dtype, &element));
    *number = value_from_element(recipe->dtype, element, number->from_param);
    return STATUS_OK;
}

static bool is_literal(struct value number, double real) {
    return !number.from_param && number_as_real(number) == real;
}

static void start_from(struct recipe *recipe, enum generator_kind kind, enum dtype dtype,
                       uint64_t largest) {
    recipe->builder->place = recipe->dataset->item->place;
    recipe->node = build_generator(recipe->builder, dtype, &recipe->shape,
                                   (struct generator){kind, recipe->seed, largest});
}

// The result so far is a float or a 64-bit integer; an integer operand wraps to its type.
static void apply(struct recipe *recipe, enum scalar_op op, struct value operand) {
    if (!recipe->node)
        return;
    enum dtype dtype = recipe->node->dtype;
    struct constant constant = {.from_param = operand.from_param};
    if (dtype == DTYPE_FLOAT32)
        constant.value.f32 = (float)number_as_real(operand);
    else if (dtype == DTYPE_FLOAT64)
        constant.value.f64 = number_as_real(operand);
    else
        constant.value.u64 = (uint64_t)operand.integer;
    recipe->node = build_binary(recipe->builder, op, recipe->node,
                                build_constant(recipe->builder, dtype, &recipe->shape, constant));
}

static enum status make_full(struct recipe *recipe) {
    const struct item *item = NULL;
    struct value value = {0};
    TRY(require(recipe, "value", &item));
    TRY(field_number(recipe->loader, item, "value", &value));
    default_dtype(recipe, numbers_dtype(&value, 1));
    struct constant constant = {.from_param = value.from_param};
    TRY(number_to_element(recipe->loader, value, item->place, recipe->dtype, &constant.value));
    recipe->node = build_constant(recipe->builder, recipe->dtype, &recipe->shape, constant);
    return STATUS_OK;
}

static bool fits_64_bits(struct value number) {
    return number.kind <= VALUE_INTEGER && number.integer >= INT64_MIN &&
           number.integer <= UINT64_MAX;
}

static bool range_fits(const struct recipe *recipe, struct value start, struct value step,
                       enum dtype dtype) {
    int64_t last = max_int64(shape_elements(&recipe->shape) - 1, 0);
    return integer_fits(start.integer, dtype) &&
           integer_fits(start.integer + step.integer * last, dtype);
}

static enum status make_arange(struct recipe *recipe) {
    struct value start = value_from_integer(0), step = value_from_integer(1);
    TRY(read_finite(recipe, "start", &start));
    TRY(read_finite(recipe, "step", &step));
    bool whole = fits_64_bits(start) && fits_64_bits(step);
    default_dtype(recipe, whole ? DTYPE_INT64 : DTYPE_FLOAT64);
    start_from(recipe, GENERATOR_INDEX, DTYPE_INT64, 0);
    if (!dtype_is_integer(recipe->dtype))
        whole = whole && range_fits(recipe, start, step, DTYPE_INT64);
    else if (whole && !range_fits(recipe, start, step, recipe->dtype))
        builder_warn(recipe->builder, "the range of '%s' does not fit %s, and wraps around",
                     recipe->dataset->name, dtypes[recipe->dtype].name);
    if (!whole)
        recipe->node = build_cast(recipe->builder, recipe->node, DTYPE_FLOAT64);
    if (!is_literal(step, 1))
        apply(recipe, SCALAR_MULTIPLY, step);
    // After a float step, adding zero can still matter: it turns -0.0 into 0.0.
    if (!is_literal(start, 0) || !(whole || is_literal(step, 1)))
        apply(recipe, SCALAR_ADD, start);
    return STATUS_OK;
}

static enum status require_float_dtype(struct recipe *recipe) {
    default_dtype(recipe, DTYPE_FLOAT64);
    if (dtypes[recipe->dtype].kind != KIND_FLOAT)
        return fail_dtype(recipe, "float32 or float64");
    return STATUS_OK;
}

static enum status make_uniform(struct recipe *recipe) {
    struct value low = value_from_float(0), high = value_from_float(1);
    TRY(require_float_dtype(recipe));
    TRY(read_float(recipe, "low", &low));
    TRY(read_float(recipe, "high", &high));
    struct value span = value_from_float(rounded(high.real - low.real, recipe->dtype));
    if (span.real < 0)
        return fail_at(recipe->loader->error, place_of(recipe, "high"), "high is below low");
    if (!isfinite(span.real))
        return fail_at(recipe->loader->error, place_of(recipe, "high"), "high - low overflows %s",
                       dtypes[recipe->dtype].name);
    struct value top = value_from_float(recipe->dtype == DTYPE_FLOAT32
                                            ? (double)nextafterf((float)high.real, (float)low.real)
                                            : nextafter(high.real, low.real));
    span.from_param = top.from_param = low.from_param || high.from_param;
    start_from(recipe, GENERATOR_UNIFORM, recipe->dtype, 0);
    if (!is_literal(span, 1))
        apply(recipe, SCALAR_MULTIPLY, span);
    if (!is_literal(low, 0))
        apply(recipe, SCALAR_ADD, low);
    // Rounding could reach `high`, which is excluded.
    if (!is_literal(low, 0) || !is_literal(high, 1))
        apply(recipe, SCALAR_MINIMUM, top);
    return STATUS_OK;
}

static enum status make_normal(struct recipe *recipe) {
    struct value mean = value_from_float(0), deviation = value_from_float(1);
    TRY(require_float_dtype(recipe));
    TRY(read_float(recipe, "mean", &mean));
    TRY(read_float(recipe, "std", &deviation));
    if (deviation.real < 0)
        return fail_at(recipe->loader->error, place_of(recipe, "std"), "std cannot be negative");
    start_from(recipe, GENERATOR_NORMAL, recipe->dtype, 0);
    if (!is_literal(deviation, 1))
        apply(recipe, SCALAR_MULTIPLY, deviation);
    // With a deviation of 0, half the products are -0.0 until the mean is added.
    if (!is_literal(mean, 0) || !is_literal(deviation, 1))
        apply(recipe, SCALAR_ADD, mean);
    return STATUS_OK;
}

static enum status make_integers(struct recipe *recipe) {
    struct job_loader *loader = recipe->loader;
    default_dtype(recipe, DTYPE_INT64);
    if (recipe->dtype != DTYPE_BOOL && !dtype_is_integer(recipe->dtype))
        return fail_dtype(recipe, "integers");
    struct value low = value_from_integer(0), high = {0};
    const struct item *item = mapping_get(recipe->dataset->item, "low");
    if (item)
        TRY(field_integer(loader, item, "low", &low));
    TRY(require(recipe, "high", &item));
    TRY(field_integer(loader, item, "high", &high));
    if (!integer_fits(low.integer, recipe->dtype))
        return fail_at(loader->error, place_of(recipe, "low"), "low does not fit %s",
                       dtypes[recipe->dtype].name);
    if (high.integer <= low.integer)
        return fail_at(loader->error, item->place, "high is excluded, so it must be above low");
    if (!integer_fits(high.integer - 1, recipe->dtype))
        return fail_at(loader->error, item->place, "high - 1, the largest value, does not fit %s",
                       dtypes[recipe->dtype].name);
    start_from(recipe, GENERATOR_INTEGERS, DTYPE_UINT64,
               (uint64_t)(high.integer - 1 - low.integer));
    if (!is_literal(low, 0))
        apply(recipe, SCALAR_ADD, low);
    return STATUS_OK;
}

static enum status make_bits(struct recipe *recipe) {
    default_dtype(recipe, DTYPE_UINT32);
    if (recipe->dtype != DTYPE_UINT32)
        return fail_dtype(recipe, "uint32");
    start_from(recipe, GENERATOR_BITS, DTYPE_UINT32, 0);
    return STATUS_OK;
}

static const struct generator_row {
    const char *name;
    bool random;
    enum status (*make)(struct recipe *recipe);
    const char *keys[7]; // ends with NULL
} generators[] = {
    {"full", false, make_full, {"generate", "shape", "dtype", "value"}},
    {"arange", false, make_arange, {"generate", "shape", "dtype", "start", "step"}},
    {"uniform", true, make_uniform, {"generate", "shape", "dtype", "seed", "low", "high"}},
    {"normal", true, make_normal, {"generate", "shape", "dtype", "seed", "mean", "std"}},
    {"integers", true, make_integers, {"generate", "shape", "dtype", "seed", "low", "high"}},
    {"bits", true, make_bits, {"generate", "shape", "dtype", "seed"}},
};

static enum status warn_of_shared_seed(struct recipe *recipe) {
    struct job_loader *loader = recipe->loader;
    const char *digits = arena_format(loader->arena, "%" PRIu64, recipe->seed);
    if (!digits)
        return fail_memory(loader->error);
    size_t first = 0;
    if (hash_table_get(&loader->seeds, digits, strlen(digits), &first)) {
        recipe->builder->place = place_of(recipe, "seed");
        builder_warn(recipe->builder,
                     "'%s' and '%s' share the seed %s, so their values are not independent",
                     loader->definitions[first].name, recipe->dataset->name, digits);
    } else if (!hash_table_put(&loader->seeds, loader->arena, digits,
                               (size_t)(recipe->dataset - loader->definitions))) {
        return fail_memory(loader->error);
    }
    return loader->error->status;
}

static enum status read_seed(struct recipe *recipe) {
    const struct item *item = NULL;
    struct value seed = {0};
    TRY(require(recipe, "seed", &item));
    TRY(field_integer(recipe->loader, item, "seed", &seed));
    if (!integer_fits(seed.integer, DTYPE_UINT64))
        return fail_at(recipe->loader->error, item->place, "seed must be from 0 to 2^64 - 1");
    recipe->seed = (uint64_t)seed.integer;
    return warn_of_shared_seed(recipe);
}

static enum status generate(struct recipe *recipe, const struct generator_row *row) {
    struct job_loader *loader = recipe->loader;
    const struct item *item = recipe->dataset->item, *shape = NULL;
    struct label subject = label_format("the %s dataset '%s'", row->name, recipe->dataset->name);
    TRY(mapping_check_keys(item, row->keys, subject.text, loader->error));
    TRY(require(recipe, "shape", &shape));
    TRY(field_shape(loader, shape, &recipe->shape));
    TRY(dataset_dtype(loader, item, &recipe->dtype));
    if (row->random)
        TRY(read_seed(recipe));
    TRY(row->make(recipe));
    return define_step(loader, recipe->dataset,
                       value_from_node(build_cast(recipe->builder, recipe->node, recipe->dtype)));
}

enum status load_generated_dataset(struct job_loader *loader, struct definition *dataset) {
    struct recipe recipe = {
        .loader = loader, .builder = &loader->builder, .dataset = dataset, .dtype = DTYPE_COUNT};
    const struct item *item = mapping_get(dataset->item, "generate");
    TRY(field_text(loader, item, "generate", &recipe.generator));
    struct suggestion suggestion = {.wrong = recipe.generator};
    struct label all = {"; the generators are"};
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (strcmp(generators[i].name, recipe.generator) == 0)
            return generate(&recipe, &generators[i]);
        suggestion_offer(&suggestion, generators[i].name);
        all = label_format("%s%s %s", all.text, i ? "," : "", generators[i].name);
    }
    return fail_at(loader->error, item->place, "unknown generator '%s'%s", recipe.generator,
                   suggestion.best ? suggestion_hint(&suggestion).text : all.text);
}
