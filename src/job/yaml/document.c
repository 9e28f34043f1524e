// Builds the tree from libyaml's events. libyaml itself accepts repeated keys and alias cycles, has
// no limits and leaves `<<` to its caller.
#include "job/yaml/document.h"

#include <string.h>
#include <yaml.h>

#include "base/array.h"
#include "base/file.h"
#include "format/encoding.h"
#include "job/yaml/diagnosis.h"

struct anchor {
    const struct item *item; // NULL until the anchored item has been read to its end
    size_t expanded_size;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; // the current event
    struct arena *arena;
    const char *path, *text;
    size_t length;
    size_t alias_bytes;      // what expanding the aliases so far would add to the length
    const char *block_start; // the start of line `block_line`, so no line is sought twice
    size_t block_line;
    struct anchor *anchors;
    size_t anchor_count;
    struct hash_table anchor_index;
    struct error *error;
};

static struct place event_place(const struct reader *reader) {
    yaml_mark_t mark = reader->event.start_mark;
    return (struct place){reader->path, (int)mark.line + 1, (int)mark.column + 1};
}

static enum status advance(struct reader *reader) {
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return STATUS_OK;
    return diagnosis_fail_syntax(&reader->parser, reader->path, reader->text, reader->error);
}

static enum status check_tag(const struct reader *reader, const yaml_char_t *tag) {
    static const char *const known[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    if (!tag)
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp((const char *)tag, known[i]) == 0)
            return STATUS_OK;
    return fail_at(reader->error, event_place(reader),
                   "unknown YAML tag '%s'; " DIAGNOSIS_QUOTE_HINT, tag);
}

static enum status fail_depth(const struct reader *reader, struct place place) {
    return fail_at(reader->error, place, "the nesting passes the limit of %d levels",
                   MAX_DOCUMENT_DEPTH);
}

// Returns the place where the text of a block scalar starts. libyaml's mark is at the `|` or `>`, a
// line earlier.
static struct place place_of_block(struct reader *reader) {
    size_t line = reader->event.start_mark.line + 1;
    reader->block_start = diagnosis_line_start(reader->block_start, line - reader->block_line);
    reader->block_line = line;
    return (struct place){reader->path, (int)line + 1, (int)strspn(reader->block_start, " ") + 1};
}

static enum status load_scalar(struct reader *reader, struct item *item) {
    const yaml_event_t *event = &reader->event;
    const char *tag = (const char *)event->data.scalar.tag;
    TRY(check_tag(reader, event->data.scalar.tag));
    const char *text = arena_copy_text(reader->arena, (const char *)event->data.scalar.value,
                                       event->data.scalar.length);
    if (!text)
        return fail_memory(reader->error);
    if (strlen(text) != event->data.scalar.length)
        return fail_at(reader->error, item->place, "text cannot hold a zero byte");
    yaml_scalar_style_t style = event->data.scalar.style;
    if (style == YAML_PLAIN_SCALAR_STYLE)
        TRY(diagnosis_check_not_typeset(text, event_place(reader), reader->error));
    if (tag ? strcmp(tag, YAML_STR_TAG) != 0 : style == YAML_PLAIN_SCALAR_STYLE)
        return item_from_plain(item, text, item->place) ? STATUS_OK : fail_memory(reader->error);
    item->kind = ITEM_TEXT;
    item->text = text;
    if (*text && (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE))
        item->place = place_of_block(reader);
    item->quoted =
        style == YAML_SINGLE_QUOTED_SCALAR_STYLE || style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return STATUS_OK;
}

// Fails if a comma has cut an expression short. Between brackets, YAML reads `sum(x, axis=0)` as
// two items without complaint.
static enum status check_not_cut(const struct reader *reader, const struct item *item) {
    if (item->kind != ITEM_TEXT || item->quoted)
        return STATUS_OK;
    int open = 0;
    for (const char *at = item->text; *at; at++)
        open += (*at == '(') - (*at == ')');
    if (open <= 0)
        return STATUS_OK;
    return fail_at(reader->error, item->place,
                   "'%s' lacks a ')': inside {...} or [...] a comma ends a value, so quote it",
                   item->text);
}

// Reads the item whose first event is the current one. `depth` counts the lists and mappings around
// it. Returns NULL after a failure.
static const struct item *load_item(struct reader *reader, int depth);

static void note_child(struct item *parent, const struct item *child) {
    if (child->height >= parent->height)
        parent->height = child->height + 1;
}

static enum status load_list(struct reader *reader, int depth, struct item *list) {
    bool bracketed = reader->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    TRY(check_tag(reader, reader->event.data.sequence_start.tag));
    TRY(advance(reader));
    while (reader->event.type != YAML_SEQUENCE_END_EVENT) {
        const struct item *item = load_item(reader, depth + 1);
        if (!item)
            return reader->error->status;
        if (bracketed)
            TRY(check_not_cut(reader, item));
        if (!ARRAY_APPEND(reader->arena, list->items, list->count, item))
            return fail_memory(reader->error);
        note_child(list, item);
        TRY(advance(reader));
    }
    return STATUS_OK;
}

static enum status add_entry(struct reader *reader, struct item *mapping,
                             struct mapping_entry entry) {
    if (!hash_table_put(&mapping->index, reader->arena, entry.key, mapping->count) ||
        !ARRAY_APPEND(reader->arena, mapping->entries, mapping->count, entry))
        return fail_memory(reader->error);
    note_child(mapping, entry.value);
    return STATUS_OK;
}

// Adds the entries that a `<<` names. The mapping's own keys win over merged ones, and an earlier
// source's win over a later one's.
static enum status merge(struct reader *reader, struct item *mapping, struct mapping_entry from) {
    bool several = from.value->kind == ITEM_LIST;
    for (size_t i = 0; i < (several ? from.value->count : 1); i++) {
        const struct item *source = several ? from.value->items[i] : from.value;
        if (source->kind != ITEM_MAPPING)
            return fail_at(reader->error, from.place, "'<<' merges mappings, not %s",
                           item_describe(source).text);
        for (size_t j = 0; j < source->count; j++)
            if (!mapping_find(mapping, source->entries[j].key))
                TRY(add_entry(reader, mapping, source->entries[j]));
    }
    return STATUS_OK;
}

static enum status load_entry(struct reader *reader, int depth, struct item *mapping,
                              bool bracketed, struct mapping_entry *merged) {
    struct mapping_entry entry = {.place = event_place(reader)};
    const struct item *key = load_item(reader, depth + 1);
    if (!key)
        return reader->error->status;
    if (!key->text)
        return fail_at(reader->error, entry.place, "a key cannot be %s; " DIAGNOSIS_QUOTE_HINT,
                       item_describe(key).text);
    entry.key = key->text;
    bool merges = !key->quoted && strcmp(entry.key, "<<") == 0;
    const struct mapping_entry *first = merges ? merged : mapping_find(mapping, entry.key);
    if (first && first->value)
        return fail_at(reader->error, entry.place,
                       "duplicate key '%s': it is already given on line %d", entry.key,
                       first->place.line);
    TRY(advance(reader));
    entry.value = load_item(reader, depth + 1);
    if (!entry.value)
        return reader->error->status;
    if (bracketed)
        TRY(check_not_cut(reader, entry.value));
    if (!merges)
        return add_entry(reader, mapping, entry);
    *merged = entry;
    return STATUS_OK;
}

static enum status load_mapping(struct reader *reader, int depth, struct item *mapping) {
    bool bracketed = reader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    struct mapping_entry merged = {0};
    TRY(check_tag(reader, reader->event.data.mapping_start.tag));
    TRY(advance(reader));
    while (reader->event.type != YAML_MAPPING_END_EVENT) {
        TRY(load_entry(reader, depth, mapping, bracketed, &merged));
        TRY(advance(reader));
    }
    return merged.value ? merge(reader, mapping, merged) : STATUS_OK;
}

static enum status fill_item(struct reader *reader, int depth, struct item *item) {
    item->place = event_place(reader);
    if (reader->event.type == YAML_SCALAR_EVENT)
        return load_scalar(reader, item);
    if (depth == MAX_DOCUMENT_DEPTH)
        return fail_depth(reader, item->place);
    item->kind = reader->event.type == YAML_SEQUENCE_START_EVENT ? ITEM_LIST : ITEM_MAPPING;
    item->height = 1;
    TRY(item->kind == ITEM_LIST ? load_list(reader, depth, item)
                                : load_mapping(reader, depth, item));
    // Aliases can make the item deeper than it was written.
    return depth + item->height > MAX_DOCUMENT_DEPTH ? fail_depth(reader, item->place) : STATUS_OK;
}

static enum status fill_anchored_item(struct reader *reader, int depth, const char *name,
                                      struct item *item) {
    size_t position = reader->anchor_count;
    name = arena_copy_text(reader->arena, name, strlen(name));
    if (!name || !ARRAY_GROW(reader->arena, reader->anchors, position) ||
        !hash_table_put(&reader->anchor_index, reader->arena, name, position))
        return fail_memory(reader->error);
    reader->anchor_count++;
    size_t start = reader->event.start_mark.index + reader->alias_bytes;
    TRY(fill_item(reader, depth, item));
    size_t end = reader->event.end_mark.index + reader->alias_bytes;
    reader->anchors[position] = (struct anchor){item, end - start};
    return STATUS_OK;
}

static const struct item *load_alias(struct reader *reader) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    struct place place = event_place(reader);
    size_t position = 0;
    if (!hash_table_get(&reader->anchor_index, name, strlen(name), &position)) {
        fail_at(reader->error, place,
                "the alias '*%s' has no anchor before it; " DIAGNOSIS_QUOTE_HINT, name);
        return NULL;
    }
    const struct anchor *anchor = &reader->anchors[position];
    reader->alias_bytes += anchor->expanded_size;
    if (!anchor->item)
        fail_at(reader->error, place, "the alias '*%s' is inside its own anchor: a cycle", name);
    else if (reader->length + reader->alias_bytes > MAX_DOCUMENT_BYTES)
        fail_at(reader->error, place,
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

static const struct item *load_item(struct reader *reader, int depth) {
    if (reader->event.type == YAML_ALIAS_EVENT)
        return load_alias(reader);
    struct item *item = arena_allocate(reader->arena, 1, sizeof *item);
    const char *anchor = anchor_name(&reader->event);
    enum status status = !item    ? fail_memory(reader->error)
                         : anchor ? fill_anchored_item(reader, depth, anchor, item)
                                  : fill_item(reader, depth, item);
    return status == STATUS_OK ? item : NULL;
}

static enum status load_stream(struct reader *reader, struct document *document) {
    TRY(advance(reader)); // reads the stream's start
    TRY(advance(reader));
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        struct item *empty = arena_allocate(reader->arena, 1, sizeof *empty);
        document->root = empty;
        bool made = empty && item_from_plain(empty, "", (struct place){reader->path, 1, 1});
        return made ? STATUS_OK : fail_memory(reader->error);
    }
    TRY(advance(reader));
    document->root = load_item(reader, 0);
    if (!document->root)
        return reader->error->status;
    TRY(advance(reader)); // reads the document's end
    TRY(advance(reader));
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return fail_at(reader->error, event_place(reader),
                       "a second YAML document starts here; a file holds only one");
    return STATUS_OK;
}

enum status document_parse(struct document *document, struct arena *arena, const char *path,
                           const char *data, size_t size, struct error *error) {
    struct text utf8 = {0};
    bool decoded = encoding_to_utf8(data, size, &utf8, error) == STATUS_OK;
    struct reader reader = {.arena = arena, .path = path, .length = utf8.length, .error = error};
    reader.text = utf8.failed ? NULL : arena_copy_text(arena, text_string(&utf8), utf8.length);
    text_free(&utf8);
    *document = (struct document){.text = reader.text};
    if (!reader.text)
        return fail_memory(error);
    if (!decoded)
        return error_locate(error, diagnosis_place_of_offset(path, reader.text, reader.length));
    reader.block_start = reader.text;
    if (!yaml_parser_initialize(&reader.parser))
        return fail_memory(error);
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)reader.text, reader.length);
    enum status status = load_stream(&reader, document);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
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
