// This file declares the dataset keys of the format `csv`, and turns their values into a table's
// settings.
#include <ctype.h>
#include <string.h>

#include "format/encoding.h"
#include "format/text/table.h"

static enum status check_encoding(const struct key_value *value, struct error *error) {
    return encoding_check_name(value->text, error);
}

const struct format_key table_keys[] = {
    {.name = "dtype", .type = KEY_TYPE_DTYPE},
    {.name = "columns", .type = KEY_TYPE_CHOICES, .item = "a column"},
    {.name = "missing", .type = KEY_TYPE_TEXTS, .item = "a spelling in missing"},
    {.name = "delimiter", .type = KEY_TYPE_TEXT},
    {.name = "decimal", .type = KEY_TYPE_TEXT},
    {.name = "skip_rows", .type = KEY_TYPE_COUNT},
    {.name = "skip_footer", .type = KEY_TYPE_COUNT},
    {.name = "empty_rows", .type = KEY_TYPE_TEXT},
    {.name = "date_order", .type = KEY_TYPE_TEXT},
    {.name = "comments", .type = KEY_TYPE_FLAG},
    {.name = "header", .type = KEY_TYPE_FLAG},
    {.name = "encoding", .type = KEY_TYPE_TEXT, .check = check_encoding},
    {0},
};

// Sets `choice` to 1 or 2 if the key's value is the first or the second word, and to 0 if the job
// does not give the key.
static enum status read_choice(const struct source *source, const char *key, const char *first,
                               const char *second, int *choice, struct error *error) {
    const struct key_value *value = source_option(source, key);
    *choice = !value ? 0 : strcmp(value->text, first) == 0 ? 1 : 2;
    if (*choice == 2 && strcmp(value->text, second) != 0)
        return fail(error, STATUS_INVALID, "'%s' is \"%s\" or \"%s\", not \"%s\"", key, first,
                    second, value->text);
    return STATUS_OK;
}

bool table_can_delimit(char character) {
    return character == '\t' || character == ' ' ||
           (ispunct((unsigned char)character) && !strchr("\".+-#", character));
}

static enum status read_delimiter(const char *text, char *delimiter, struct error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strcmp(text, "space") == 0 || strcmp(text, "whitespace") == 0 || strcmp(text, "\\s+") == 0)
        text = " ";
    if (strlen(text) != 1 || !table_can_delimit(*text))
        return fail(error, STATUS_INVALID,
                    "'delimiter' is tab, space or one punctuation mark other than \" . + - #, "
                    "not '%s'",
                    text);
    *delimiter = *text;
    return STATUS_OK;
}

static enum status read_layout(const struct source *source, struct table *table,
                               struct error *error) {
    const struct key_value *columns = source_option(source, "columns");
    const struct key_value *skip_rows = source_option(source, "skip_rows");
    const struct key_value *skip_footer = source_option(source, "skip_footer");
    const struct key_value *comments = source_option(source, "comments");
    const struct key_value *header = source_option(source, "header");
    const struct key_value *encoding = source_option(source, "encoding");
    table->options = (struct table_options){
        .columns = columns ? columns->choices : NULL,
        .column_count = columns ? columns->length : 0,
        .single_column = columns && !columns->is_list,
        .encoding = encoding ? encoding->text : NULL,
        .skip_rows = skip_rows ? skip_rows->count : 0,
        .skip_footer = skip_footer ? skip_footer->count : 0,
        .header = header && header->flag,
        .skip_rows_given = skip_rows != NULL,
        .skip_footer_given = skip_footer != NULL,
        .header_given = header != NULL,
        .comments_given = comments != NULL,
    };
    table->dialect.without_comments = comments && !comments->flag;
    int gaps;
    TRY(read_choice(source, "empty_rows", "skip", "missing", &gaps, error));
    table->gaps = (enum gap_rule)gaps;
    const struct key_value *delimiter = source_option(source, "delimiter");
    return delimiter ? read_delimiter(delimiter->text, &table->options.delimiter, error)
                     : STATUS_OK;
}

enum status table_read_keys(struct source *source, struct table *table, struct error *error) {
    const struct key_value *dtype = source_option(source, "dtype");
    source->dtype = dtype ? dtype->dtype : DTYPE_FLOAT64;
    if (source->dtype == DTYPE_FLOAT16 || source->dtype == DTYPE_BFLOAT16)
        return fail(error, STATUS_INVALID, "%s is only for storage: read text as float32",
                    dtypes[source->dtype].name);
    int decimal, order;
    TRY(read_choice(source, "decimal", ".", ",", &decimal, error));
    TRY(read_choice(source, "date_order", "dmy", "mdy", &order, error));
    const struct key_value *missing = source_option(source, "missing");
    table->notation = (struct notation){
        .decimal = decimal == 2 ? ',' : '.',
        .decimal_given = decimal != 0,
        .date_order = (enum date_order)order,
        .missing = missing ? missing->texts : NULL,
        .missing_count = missing ? missing->length : 0,
    };
    return read_layout(source, table, error);
}
