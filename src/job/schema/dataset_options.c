// The keys of a dataset that tell a format how to read its file.
#include <string.h>

#include "job/schema/loader.h"

static const char *const keys[] = {
    "path",       "format",     "key",       "dtype",   "shape",     "offset",
    "columns",    "missing",    "delimiter", "decimal", "skip_rows", "skip_footer",
    "empty_rows", "date_order", "comments",  "header",  "stack",     NULL};

// Takes a name, or a code as NumPy's with or without a byte order.
static enum status read_dtype(struct job_loader *loader, const struct item *item,
                              struct source_options *options) {
    const char *text = NULL;
    TRY(field_text(loader, item, "dtype", &text));
    if (dtype_from_code(text, &options->dtype, &options->swapped))
        return STATUS_OK;
    if (text[0] == '<' || text[0] == '>')
        return fail_at(loader->error, item->place,
                       "unknown dtype '%s'; after a byte order come a letter (b, i, u, f or c) and "
                       "a size in bytes, as in '>i2'",
                       text);
    return field_dtype(loader, item, &options->dtype);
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

// The param that `item` consists of, as `$name` or `${name}`, or else the item itself.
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

static enum status read_columns(struct job_loader *loader, const struct item *item,
                                struct source_options *options) {
    options->column_count = count_of(item);
    options->single_column = item->kind != ITEM_LIST;
    if (options->column_count == 0)
        return fail_at(loader->error, item->place, "columns is empty; leave it out to read all");
    struct column_choice *columns =
        arena_allocate(loader->arena, options->column_count, sizeof *columns);
    if (!columns)
        return fail_memory(loader->error);
    options->columns = columns;
    for (size_t i = 0; i < options->column_count; i++) {
        const struct item *column = item_at(item, i);
        if (see_through_param(loader, column)->kind == ITEM_NUMBER)
            TRY(read_integer(loader, column, "a column's index", -INT64_MAX, &columns[i].index));
        else
            TRY(field_text(loader, column, "a column", &columns[i].name));
    }
    return STATUS_OK;
}

static enum status read_missing(struct job_loader *loader, const struct item *item,
                                struct source_options *options) {
    options->missing_count = count_of(item);
    const char **missing = arena_allocate(loader->arena, count_of(item) + 1, sizeof *missing);
    if (!missing)
        return fail_memory(loader->error);
    options->missing = missing;
    for (size_t i = 0; i < options->missing_count; i++) {
        const struct item *spelling = item_at(item, i);
        // To YAML `NULL` and `~` are nothing, but here they are spellings like any other.
        if (spelling->kind == ITEM_NULL && spelling->text)
            missing[i] = spelling->text;
        else
            TRY(field_text(loader, spelling, "a spelling in missing", &missing[i]));
    }
    return STATUS_OK;
}

static enum status read_option(struct job_loader *loader, enum dataset_key key,
                               const struct item *item, struct source_options *options) {
    const char *name = dataset_key_name(key);
    switch (key) {
    case DATASET_KEY:
        return field_text(loader, item, name, &options->key);
    case DATASET_DTYPE:
        return read_dtype(loader, item, options);
    case DATASET_SHAPE:
        return field_open_shape(loader, item, &options->shape);
    case DATASET_OFFSET:
        return read_integer(loader, item, name, 0, &options->offset);
    case DATASET_COLUMNS:
        return read_columns(loader, item, options);
    case DATASET_MISSING:
        return read_missing(loader, item, options);
    case DATASET_DELIMITER:
        return field_text(loader, item, name, &options->delimiter);
    case DATASET_DECIMAL:
        return field_text(loader, item, name, &options->decimal);
    case DATASET_SKIP_ROWS:
        return read_integer(loader, item, name, 0, &options->skip_rows);
    case DATASET_SKIP_FOOTER:
        return read_integer(loader, item, name, 0, &options->skip_footer);
    case DATASET_EMPTY_ROWS:
        return field_text(loader, item, name, &options->empty_rows);
    case DATASET_DATE_ORDER:
        return field_text(loader, item, name, &options->date_order);
    case DATASET_COMMENTS:
        return field_flag(loader, item, name, &options->comments);
    case DATASET_HEADER:
        break;
    }
    return field_flag(loader, item, name, &options->header);
}

enum status load_source_options(struct job_loader *loader, const struct definition *dataset,
                                struct source_options *options) {
    TRY(mapping_check_keys(dataset->item, keys,
                           label_format("the dataset '%s'", dataset->name).text, loader->error));
    const struct item *format = mapping_get(dataset->item, "format");
    if (format) {
        const char *name = NULL;
        TRY(field_text(loader, format, "format", &name));
        if (format_named(name, &options->format, loader->error) != STATUS_OK)
            return error_locate(loader->error, format->place);
    }
    for (enum dataset_key key = DATASET_KEY; key <= DATASET_HEADER; key <<= 1) {
        const struct item *item = mapping_get(dataset->item, dataset_key_name(key));
        if (item) {
            options->given |= key;
            TRY(read_option(loader, key, item, options));
        }
    }
    return STATUS_OK;
}
