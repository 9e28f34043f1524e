// Reads the `datasets` section, and hands each dataset to the reader of its kind.
#include "job/schema/loader.h"

static const struct dataset_kind {
    const char *key; // the key that marks a dataset of this kind
    enum status (*load)(struct job_loader *loader, struct definition *dataset);
} kinds[] = {
    {.key = "path", .load = schema_load_file_dataset},
    {.key = "values", .load = schema_load_values_dataset},
    {.key = "generate", .load = schema_load_generated_dataset},
};

enum status schema_load_dataset_dtype(struct job_loader *loader, const struct item *dataset,
                                      enum dtype *dtype) {
    const struct item *item = mapping_get(dataset, "dtype");
    if (!item)
        return STATUS_OK;
    TRY(field_dtype(loader, item, dtype));
    if (*dtype == DTYPE_FLOAT16 || *dtype == DTYPE_BFLOAT16)
        return fail_at(loader->error, item->place,
                       "%s is only for storage: use float32 here, and give the output that dtype",
                       dtypes[*dtype].name);
    return STATUS_OK;
}

static enum status fail_without_kind(struct job_loader *loader, const struct definition *dataset) {
    // One of the dataset's keys may be a misspelling of the missing one.
    const struct mapping_entry *nearest = NULL;
    struct suggestion best = {0};
    for (size_t i = 0; i < dataset->item->count; i++) {
        struct suggestion suggestion = {.wrong = dataset->item->entries[i].key};
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            suggestion_offer(&suggestion, kinds[kind].key);
        if (suggestion.best && suggestion.distance <= 2 &&
            (!nearest || suggestion.distance < best.distance)) {
            nearest = &dataset->item->entries[i];
            best = suggestion;
        }
    }
    if (nearest)
        return fail_at(loader->error, nearest->place, "unknown key '%s' in the dataset '%s'%s",
                       nearest->key, dataset->name, suggestion_hint(&best).text);
    return fail_at(loader->error, dataset->place,
                   "the dataset '%s' needs one of 'path', 'values' and 'generate'", dataset->name);
}

static enum status load_dataset(struct job_loader *loader, struct definition *dataset) {
    const struct item *item = dataset->item;
    loader->builder.step = dataset->name;
    loader->builder.place = item->place;
    if (item->kind == ITEM_TEXT ||
        (item->kind == ITEM_LIST && item->count && item->items[0]->kind == ITEM_TEXT))
        return schema_load_file_dataset(loader, dataset);
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, label_format("the dataset '%s'", dataset->name).text,
                              "a path, {values: ...} or {generate: ...}", loader->error);
    const struct dataset_kind *found = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct mapping_entry *entry = mapping_find(item, kinds[i].key);
        if (entry && found)
            return fail_at(loader->error, entry->place, "the dataset '%s' has both '%s' and '%s'",
                           dataset->name, found->key, entry->key);
        found = entry ? &kinds[i] : found;
    }
    return found ? found->load(loader, dataset) : fail_without_kind(loader, dataset);
}

enum status schema_load_datasets(struct job_loader *loader) {
    for (size_t i = 0; i < loader->definition_count; i++)
        if (loader->definitions[i].kind == DEFINITION_DATASET)
            TRY(load_dataset(loader, &loader->definitions[i]));
    return STATUS_OK;
}
