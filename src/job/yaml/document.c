// Builds the tree from libyaml's events. libyaml itself accepts repeated keys and alias cycles, has
// no limits and leaves `<<` to its caller.
#include "job/yaml/document.h"

#include <string.h>
#include <yaml.h>

#include "base/array.h"
#include "base/file.h"
#include "format/encoding.h"

#define QUOTE_HINT "if this is an expression or a path, quote it"
#define NO_BREAK_SPACE "\302\240"
#define NO_BREAK_HINT "a no-break space (U+00A0) is not a space to YAML; type a plain one"

struct anchor {
    const struct item *item; // NULL until it is complete
    size_t expanded_size;
};

struct loader {
    yaml_parser_t parser;
    yaml_event_t event; // the current one
    struct arena *arena;
    const char *path, *text;
    size_t length;
    size_t alias_bytes;      // what expanding the aliases so far would add to the length
    const char *block_start; // of line `block_line`, from which the next block scalar is sought
    size_t block_line;
    struct anchor *anchors;
    size_t anchor_count;
    struct hash_table anchor_index;
    struct error *error;
};

static struct place place_of_mark(const struct loader *loader, yaml_mark_t mark) {
    return (struct place){loader->path, (int)mark.line + 1, (int)mark.column + 1};
}

static struct place event_place(const struct loader *loader) {
    return place_of_mark(loader, loader->event.start_mark);
}

static struct place place_of_offset(const char *path, const char *text, size_t offset) {
    struct place place = {path, 1, 1};
    for (size_t at = 0; at < offset; at++) {
        if (text[at] == '\n')
            place = (struct place){path, place.line + 1, 1};
        else
            place.column += (text[at] & 0xc0) != 0x80;
    }
    return place;
}

static const char *line_start(const char *text, size_t line) {
    for (; line > 0 && *text; text++)
        line -= *text == '\n' || (*text == '\r' && text[1] != '\n');
    return text;
}

static const char *syntax_hint(const struct loader *loader) {
    const char *problem = loader->parser.problem;
    yaml_mark_t mark = loader->parser.problem_mark;
    const char *line = line_start(loader->text, mark.line);
    size_t indent = strspn(line, " ");
    if (strncmp(line + indent, "```", 3) == 0)
        return "remove the Markdown fence (```) around the text";
    // The line above matters too, since its value runs on into this one.
    const char *above = line_start(loader->text, mark.line - (mark.line > 0));
    const char *no_break = strstr(above, NO_BREAK_SPACE);
    if (no_break && no_break < line + strcspn(line, "\r\n"))
        return NO_BREAK_HINT;
    if (line[indent] == '\t')
        return "indent with spaces, not tabs";
    if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
        return "a backslash is special between double quotes, so quote it with single ones";
    if (strstr(problem, "end of stream") || !line[0])
        return "a quote or a bracket is not closed";
    if (mark.column <= indent)
        return "check the indentation, and the colons and brackets above";
    return QUOTE_HINT;
}

static enum status fail_syntax(const struct loader *loader) {
    const yaml_parser_t *parser = &loader->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return fail_memory(loader->error);
    if (parser->error == YAML_READER_ERROR)
        return fail_at(loader->error,
                       place_of_offset(loader->path, loader->text, parser->problem_offset),
                       "this is not a YAML text file: %s", parser->problem);
    struct label context = {""};
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        context = label_format(" %s from line %zu", parser->context, parser->context_mark.line + 1);
    return fail_at(loader->error, place_of_mark(loader, parser->problem_mark),
                   "invalid YAML: %s%s; %s", parser->problem, context.text, syntax_hint(loader));
}

static enum status advance(struct loader *loader) {
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) ? STATUS_OK : fail_syntax(loader);
}

static enum status check_tag(const struct loader *loader, const yaml_char_t *tag) {
    static const char *const known[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    if (!tag)
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp((const char *)tag, known[i]) == 0)
            return STATUS_OK;
    return fail_at(loader->error, event_place(loader), "unknown YAML tag '%s'; " QUOTE_HINT, tag);
}

static enum status fail_depth(const struct loader *loader, struct place place) {
    return fail_at(loader->error, place, "the nesting passes the limit of %d levels",
                   MAX_DOCUMENT_DEPTH);
}

// libyaml places a block scalar at its `|` or `>`; messages about its text need the next line.
static struct place place_of_block(struct loader *loader) {
    size_t line = loader->event.start_mark.line + 1;
    loader->block_start = line_start(loader->block_start, line - loader->block_line);
    loader->block_line = line;
    return (struct place){loader->path, (int)line + 1, (int)strspn(loader->block_start, " ") + 1};
}

// Web pages and word processors put these in place of YAML's own marks, and it takes them for text.
static enum status check_not_typeset(const struct loader *loader, const char *text) {
    size_t length = strlen(text);
    if (strncmp(text, NO_BREAK_SPACE, 2) == 0 || strncmp(text, "-" NO_BREAK_SPACE, 3) == 0 ||
        strstr(text, ":" NO_BREAK_SPACE) || strstr(text, NO_BREAK_SPACE "#") ||
        (length >= 2 && strcmp(text + length - 2, NO_BREAK_SPACE) == 0))
        return fail_at(loader->error, event_place(loader), NO_BREAK_HINT);
    bool quoted =
        length >= 6 && ((strncmp(text, "“", 3) == 0 && strcmp(text + length - 3, "”") == 0) ||
                        (strncmp(text, "‘", 3) == 0 && strcmp(text + length - 3, "’") == 0));
    return quoted ? fail_at(loader->error, event_place(loader),
                            "curly quotes are not quotes to YAML; type straight ones")
                  : STATUS_OK;
}

static enum status load_scalar(struct loader *loader, struct item *item) {
    const yaml_event_t *event = &loader->event;
    const char *tag = (const char *)event->data.scalar.tag;
    TRY(check_tag(loader, event->data.scalar.tag));
    const char *text = arena_copy_text(loader->arena, (const char *)event->data.scalar.value,
                                       event->data.scalar.length);
    if (!text)
        return fail_memory(loader->error);
    if (strlen(text) != event->data.scalar.length)
        return fail_at(loader->error, item->place, "text cannot hold a zero byte");
    yaml_scalar_style_t style = event->data.scalar.style;
    if (style == YAML_PLAIN_SCALAR_STYLE)
        TRY(check_not_typeset(loader, text));
    if (tag ? strcmp(tag, YAML_STR_TAG) != 0 : style == YAML_PLAIN_SCALAR_STYLE)
        return item_from_plain(item, text, item->place) ? STATUS_OK : fail_memory(loader->error);
    item->kind = ITEM_TEXT;
    item->text = text;
    if (*text && (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE))
        item->place = place_of_block(loader);
    item->quoted =
        style == YAML_SINGLE_QUOTED_SCALAR_STYLE || style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return STATUS_OK;
}

// Between brackets YAML reads `sum(x, axis=0)` as two items, without complaint.
static enum status check_not_cut(const struct loader *loader, const struct item *item) {
    if (item->kind != ITEM_TEXT || item->quoted)
        return STATUS_OK;
    int open = 0;
    for (const char *at = item->text; *at; at++)
        open += (*at == '(') - (*at == ')');
    if (open <= 0)
        return STATUS_OK;
    return fail_at(loader->error, item->place,
                   "'%s' lacks a ')': inside {...} or [...] a comma ends a value, so quote it",
                   item->text);
}

// `depth` counts the lists and mappings around the item, whose first event is the current one.
// Returns NULL after a failure.
static const struct item *load_item(struct loader *loader, int depth);

static void note_child(struct item *parent, const struct item *child) {
    if (child->height >= parent->height)
        parent->height = child->height + 1;
}

static enum status load_list(struct loader *loader, int depth, struct item *list) {
    bool bracketed = loader->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    TRY(check_tag(loader, loader->event.data.sequence_start.tag));
    TRY(advance(loader));
    while (loader->event.type != YAML_SEQUENCE_END_EVENT) {
        const struct item *item = load_item(loader, depth + 1);
        if (!item)
            return loader->error->status;
        if (bracketed)
            TRY(check_not_cut(loader, item));
        if (!ARRAY_APPEND(loader->arena, list->items, list->count, item))
            return fail_memory(loader->error);
        note_child(list, item);
        TRY(advance(loader));
    }
    return STATUS_OK;
}

static enum status add_entry(struct loader *loader, struct item *mapping, struct entry entry) {
    if (!hash_table_put(&mapping->index, loader->arena, entry.key, mapping->count) ||
        !ARRAY_APPEND(loader->arena, mapping->entries, mapping->count, entry))
        return fail_memory(loader->error);
    note_child(mapping, entry.value);
    return STATUS_OK;
}

// The mapping's own keys win over merged ones, and those of an earlier source over a later one's.
static enum status merge(struct loader *loader, struct item *mapping, struct entry from) {
    bool several = from.value->kind == ITEM_LIST;
    for (size_t i = 0; i < (several ? from.value->count : 1); i++) {
        const struct item *source = several ? from.value->items[i] : from.value;
        if (source->kind != ITEM_MAPPING)
            return fail_at(loader->error, from.place, "'<<' merges mappings, not %s",
                           item_describe(source).text);
        for (size_t j = 0; j < source->count; j++)
            if (!mapping_find(mapping, source->entries[j].key))
                TRY(add_entry(loader, mapping, source->entries[j]));
    }
    return STATUS_OK;
}

static enum status load_entry(struct loader *loader, int depth, struct item *mapping,
                              bool bracketed, struct entry *merged) {
    struct entry entry = {.place = event_place(loader)};
    const struct item *key = load_item(loader, depth + 1);
    if (!key)
        return loader->error->status;
    if (!key->text)
        return fail_at(loader->error, entry.place, "a key cannot be %s; " QUOTE_HINT,
                       item_describe(key).text);
    entry.key = key->text;
    bool merges = !key->quoted && strcmp(entry.key, "<<") == 0;
    const struct entry *first = merges ? merged : mapping_find(mapping, entry.key);
    if (first && first->value)
        return fail_at(loader->error, entry.place,
                       "duplicate key '%s': it is already given on line %d", entry.key,
                       first->place.line);
    TRY(advance(loader));
    entry.value = load_item(loader, depth + 1);
    if (!entry.value)
        return loader->error->status;
    if (bracketed)
        TRY(check_not_cut(loader, entry.value));
    if (!merges)
        return add_entry(loader, mapping, entry);
    *merged = entry;
    return STATUS_OK;
}

static enum status load_mapping(struct loader *loader, int depth, struct item *mapping) {
    bool bracketed = loader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    struct entry merged = {0};
    TRY(check_tag(loader, loader->event.data.mapping_start.tag));
    TRY(advance(loader));
    while (loader->event.type != YAML_MAPPING_END_EVENT) {
        TRY(load_entry(loader, depth, mapping, bracketed, &merged));
        TRY(advance(loader));
    }
    return merged.value ? merge(loader, mapping, merged) : STATUS_OK;
}

static enum status fill_item(struct loader *loader, int depth, struct item *item) {
    item->place = event_place(loader);
    if (loader->event.type == YAML_SCALAR_EVENT)
        return load_scalar(loader, item);
    if (depth == MAX_DOCUMENT_DEPTH)
        return fail_depth(loader, item->place);
    item->kind = loader->event.type == YAML_SEQUENCE_START_EVENT ? ITEM_LIST : ITEM_MAPPING;
    item->height = 1;
    TRY(item->kind == ITEM_LIST ? load_list(loader, depth, item)
                                : load_mapping(loader, depth, item));
    // Aliases can make it deeper than it was written.
    return depth + item->height > MAX_DOCUMENT_DEPTH ? fail_depth(loader, item->place) : STATUS_OK;
}

static enum status fill_anchored_item(struct loader *loader, int depth, const char *name,
                                      struct item *item) {
    size_t position = loader->anchor_count;
    name = arena_copy_text(loader->arena, name, strlen(name));
    if (!name || !ARRAY_GROW(loader->arena, loader->anchors, position) ||
        !hash_table_put(&loader->anchor_index, loader->arena, name, position))
        return fail_memory(loader->error);
    loader->anchor_count++;
    size_t start = loader->event.start_mark.index + loader->alias_bytes;
    TRY(fill_item(loader, depth, item));
    size_t end = loader->event.end_mark.index + loader->alias_bytes;
    loader->anchors[position] = (struct anchor){item, end - start};
    return STATUS_OK;
}

static const struct item *load_alias(struct loader *loader) {
    const char *name = (const char *)loader->event.data.alias.anchor;
    struct place place = event_place(loader);
    size_t position = 0;
    if (!hash_table_get(&loader->anchor_index, name, strlen(name), &position)) {
        fail_at(loader->error, place, "the alias '*%s' has no anchor before it; " QUOTE_HINT, name);
        return NULL;
    }
    const struct anchor *anchor = &loader->anchors[position];
    loader->alias_bytes += anchor->expanded_size;
    if (!anchor->item)
        fail_at(loader->error, place, "the alias '*%s' is inside its own anchor: a cycle", name);
    else if (loader->length + loader->alias_bytes > MAX_DOCUMENT_BYTES)
        fail_at(loader->error, place,
                "with its aliases expanded the file passes the limit of 1 MiB");
    else
        return anchor->item;
    return NULL;
}

static const char *anchor_name(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return (const char *)event->data.mapping_start.anchor;
}

static const struct item *load_item(struct loader *loader, int depth) {
    if (loader->event.type == YAML_ALIAS_EVENT)
        return load_alias(loader);
    struct item *item = arena_allocate(loader->arena, 1, sizeof *item);
    const char *anchor = anchor_name(&loader->event);
    enum status status = !item    ? fail_memory(loader->error)
                         : anchor ? fill_anchored_item(loader, depth, anchor, item)
                                  : fill_item(loader, depth, item);
    return status == STATUS_OK ? item : NULL;
}

static enum status load_stream(struct loader *loader, struct document *document) {
    TRY(advance(loader)); // the stream's start
    TRY(advance(loader));
    if (loader->event.type == YAML_STREAM_END_EVENT) {
        struct item *empty = arena_allocate(loader->arena, 1, sizeof *empty);
        document->root = empty;
        bool made = empty && item_from_plain(empty, "", (struct place){loader->path, 1, 1});
        return made ? STATUS_OK : fail_memory(loader->error);
    }
    TRY(advance(loader));
    document->root = load_item(loader, 0);
    if (!document->root)
        return loader->error->status;
    TRY(advance(loader)); // the document's end
    TRY(advance(loader));
    if (loader->event.type != YAML_STREAM_END_EVENT)
        return fail_at(loader->error, event_place(loader),
                       "a second YAML document starts here; a file holds only one");
    return STATUS_OK;
}

enum status document_parse(struct document *document, struct arena *arena, const char *path,
                           const char *data, size_t size, struct error *error) {
    struct text utf8 = {0};
    bool decoded = encoding_to_utf8(data, size, &utf8);
    struct loader loader = {.arena = arena, .path = path, .length = utf8.length, .error = error};
    loader.text = utf8.failed ? NULL : arena_copy_text(arena, text_string(&utf8), utf8.length);
    text_free(&utf8);
    *document = (struct document){.text = loader.text};
    if (!loader.text)
        return fail_memory(error);
    if (!decoded)
        return fail_at(error, place_of_offset(path, loader.text, loader.length),
                       "the file starts as UTF-16 text, but is damaged here");
    loader.block_start = loader.text;
    if (!yaml_parser_initialize(&loader.parser))
        return fail_memory(error);
    yaml_parser_set_encoding(&loader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&loader.parser, (const yaml_char_t *)loader.text, loader.length);
    enum status status = load_stream(&loader, document);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    return status;
}

enum status document_load(struct document *document, struct arena *arena, const char *path,
                          struct error *error) {
    *document = (struct document){0};
    struct text content = {0};
    enum status status = file_load(path, MAX_DOCUMENT_BYTES, &content, error);
    if (status == STATUS_OK)
        status =
            document_parse(document, arena, path, text_string(&content), content.length, error);
    else if (content.length > MAX_DOCUMENT_BYTES)
        error_locate(error, (struct place){path, 1, 1});
    text_free(&content);
    return status;
}
