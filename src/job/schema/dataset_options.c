// This file reads the keys of a dataset that tell a format how to read its file. The formats
// declare those keys (format/keys.h); here each value is read by its key's type.
#include <string.h>

#include "job/schema/loader.h"

// Reads a type's name, or NumPy's code for it with or without a byte order.
static enum status read_dtype(struct job_loader *loader, const struct item *item,
                              struct key_value *value) {
    const char *text = NULL;
    TRY(field_text(loader, item, value->key, &text));
    if (dtype_from_code(text, &value->dtype, &value->swapped))
        return STATUS_OK;
    if (text[0] == '<' || text[0] == '>')
        return fail_at(loader->error, item->place,
                       "unknown dtype '%s'; after a byte order come a letter (b, i, u, f or c) and "
                       "a size in bytes, as in '>i2'",
                       text);
    return field_dtype(loader, item, &value->dtype);
}

static enum status read_integer(struct job_loader *loader, const struct item *item, const char *key,
                                int64_t least, int64_t *integer) {
    struct value value = {0};
    TRY(field_integer(loader, item, key, &value));
    if (value.integer < least || value.integer > INT64_MAX)
        return fail_at(loader->error, item->place, "%s %s", key,
                       value.integer < 0 && least == 0 ? "cannot be negative" : "is too large");
    *integer = (int64_t)value.integer;
    return STATUS_OK;
}

// A single value serves as a list of one.
static size_t count_of(const struct item *item) {
    return item->kind == ITEM_LIST ? item->count : 1;
}

static const struct item *item_at(const struct item *item, size_t index) {
    return item->kind == ITEM_LIST ? item->items[index] : item;
}

// Returns the param's value if `item` is just `$name` or `${name}`, and otherwise `item` itself.
static const struct item *see_through_param(const struct job_loader *loader,
                                            const struct item *item) {
    if (item->kind != ITEM_TEXT || item->text[0] != '$')
        return item;
    size_t length = strlen(item->text), position = 0;
    size_t braced = item->text[1] == '{' && item->text[length - 1] == '}';
    if (hash_table_get(&loader->names, item->text + 1 + braced, length - 1 - 2 * braced,
                       &position) &&
        loader->definitions[position].kind == DEFINITION_PARAM)
        return loader->definitions[position].item;
    return item;
}

static enum status read_choices(struct job_loader *loader, const struct format_key *key,
                                const struct item *item, struct key_value *value) {
    value->length = count_of(item);
    value->is_list = item->kind == ITEM_LIST;
    if (value->length == 0)
        return fail_at(loader->error, item->place, "%s is empty; leave it out to read all",
                       key->name);
    struct key_choice *choices = arena_allocate(loader->arena, value->length, sizeof *choices);
    if (!choices)
        return fail_memory(loader->error);
    value->choices = choices;
    struct label index = label_format("%s's index", key->item);
    for (size_t i = 0; i < value->length; i++) {
        const struct item *choice = item_at(item, i);
        if (see_through_param(loader, choice)->kind == ITEM_NUMBER)
            TRY(read_integer(loader, choice, index.text, -INT64_MAX, &choices[i].index));
        else
            TRY(field_text(loader, choice, key->item, &choices[i].name));
    }
    return STATUS_OK;
}

static enum status read_texts(struct job_loader *loader, const struct format_key *key,
                              const struct item *item, struct key_value *value) {
    value->length = count_of(item);
    const char **texts = arena_allocate(loader->arena, value->length + 1, sizeof *texts);
    if (!texts)
        return fail_memory(loader->error);
    value->texts = texts;
    for (size_t i = 0; i < value->length; i++) {
        const struct item *text = item_at(item, i);
        // YAML reads `NULL` and `~` as no value, but here they are texts like any other.
        if (text->kind == ITEM_NULL && text->text)
            texts[i] = text->text;
        else
            TRY(field_text(loader, text, key->item, &texts[i]));
    }
    return STATUS_OK;
}

static enum status read_value(struct job_loader *loader, const struct format_key *key,
                              const struct item *item, struct key_value *value) {
    value->key = key->name;
    switch (key->type) {
    case KEY_TYPE_TEXT:
        return field_text(loader, item, key->name, &value->text);
    case KEY_TYPE_FLAG:
        return field_flag(loader, item, key->name, &value->flag);
    case KEY_TYPE_COUNT:
        return read_integer(loader, item, key->name, 0, &value->count);
    case KEY_TYPE_DTYPE:
        return read_dtype(loader, item, value);
    case KEY_TYPE_SHAPE:
        return field_open_shape(loader, item, &value->shape);
    case KEY_TYPE_TEXTS:
        return read_texts(loader, key, item, value);
    case KEY_TYPE_CHOICES:
        break;
    }
    return read_choices(loader, key, item, value);
}

// Refuses a key that belongs neither to every file's dataset nor to some format.
static enum status check_known(struct job_loader *loader, const struct definition *dataset,
                               const struct format_key *const keys[], size_t count) {
    const char *known[FORMAT_MAX_KEYS + 4] = {"path", "format"};
    for (size_t i = 0; i < count; i++)
        known[2 + i] = keys[i]->name;
    known[2 + count] = "stack";
    return mapping_check_keys(dataset->item, known,
                              label_format("the dataset '%s'", dataset->name).text, loader->error);
}

enum status schema_load_source_options(struct job_loader *loader, const struct definition *dataset,
                                       struct source_options *options) {
    const struct format_key *keys[FORMAT_MAX_KEYS];
    size_t key_count = format_list_keys(keys);
    TRY(check_known(loader, dataset, keys, key_count));
    const struct item *format = mapping_get(dataset->item, "format");
    if (format) {
        const char *name = NULL;
        TRY(field_text(loader, format, "format", &name));
        if (format_named(name, &options->format, loader->error) != STATUS_OK)
            return error_locate(loader->error, format->place);
    }
    struct key_value *values = arena_allocate(loader->arena, dataset->item->count, sizeof *values);
    if (!values)
        return fail_memory(loader->error);
    options->values = values;
    for (size_t i = 0; i < key_count; i++) {
        const struct item *item = mapping_get(dataset->item, keys[i]->name);
        if (!item)
            continue;
        struct key_value *value = &values[options->value_count++];
        TRY(read_value(loader, keys[i], item, value));
        if (keys[i]->check && keys[i]->check(value, loader->error) != STATUS_OK)
            return error_locate(loader->error, item->place);
    }
    return STATUS_OK;
}
