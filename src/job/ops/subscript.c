// Builds x[...]. Arrays are indexed as in NumPy, with at most one array among the indices. Tuples
// such as x.shape are indexed as in Python.
#include <inttypes.h>
#include <stdlib.h>

#include "job/language/selection.h"
#include "job/ops/ops.h"
#include "job/ops/take.h"

// These are the positions that an index picks on one axis.
struct picked {
    int64_t first, step, count;
};

// Reads an end of a slice. As in Python, one that is out of range is clamped. Going backwards, the
// result -1 means before the first element.
static int64_t read_end(struct builder *builder, struct value end, int64_t length, bool backwards,
                        int64_t otherwise) {
    int64_t position = 0;
    if (end.kind == VALUE_NONE || !value_to_int64(builder, end, "a slice's end", &position))
        return otherwise;
    if (position < 0)
        position += length;
    return min_int64(max_int64(position, -backwards), length - backwards);
}

static struct picked pick_slice(struct builder *builder, struct value slice, int64_t length) {
    int64_t step = 1;
    if (slice.items[2].kind != VALUE_NONE)
        value_to_int64(builder, slice.items[2], "a slice's step", &step);
    if (step == 0) {
        builder_fail(builder, "a slice's step must not be zero");
        return (struct picked){0};
    }
    // A longer step picks the same one element, and could overflow a stride.
    bool backwards = step < 0;
    int64_t stride = step < -length || step > length ? max_int64(length, 1) : llabs(step);
    int64_t first =
        read_end(builder, slice.items[0], length, backwards, backwards ? length - 1 : 0);
    int64_t stop = read_end(builder, slice.items[1], length, backwards, backwards ? -1 : length);
    int64_t span = max_int64(backwards ? first - stop : stop - first, 0);
    return (struct picked){first, backwards ? -stride : stride, divide_up(span, stride)};
}

static bool is_array_index(struct value index) {
    bool is_mask = index.kind == VALUE_ARRAY && index.node->dtype == DTYPE_BOOL;
    enum value_kind kind = is_mask ? index.kind : value_weakened(index).kind;
    return kind == VALUE_TUPLE || kind == VALUE_ARRAY || kind == VALUE_SELECTION;
}

// Reads an integer or a slice. `owner` completes the message "out of range for ...".
static struct picked pick(struct builder *builder, struct value index, int64_t length,
                          const char *owner) {
    if (index.kind == VALUE_SLICE)
        return pick_slice(builder, index, length);
    int64_t position = 0;
    if (is_array_index(index))
        builder_fail(builder, "this index must be an integer or a slice, not %s",
                     value_describe(index).text);
    else if (value_to_int64(builder, index, "an index", &position) &&
             (position < -length || position >= length))
        builder_fail(builder, "index %" PRId64 " is out of range for %s", position, owner);
    if (builder_failed(builder))
        return (struct picked){0};
    return (struct picked){position < 0 ? position + length : position, 0, 1};
}

static struct value subscript_tuple(struct builder *builder, struct value tuple,
                                    struct value indices) {
    if (indices.count != 1)
        return value_fail(builder, "a list takes one index, not %zu", indices.count);
    struct picked picked =
        pick(builder, indices.items[0], (int64_t)tuple.count, value_describe(tuple).text);
    struct value *items = builder_allocate(builder, (size_t)picked.count, sizeof *items);
    if (!items || builder_failed(builder))
        return value_from_node(NULL);
    for (int64_t i = 0; i < picked.count; i++) {
        items[i] = tuple.items[picked.first + i * picked.step];
        items[i].from_param |= indices.items[0].from_param;
    }
    if (indices.items[0].kind == VALUE_SLICE)
        return value_from_items(items, (size_t)picked.count);
    return items[0];
}

// Returns how many axes `...` stands for, or -1 after a failure.
static int count_unindexed(struct builder *builder, const struct shape *shape,
                           struct value indices) {
    int64_t indexed = 0, ellipses = 0, rank = shape->rank;
    for (size_t i = 0; i < indices.count; i++) {
        enum value_kind kind = indices.items[i].kind;
        ellipses += kind == VALUE_ELLIPSIS;
        indexed += kind != VALUE_ELLIPSIS && kind != VALUE_NONE;
        if (kind != VALUE_ELLIPSIS && kind != VALUE_SLICE)
            rank += kind == VALUE_NONE ? 1 : -1;
    }
    if (ellipses > 1)
        builder_fail(builder, "a subscript can have only one '...'");
    else if (indexed > shape->rank)
        builder_fail(builder, "too many indices for the shape %s", shape_format(shape).text);
    else if (rank > MAX_DIMENSIONS)
        builder_fail(builder, "the result is past the limit of %d dimensions", MAX_DIMENSIONS);
    return builder_failed(builder) ? -1 : shape->rank - (int)indexed;
}

static void add_axis(struct shape *shape, struct view *view, int64_t length, int64_t stride) {
    shape->lengths[shape->rank] = length;
    view->strides[shape->rank++] = stride;
}

static const struct node *subscript_array(struct builder *builder, const struct node *x,
                                          struct value indices) {
    int unindexed = count_unindexed(builder, &x->shape, indices), axis = 0;
    if (unindexed < 0)
        return NULL;
    struct view whole = view_identity(&x->shape), view = {0};
    struct shape shape = {0};
    for (size_t i = 0; i < indices.count; i++) {
        struct value index = indices.items[i];
        if (index.kind == VALUE_NONE) {
            add_axis(&shape, &view, 1, 0);
        } else if (index.kind == VALUE_ELLIPSIS) {
            for (int end = axis + unindexed; axis < end; axis++)
                add_axis(&shape, &view, x->shape.lengths[axis], whole.strides[axis]);
        } else {
            struct label owner =
                label_format("axis %d of the shape %s", axis, shape_format(&x->shape).text);
            struct picked picked = pick(builder, index, x->shape.lengths[axis], owner.text);
            view.offset += picked.first * whole.strides[axis];
            if (index.kind == VALUE_SLICE)
                add_axis(&shape, &view, picked.count, picked.step * whole.strides[axis]);
            axis++;
        }
    }
    for (; axis < x->shape.rank; axis++)
        add_axis(&shape, &view, x->shape.lengths[axis], whole.strides[axis]);
    return graph_view(builder, x, &shape, view);
}

static const struct value no_bounds[3] = {
    {.kind = VALUE_NONE}, {.kind = VALUE_NONE}, {.kind = VALUE_NONE}};

// Returns the indices with `count` bare colons in place of the one at `position`. After a failure
// the result has no items.
static struct value with_colons(struct builder *builder, struct value indices, size_t position,
                                size_t count) {
    size_t total = indices.count - 1 + count;
    struct value *items = builder_allocate(builder, total, sizeof *items);
    for (size_t i = 0; items && i < total; i++) {
        if (i >= position && i < position + count)
            items[i] = (struct value){.kind = VALUE_SLICE, .items = no_bounds, .count = 3};
        else
            items[i] = indices.items[i < position ? i : i + 1 - count];
    }
    return value_from_items(items, items ? total : 0);
}

// Indexes a selection's other axes. The first index stands for its axis 0, and is ignored.
static struct value subscript_kept_rows(struct builder *builder, struct value selection,
                                        struct value indices) {
    if (builder_failed(builder))
        return value_from_node(NULL);
    indices = with_colons(builder, indices, 0, (size_t)selection.mask->shape.rank);
    return value_from_selection(subscript_array(builder, selection.node, indices), selection.mask);
}

static bool is_bare_colon(struct value index) {
    return index.kind == VALUE_SLICE && index.items[0].kind == VALUE_NONE &&
           index.items[1].kind == VALUE_NONE && index.items[2].kind == VALUE_NONE;
}

static struct value subscript_selection(struct builder *builder, struct value selection,
                                        struct value indices) {
    if (indices.count == 0)
        return selection;
    if (is_bare_colon(indices.items[0]))
        return subscript_kept_rows(builder, selection, indices);
    struct shape shape = selection_shape(selection);
    if (indices.items[0].kind == VALUE_ELLIPSIS && count_unindexed(builder, &shape, indices) > 0)
        return value_from_selection(subscript_array(builder, selection.node, indices),
                                    selection.mask);
    return value_fail(builder, "a selection's rows have no positions before the run; index its "
                               "other axes, as in s[:, 0], or mask it, as in s[s > 0]");
}

// Returns the axis of the result that the index at `position` gives. `...` stands for `unindexed`
// axes.
static int axis_of_index(struct value indices, size_t position, int unindexed) {
    int axis = 0;
    for (size_t i = 0; i < position; i++) {
        enum value_kind kind = indices.items[i].kind;
        axis += kind == VALUE_ELLIPSIS ? unindexed : kind == VALUE_SLICE || kind == VALUE_NONE;
    }
    return axis;
}

// Tells whether a slice, None or `...` stands between the array at `position` and an integer index.
// NumPy then moves the array's axes to the front.
static bool has_distant_integer(struct value indices, size_t position) {
    size_t first = position, last = position, count = 0;
    for (size_t i = 0; i < indices.count; i++) {
        enum value_kind kind = indices.items[i].kind;
        if (kind == VALUE_SLICE || kind == VALUE_NONE || kind == VALUE_ELLIPSIS)
            continue;
        first = i < first ? i : first;
        last = i > last ? i : last;
        count++;
    }
    return last - first + 1 > count;
}

static struct value subscript_by_integers(struct builder *builder, const struct node *x,
                                          struct value indices, size_t position,
                                          struct value integers) {
    int unindexed = count_unindexed(builder, &x->shape, indices);
    int axis = axis_of_index(indices, position, unindexed);
    if (axis > 0 && has_distant_integer(indices, position))
        return value_fail(builder, "a slice between an integer and an array of indices is not "
                                   "supported; index in two steps, as in x[0][:, i]");
    const struct node *table =
        subscript_array(builder, x, with_colons(builder, indices, position, 1));
    return take_by_indices(builder, table, integers, axis);
}

static struct value subscript_by_array(struct builder *builder, struct value owner,
                                       struct value indices, size_t position) {
    struct value index = indices.items[position];
    if (index.kind == VALUE_TUPLE)
        index = value_from_node(value_to_node(builder, index));
    if (!index.node)
        return index;
    if (index.node->dtype == DTYPE_BOOL) {
        if (position > 0)
            return value_fail(builder, "a mask must be the first index; to leave out elements of "
                                       "another axis, write where(mask, x, 0)");
        return subscript_kept_rows(builder, selection_by_mask(builder, owner, index), indices);
    }
    if (owner.kind == VALUE_SELECTION)
        return value_fail(builder, "a selection takes no array of indices; select last, as in "
                                   "x[:, i][mask]");
    return subscript_by_integers(builder, owner.node, indices, position, index);
}

struct value op_subscript(struct call *call) {
    struct value owner = call->arguments[0].value, indices = call->arguments[1].value;
    if (owner.kind == VALUE_TUPLE)
        return subscript_tuple(call->builder, owner, indices);
    if (owner.kind != VALUE_ARRAY && owner.kind != VALUE_SELECTION)
        return value_fail(call->builder, "cannot index %s", value_describe(owner).text);
    for (size_t i = 0; i < indices.count; i++)
        if (is_array_index(indices.items[i]))
            return subscript_by_array(call->builder, owner, indices, i);
    if (owner.kind == VALUE_SELECTION)
        return subscript_selection(call->builder, owner, indices);
    return value_from_node(subscript_array(call->builder, owner.node, indices));
}
