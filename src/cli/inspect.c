// gpubatch inspect
#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "format/format.h"
#include "job/language/expression.h"
#include "job/yaml/document.h"

// The lines of all files go into one `datasets`, so they share their names.
struct inspection {
    struct arena arena;
    struct hash_table names; // from each name in use to the last number tried after it
    bool json;
};

struct inspected_file {
    const char *path;
    const struct format *format; // NULL if it is unknown
    struct array_listing listing;
    struct error error;
};

// From the last part of the key or else the file's stem, which `text` holds.
static struct label name_from(const char *text, size_t length) {
    enum {
        LONGEST = 64
    };
    struct label name = {""};
    size_t used = 0;
    for (size_t i = 0; i < length && used < LONGEST; i++) {
        if (isalnum((unsigned char)text[i]))
            name.text[used++] = text[i];
        else if (used > 0 && name.text[used - 1] != '_')
            name.text[used++] = '_';
    }
    if (used > 0 && name.text[used - 1] == '_')
        name.text[--used] = '\0';
    if (expression_is_name(name.text))
        return name;
    return label_format("x%s%s", used ? "_" : "", name.text);
}

// NULL if memory runs out.
static const char *choose_name(struct inspection *inspection, const struct inspected_file *file,
                               const char *key) {
    const char *text = key ? key : path_name(file->path);
    if (key && format_takes_key(file->format, "key"))
        text = path_name(key);
    struct label base = name_from(text, strlen(text) - (key ? 0 : strlen(path_extension(text))));
    struct label name = base;
    size_t number = 1, unused = 0;
    hash_table_get(&inspection->names, base.text, strlen(base.text), &number);
    while (hash_table_get(&inspection->names, name.text, strlen(name.text), &unused))
        name = label_format("%s_%zu", base.text, ++number);
    struct arena *arena = &inspection->arena;
    const char *kept = arena_format(arena, "%s", name.text);
    const char *kept_base = arena_format(arena, "%s", base.text);
    bool noted = kept && kept_base && hash_table_put(&inspection->names, arena, kept, 1) &&
                 hash_table_put(&inspection->names, arena, kept_base, number);
    return noted ? kept : NULL;
}

// The code point of a character that YAML or a terminal would not take as it is, else 0.
static unsigned control_at(const char *text, size_t *length) {
    const unsigned char *at = (const unsigned char *)text;
    *length = 1;
    if (at[0] < 0x20 || at[0] == 0x7f)
        return at[0];
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) {
        *length = 2;
        return at[1];
    }
    static const struct {
        const char *bytes;
        unsigned code;
    } others[] = {{"\u2028", 0x2028},
                  {"\u2029", 0x2029},
                  {"\ufeff", 0xfeff},
                  {"\ufffe", 0xfffe},
                  {"\uffff", 0xffff}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (strncmp(text, others[i].bytes, 3) == 0) {
            *length = 3;
            return others[i].code;
        }
    }
    return 0;
}

// For a comment, or with `quoted` for a job's text between double quotes.
static void append_escaped(struct text *line, const char *text, bool quoted) {
    for (size_t length = 0; *text; text += length) {
        unsigned control = control_at(text, &length);
        if (control)
            text_format(line, "\\u%04x", control);
        else if (quoted && strchr("\"\\$", *text))
            text_format(line, "%c%c", *text == '$' ? '$' : '\\', *text);
        else
            text_append(line, text, 1);
    }
}

static bool needs_quotes(const char *text) {
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_./", *at) && (*at != '-' || at == text))
            return true;
    struct item item = {0};
    return !item_from_plain(&item, text, (struct place){0}) || item.kind != ITEM_TEXT;
}

static void append_value(struct text *line, const char *prefix, const char *text) {
    const char *quote = needs_quotes(text) ? "\"" : "";
    text_format(line, "%s%s", quote, prefix);
    append_escaped(line, text, true);
    text_format(line, "%s", quote);
}

static void append_dataset(struct text *line, const char *name, const struct inspected_file *file,
                           const struct listed_array *array) {
    bool mapping = array->key || file->format == &raw_format;
    text_format(line, "%s: %s", name, mapping ? "{path: " : "");
    // A job refuses a path that starts with ~/, taking it for the home folder.
    append_value(line, strncmp(file->path, "~/", 2) == 0 ? "./" : "", file->path);
    if (array->key) {
        text_format(line, ", %s: ", format_takes_key(file->format, "key") ? "key" : "columns");
        append_value(line, "", array->key);
    } else if (mapping) {
        text_format(line, ", dtype: %s", dtypes[array->dtype].name);
    }
    text_format(line, "%s", mapping ? "}" : "");
}

static void write_array(struct inspection *inspection, const struct inspected_file *file,
                        const struct listed_array *array, struct text *text) {
    text_format(text, "  ");
    if (array->why_unreadable) {
        text_format(text, "# cannot read '");
        append_escaped(text, array->key ? array->key : file->path, false);
        text_format(text, "': ");
        append_escaped(text, array->why_unreadable, false);
        text_format(text, "\n");
        return;
    }
    const char *name = choose_name(inspection, file, array->key);
    text->failed |= !name;
    append_dataset(text, name ? name : "", file, array);
    text_format(text, "  # %s %s%s\n", dtypes[array->dtype].name, shape_format(&array->shape).text,
                file->format == &raw_format ? "; give the true dtype, shape and offset" : "");
}

static void print_as_text(struct inspection *inspection, struct inspected_file *file) {
    struct text text = {0};
    text_format(&text, "  # ");
    append_escaped(&text, file->path, false);
    text_format(&text, ": %s%s\n", file->format->name, file->listing.count ? "" : ", no arrays");
    for (size_t i = 0; i < file->listing.count; i++)
        write_array(inspection, file, &file->listing.arrays[i], &text);
    terminal_print_text(&text, &file->error);
}

static void add_array(struct inspection *inspection, const struct inspected_file *file,
                      const struct listed_array *array, struct json object) {
    json_add_text(object, "key", array->key);
    json_add_text(object, "refusal", array->why_unreadable);
    if (array->why_unreadable)
        return;
    json_add_text(object, "dtype", dtypes[array->dtype].name);
    json_add_shape(object, "shape", &array->shape);
    const char *name = choose_name(inspection, file, array->key);
    struct text line = {0};
    append_dataset(&line, name ? name : "", file, array);
    *object.failed |= !name || line.failed;
    json_add_text(object, "line", text_string(&line));
    text_free(&line);
}

static void print_as_json(struct inspection *inspection, struct inspected_file *file) {
    bool failed = false, listed = file->error.status == STATUS_OK;
    struct json root = json_start(&failed);
    json_add_text(root, "path", file->path);
    json_add_text(root, "format", file->format ? file->format->name : NULL);
    json_add_text(root, "error", listed ? NULL : file->error.message);
    struct json arrays = json_add_list(root, "arrays");
    for (size_t i = 0; listed && i < file->listing.count; i++)
        add_array(inspection, file, &file->listing.arrays[i], json_add_object(arrays, NULL));
    terminal_print_json(root, &file->error);
}

static enum status inspect_file(struct inspection *inspection, const char *path) {
    struct inspected_file file = {.path = path};
    source_list(-1, path, NULL, &file.format, &file.listing, &file.error);
    if (inspection->json)
        print_as_json(inspection, &file);
    else if (file.error.status == STATUS_OK)
        print_as_text(inspection, &file);
    arena_free(&file.listing.arena);
    return terminal_print_failure(&file.error);
}

enum status command_inspect(const struct options *options) {
    if (!options->json) {
        struct text heading = {0};
        struct error error = {0};
        text_format(&heading, "datasets:\n");
        if (terminal_print_text(&heading, &error) != STATUS_OK)
            return terminal_print_failure(&error);
    }
    struct inspection inspection = {.json = options->json};
    enum status worst = STATUS_OK;
    for (size_t i = 0; i < options->operand_count; i++) {
        enum status status = inspect_file(&inspection, options->operands[i]);
        worst = status > worst ? status : worst;
    }
    arena_free(&inspection.arena);
    return worst;
}
