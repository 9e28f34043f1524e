#include "job/language/value.h"

#include <string.h>

#include "base/array.h"
#include "job/language/selection.h"
#include "job/language/typing.h"

struct value value_from_bool(bool truth) {
    return (struct value){.kind = VALUE_BOOL, .integer = truth};
}

struct value value_from_integer(wide_integer integer) {
    return (struct value){.kind = VALUE_INTEGER, .integer = integer};
}

struct value value_from_float(double real) {
    return (struct value){.kind = VALUE_FLOAT, .real = real, .imaginary = 0};
}

struct value value_from_string(const char *string) {
    return (struct value){.kind = VALUE_STRING, .string = string};
}

struct value value_from_items(const struct value *items, size_t count) {
    return (struct value){.kind = VALUE_TUPLE, .items = items, .count = count};
}

struct value value_from_node(const struct node *node) {
    return (struct value){.kind = node ? VALUE_ARRAY : VALUE_FAILED, .node = node};
}

struct value value_from_selection(const struct node *node, const struct node *mask) {
    if (!node || !mask)
        return value_from_node(NULL);
    return (struct value){.kind = VALUE_SELECTION, .node = node, .mask = mask};
}

struct value value_from_element(enum dtype dtype, union element element, bool from_param) {
    struct value value;
    switch (dtypes[dtype].kind) {
    case KIND_BOOL:
        value = value_from_bool(element.u8);
        break;
    case KIND_SIGNED:
        value = value_from_integer(graph_cast_element(dtype, DTYPE_INT64, element).i64);
        break;
    case KIND_UNSIGNED:
        value = value_from_integer(graph_cast_element(dtype, DTYPE_UINT64, element).u64);
        break;
    case KIND_FLOAT:
        value = value_from_float(graph_cast_element(dtype, DTYPE_FLOAT64, element).f64);
        break;
    default:
        element = graph_cast_element(dtype, DTYPE_COMPLEX128, element);
        value = (struct value){
            .kind = VALUE_COMPLEX, .real = element.c128[0], .imaginary = element.c128[1]};
        break;
    }
    value.from_param = from_param;
    return value;
}

bool value_is_weak(struct value value) {
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_COMPLEX;
}

bool value_is_single(struct value value) {
    return value.kind == VALUE_ARRAY ? shape_elements(&value.node->shape) == 1
                                     : value_is_weak(value);
}

struct value value_weakened(struct value value) {
    if (value.kind != VALUE_ARRAY || value.node->kind != NODE_CONSTANT || value.node->shape.rank)
        return value;
    const struct constant *constant = &value.node->constant;
    return value_from_element(value.node->dtype, constant->value, constant->from_param);
}

static struct label format_wide(wide_integer integer) {
    char digits[48] = "";
    size_t first = sizeof digits - 1;
    wide_integer rest = integer;
    do {
        int digit = (int)(rest % 10);
        digits[--first] = (char)('0' + (digit < 0 ? -digit : digit));
        rest /= 10;
    } while (rest);
    return label_format("%s%s", integer < 0 ? "-" : "", digits + first);
}

struct label value_describe(struct value value) {
    switch (value.kind) {
    case VALUE_BOOL:
        return label_format("%s", value.integer ? "True" : "False");
    case VALUE_INTEGER:
        return label_format("the number %s", format_wide(value.integer).text);
    case VALUE_FLOAT:
    case VALUE_COMPLEX: {
        union element element = {.c128 = {value.real, value.imaginary}};
        return label_format("the number %s",
                            dtype_format_element(typing_common_dtype(&value, 1), element).text);
    }
    case VALUE_ARRAY:
        return label_format("%s %s array of shape %s",
                            dtypes[value.node->dtype].kind == KIND_SIGNED ? "an" : "a",
                            dtypes[value.node->dtype].name, shape_format(&value.node->shape).text);
    case VALUE_SELECTION: {
        struct shape shape = selection_shape(value);
        return label_format("a selection of %s and shape %s", dtypes[value.node->dtype].name,
                            selection_format_shape(&shape).text);
    }
    case VALUE_STRING:
        return label_format("the string '%.100s'", value.string);
    case VALUE_NONE:
        return label_format("None");
    case VALUE_ELLIPSIS:
        return label_format("'...'");
    case VALUE_TUPLE:
        return label_format("a list of length %zu", value.count);
    case VALUE_SLICE:
        return label_format("a slice");
    case VALUE_DTYPE:
        return label_format("the type %s", dtypes[value.dtype].name);
    case VALUE_FAILED:
        break;
    }
    return label_format("nothing");
}

bool value_to_element(struct builder *builder, struct value value, enum dtype dtype,
                      union element *element) {
    enum dtype_kind kind = dtypes[dtype].kind;
    value = value_weakened(value);
    if (!value_is_weak(value)) {
        builder_fail(builder, "expected a number, not %s", value_describe(value).text);
    } else if (value.kind <= VALUE_INTEGER && dtype_is_integer(dtype)) {
        if (typing_compare_with_range(value.integer, dtype) != 0)
            builder_fail(builder, "%s does not fit %s", value_describe(value).text,
                         dtypes[dtype].name);
        *element = graph_cast_element(DTYPE_UINT64, dtype,
                                      (union element){.u64 = (uint64_t)value.integer});
    } else if (value.kind == VALUE_COMPLEX) {
        if (kind != KIND_COMPLEX && kind != KIND_BOOL)
            builder_fail(builder, "%s does not fit %s; take its real(), imag() or abs()",
                         value_describe(value).text, dtypes[dtype].name);
        else
            *element = graph_cast_element(DTYPE_COMPLEX128, dtype,
                                          (union element){.c128 = {value.real, value.imaginary}});
    } else {
        // Integers go through a double on their way to any float, as in NumPy.
        double real = value.kind == VALUE_FLOAT ? value.real : (double)value.integer;
        *element = graph_cast_element(DTYPE_FLOAT64, dtype, (union element){.c128 = {real, 0}});
    }
    return !builder_failed(builder);
}

bool value_to_int64(struct builder *builder, struct value value, const char *what,
                    int64_t *integer) {
    value = value_weakened(value);
    bool large = value.kind == VALUE_FLOAT && (value.real >= 0x1p63 || value.real < -0x1p63);
    if (value.kind == VALUE_FLOAT && value.real >= -0x1p63 && value.real < 0x1p63 &&
        value.real == (double)(int64_t)value.real)
        value = value_from_integer((int64_t)value.real);
    if (large ||
        (value.kind == VALUE_INTEGER && typing_compare_with_range(value.integer, DTYPE_INT64)))
        builder_fail(builder, "%s must be an integer that fits int64, not %s", what,
                     value_describe(value).text);
    else if (value.kind == VALUE_INTEGER)
        *integer = (int64_t)value.integer;
    else
        builder_fail(builder, "%s must be an integer%s, not %s", what,
                     value.kind == VALUE_ARRAY ? " known before the run" : "",
                     value_describe(value).text);
    return !builder_failed(builder);
}

// The leaves are the numbers of nested lists, in C order.
struct leaves {
    struct shape shape;
    struct value *values;
    size_t count;
};

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DIMENSIONS deep
static bool gather(struct builder *builder, struct value value, int axis, struct leaves *leaves) {
    bool is_list = value.kind == VALUE_TUPLE;
    if (is_list != (axis < leaves->shape.rank) ||
        (is_list && (int64_t)value.count != leaves->shape.lengths[axis])) {
        builder_fail(builder, "the rows of this list differ in length");
    } else if (is_list) {
        for (size_t i = 0; i < value.count; i++)
            if (!gather(builder, value.items[i], axis + 1, leaves))
                break;
    } else if (!value_is_weak(value)) {
        builder_fail(builder, "a list that stands for an array holds only numbers, not %s",
                     value_describe(value).text);
    } else {
        if (!ARRAY_APPEND(builder->arena, leaves->values, leaves->count, value))
            fail_memory(builder->error);
    }
    return !builder_failed(builder);
}

static bool flatten(struct builder *builder, struct value list, struct leaves *leaves) {
    for (const struct value *row = &list; row && row->kind == VALUE_TUPLE;
         row = row->count ? row->items : NULL) {
        if (leaves->shape.rank == MAX_DIMENSIONS) {
            builder_fail(builder, "this list is past the limit of %d dimensions", MAX_DIMENSIONS);
            return false;
        }
        leaves->shape.lengths[leaves->shape.rank++] = (int64_t)row->count;
    }
    return gather(builder, list, 0, leaves);
}

static const struct node *leaves_to_node(struct builder *builder, const struct leaves *leaves,
                                         enum dtype dtype) {
    size_t size = dtypes[dtype].size;
    char *values = builder_allocate(builder, leaves->count, size);
    for (size_t i = 0; values && i < leaves->count; i++) {
        union element element;
        if (!value_to_element(builder, leaves->values[i], dtype, &element))
            return NULL;
        memcpy(values + i * size, &element, size);
    }
    return graph_values(builder, dtype, &leaves->shape, values);
}

static enum dtype default_dtype(struct value weak) {
    if (weak.kind == VALUE_INTEGER && weak.integer > INT64_MAX)
        return DTYPE_UINT64;
    return typing_common_dtype(&weak, 1);
}

const struct node *value_to_node(struct builder *builder, struct value value) {
    if (value.kind != VALUE_TUPLE)
        return value_to_typed_node(
            builder, value, value.kind == VALUE_ARRAY ? value.node->dtype : default_dtype(value));
    struct leaves leaves = {0};
    if (!flatten(builder, value, &leaves))
        return NULL;
    enum dtype dtype = leaves.count ? DTYPE_BOOL : DTYPE_FLOAT64;
    for (size_t i = 0; i < leaves.count; i++)
        dtype = typing_promote(dtype, default_dtype(leaves.values[i]));
    return leaves_to_node(builder, &leaves, dtype);
}

const struct node *value_to_typed_node(struct builder *builder, struct value value,
                                       enum dtype dtype) {
    if (value.kind == VALUE_ARRAY)
        return graph_cast(builder, value.node, dtype);
    if (value.kind == VALUE_TUPLE) {
        struct leaves leaves = {0};
        return flatten(builder, value, &leaves) ? leaves_to_node(builder, &leaves, dtype) : NULL;
    }
    if (value.kind == VALUE_SELECTION)
        return builder_fail(builder,
                            "this needs an array of known length, not %s; select last, as in "
                            "f(x)[mask], keep the shape with where(mask, x, fill) and a fill that "
                            "cannot count (-inf for topk, 0 for cumsum), or save the selection "
                            "for another job",
                            value_describe(value).text);
    if (value.kind == VALUE_STRING && value.param)
        return builder_fail(builder,
                            "expected a number or an array, not %s; to use the param's text as an "
                            "expression, write $%s",
                            value_describe(value).text, value.param);
    if (!value_is_weak(value))
        return builder_fail(builder, "expected a number or an array, not %s",
                            value_describe(value).text);
    struct constant constant = {.from_param = value.from_param};
    if (!value_to_element(builder, value, dtype, &constant.value))
        return NULL;
    return graph_constant(builder, dtype, &(struct shape){0}, constant);
}
