// Reads datasets whose elements are written in the job: {values: [[1, 2], [3, 4]], dtype: ...}.
#include <string.h>

#include "base/array.h"
#include "job/schema/loader.h"

// The leaves are the elements of the nested lists, in C order.
struct leaves {
    const struct item **items;
    size_t count;
};

// Finds the shape from the first item at each level. collect checks the other items against it.
static enum status measure(struct job_loader *loader, const struct item *item,
                           struct shape *shape) {
    for (; item && item->kind == ITEM_LIST; item = item->count ? item->items[0] : NULL) {
        if (shape->rank == MAX_DIMENSIONS)
            return fail_at(loader->error, item->place, "the values pass the limit of %d dimensions",
                           MAX_DIMENSIONS);
        shape->lengths[shape->rank++] = (int64_t)item->count;
    }
    return STATUS_OK;
}

static struct label describe_length(int64_t length) {
    return length < 0 ? label_format("a single value")
                      : label_format("a list of %lld", (long long)length);
}

static enum status collect(struct job_loader *loader, const struct item *item,
                           const struct shape *shape, int axis, struct leaves *leaves) {
    int64_t wanted = axis < shape->rank ? shape->lengths[axis] : -1;
    int64_t found = item->kind == ITEM_LIST ? (int64_t)item->count : -1;
    if (found != wanted)
        return fail_at(loader->error, item->place,
                       "the values are ragged: this is %s, but the first at its level is %s",
                       describe_length(found).text, describe_length(wanted).text);
    if (item->kind == ITEM_LIST) {
        for (size_t i = 0; i < item->count; i++)
            TRY(collect(loader, item->items[i], shape, axis + 1, leaves));
        return STATUS_OK;
    }
    if (!ARRAY_APPEND(loader->arena, leaves->items, leaves->count, item))
        return fail_memory(loader->error);
    return STATUS_OK;
}

enum status schema_load_values_dataset(struct job_loader *loader, struct definition *dataset) {
    static const char *const keys[] = {"values", "dtype", NULL};
    TRY(mapping_check_keys(dataset->item, keys,
                           label_format("the dataset '%s'", dataset->name).text, loader->error));
    const struct item *values = mapping_get(dataset->item, "values");
    struct shape shape = {0};
    struct leaves leaves = {0};
    TRY(measure(loader, values, &shape));
    TRY(collect(loader, values, &shape, 0, &leaves));

    struct value *numbers = arena_allocate(loader->arena, leaves.count, sizeof *numbers);
    if (!numbers)
        return fail_memory(loader->error);
    for (size_t i = 0; i < leaves.count; i++)
        TRY(field_number(loader, leaves.items[i], "a value", &numbers[i]));
    enum dtype dtype = number_list_dtype(numbers, leaves.count);
    TRY(schema_load_dataset_dtype(loader, dataset->item, &dtype));

    size_t size = dtypes[dtype].size;
    char *elements = arena_allocate(loader->arena, leaves.count, size);
    if (!elements)
        return fail_memory(loader->error);
    for (size_t i = 0; i < leaves.count; i++) {
        union element element = {0};
        TRY(number_to_element(loader, numbers[i], leaves.items[i]->place, dtype, &element));
        memcpy(elements + i * size, &element, size);
    }
    loader->builder.place = dataset->item->place;
    return definition_set_value(
        loader, dataset, value_from_node(graph_values(&loader->builder, dtype, &shape, elements)));
}
