#include "batch/dataset_lines.h"

#include <ctype.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "base/path.h"
#include "job/language/expression.h"
#include "job/yaml/document.h"

// Makes a valid dataset name from the first `length` bytes of `text`.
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

// Returns an unused name, from the last part of the array's key or else from the file's stem.
// Returns NULL if memory runs out.
static const char *choose_name(struct dataset_lines *lines, const char *path,
                               const struct format *format, const char *key) {
    const char *text = key ? key : path_name(path);
    if (key && format_takes_key(format, "key"))
        text = path_name(key);
    struct label base = name_from(text, strlen(text) - (key ? 0 : strlen(path_extension(text))));
    struct label name = base;
    size_t number = 1, unused = 0;
    hash_table_get(&lines->names, base.text, strlen(base.text), &number);
    while (hash_table_get(&lines->names, name.text, strlen(name.text), &unused))
        name = label_format("%s_%zu", base.text, ++number);
    struct arena *arena = &lines->arena;
    const char *kept = arena_format(arena, "%s", name.text);
    const char *kept_base = arena_format(arena, "%s", base.text);
    bool noted = kept && kept_base && hash_table_put(&lines->names, arena, kept, 1) &&
                 hash_table_put(&lines->names, arena, kept_base, number);
    return noted ? kept : NULL;
}

// Returns the code point of the character at `text` if YAML or a terminal would not take it as it
// is, and otherwise 0. `*length` becomes the number of bytes to step over.
static unsigned control_at(const char *text, size_t *length) {
    uint32_t code = 0;
    int bytes = u8_strmbtouc(&code, (const uint8_t *)text);
    *length = bytes > 0 ? (size_t)bytes : 1;
    // YAML also forbids a byte-order mark and these two non-characters.
    bool is_control = uc_is_cntrl(code) || code == 0xfeff || code == 0xfffe || code == 0xffff;
    return bytes > 0 && is_control ? code : 0;
}

// Appends `text` so that it is safe in a YAML comment or, if `quoted`, between double quotes.
static void append_escaped(struct text *line, const char *text, bool quoted) {
    for (size_t length = 0; *text; text += length) {
        unsigned control = control_at(text, &length);
        if (control)
            text_format(line, "\\u%04x", control);
        else if (quoted && strchr("\"\\$", *text))
            text_format(line, "%c%c", *text == '$' ? '$' : '\\', *text);
        else
            text_append(line, text, length);
    }
}

// Whether YAML would read `text`, without quotes, as anything but that same string.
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

void dataset_lines_append(struct dataset_lines *lines, struct text *line, const char *path,
                          const struct format *format, const struct listed_array *array) {
    const char *name = choose_name(lines, path, format, array->key);
    line->failed |= !name;
    bool has_encoding = lines->encoding && format_takes_key(format, "encoding");
    bool mapping = array->key || has_encoding || format == &raw_format;
    text_format(line, "%s: %s", name ? name : "", mapping ? "{path: " : "");
    // A job refuses a path that starts with ~/, taking it for the home folder.
    append_value(line, strncmp(path, "~/", 2) == 0 ? "./" : "", path);
    if (array->key) {
        text_format(line, ", %s: ", format_takes_key(format, "key") ? "key" : "columns");
        append_value(line, "", array->key);
    } else if (format == &raw_format) {
        text_format(line, ", dtype: %s", dtypes[array->dtype].name);
    }
    if (has_encoding) {
        text_format(line, ", encoding: ");
        append_value(line, "", lines->encoding);
    }
    text_format(line, "%s", mapping ? "}" : "");
}

void dataset_lines_append_comment(struct text *line, const char *text) {
    append_escaped(line, text, false);
}
