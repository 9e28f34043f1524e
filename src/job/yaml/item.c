#include "job/yaml/item.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/display/suggestion.h"

static bool is_one_of(const char *text, const char *lower, const char *title, const char *upper) {
    return strcmp(text, lower) == 0 || strcmp(text, title) == 0 || strcmp(text, upper) == 0;
}

static bool is_digit_of(char character, int base) {
    return base == 16 ? isxdigit((unsigned char)character)
                      : is_digit(character) && character < '0' + base;
}

// Returns the end of a run of digits, which may have single underscores between them.
static const char *skip_digits(const char *text, int base) {
    if (!is_digit_of(*text, base))
        return text;
    while (is_digit_of(*text, base) || (*text == '_' && is_digit_of(text[1], base)))
        text++;
    return text;
}

static const char *skip_sign(const char *text) {
    return text + (*text == '-' || *text == '+');
}

// Returns the base of the integer that `text` spells, or 0 if it spells none.
static int integer_base(const char *text) {
    int base = strncmp(text, "0x", 2) == 0 ? 16 : strncmp(text, "0o", 2) == 0 ? 8 : 10;
    const char *digits = base == 10 ? skip_sign(text) : text + 2;
    return *digits && !*skip_digits(digits, base) ? base : 0;
}

static bool is_decimal(const char *text) {
    const char *start = skip_sign(text), *end = skip_digits(start, 10);
    if (end == start && !(start[0] == '.' && is_digit(start[1])))
        return false;
    if (*end == '.')
        end = skip_digits(end + 1, 10);
    if ((*end == 'e' || *end == 'E') && is_digit(*skip_sign(end + 1)))
        end = skip_digits(skip_sign(end + 1), 10);
    return !*end;
}

static void set_number(struct item *item, enum dtype dtype, union element value) {
    item->kind = ITEM_NUMBER;
    item->dtype = dtype;
    item->value = value;
}

// Makes the item an integer. Returns false if the number does not fit 64 bits.
static bool set_integer(struct item *item, const char *text, int base) {
    errno = 0;
    uint64_t size = strtoull(base == 10 ? skip_sign(text) : text + 2, NULL, base);
    bool negative = text[0] == '-';
    if (errno == ERANGE || (negative && size > (uint64_t)INT64_MAX + 1))
        return false;
    set_number(item, negative || size <= INT64_MAX ? DTYPE_INT64 : DTYPE_UINT64,
               (union element){.u64 = negative ? 0 - size : size});
    return true;
}

// Makes the item a number if its text spells one. Returns false only if memory runs out.
static bool read_number(struct item *item) {
    int base = integer_base(item->text);
    const char *digits = skip_sign(item->text);
    // A leading zero marks a date or a serial number. It stays text, so that a path keeps the zero.
    if (base == 10 ? digits[0] == '0' && digits[1] : !base && !is_decimal(item->text))
        return true;
    char *bare = calloc(strlen(item->text) + 1, 1), *end = bare;
    if (!bare)
        return false;
    for (const char *at = item->text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    if (!(base && set_integer(item, bare, base)) && base != 8)
        set_number(item, DTYPE_FLOAT64, (union element){.f64 = strtod(bare, NULL)});
    free(bare);
    return true;
}

bool item_from_plain(struct item *item, const char *text, struct place place) {
    *item = (struct item){.kind = ITEM_TEXT, .place = place, .text = text};
    if (!*text || strcmp(text, "~") == 0 || is_one_of(text, "null", "Null", "NULL"))
        item->kind = ITEM_NULL;
    else if (is_one_of(text, "true", "True", "TRUE"))
        set_number(item, DTYPE_BOOL, (union element){.words = {1}});
    else if (is_one_of(text, "false", "False", "FALSE"))
        set_number(item, DTYPE_BOOL, (union element){.words = {0}});
    else if (is_one_of(skip_sign(text), ".inf", ".Inf", ".INF"))
        set_number(item, DTYPE_FLOAT64,
                   (union element){.f64 = *text == '-' ? -INFINITY : INFINITY});
    else if (is_one_of(text, ".nan", ".NaN", ".NAN"))
        set_number(item, DTYPE_FLOAT64, (union element){.f64 = NAN});
    else
        return read_number(item);
    return true;
}

struct place item_place_at(const struct item *item, const char *at) {
    struct place place = item->place;
    place.column += item->quoted + (int)(at - item->text);
    return place;
}

struct label item_describe(const struct item *item) {
    switch (item->kind) {
    case ITEM_NUMBER:
        return label_format("the %s %s", item->dtype == DTYPE_BOOL ? "boolean" : "number",
                            item->text);
    case ITEM_TEXT:
        return label_format("the text '%.100s'", item->text);
    case ITEM_LIST:
        return label_format("a list");
    case ITEM_MAPPING:
        return label_format("a mapping");
    case ITEM_NULL:
        break;
    }
    return label_format("empty");
}

enum status item_fail_kind(const struct item *item, const char *subject, const char *wanted,
                           struct error *error) {
    return fail_at(error, item->place, "%s must be %s, not %s", subject, wanted,
                   item_describe(item).text);
}

const struct mapping_entry *mapping_find(const struct item *mapping, const char *key) {
    size_t position = 0;
    bool found = hash_table_get(&mapping->index, key, strlen(key), &position);
    return found ? &mapping->entries[position] : NULL;
}

const struct item *mapping_get(const struct item *mapping, const char *key) {
    const struct mapping_entry *entry = mapping_find(mapping, key);
    return entry ? entry->value : NULL;
}

static enum status fail_unknown_key(const struct mapping_entry *entry, const char *const known[],
                                    const char *subject, struct error *error) {
    struct suggestion suggestion = {.wrong = entry->key};
    struct label all = {"; the keys are"};
    for (size_t i = 0; known[i]; i++) {
        suggestion_offer(&suggestion, known[i]);
        all = label_format("%s%s %s", all.text, i ? "," : "", known[i]);
    }
    struct label hint = suggestion.best ? suggestion_hint(&suggestion) : all;
    if (strchr(entry->key, ':'))
        hint = label_format("; put a space after the colon");
    return fail_at(error, entry->place, "unknown key '%s' in %s%s", entry->key, subject, hint.text);
}

enum status mapping_check_keys(const struct item *mapping, const char *const known[],
                               const char *subject, struct error *error) {
    if (mapping->kind != ITEM_MAPPING && mapping->kind != ITEM_NULL)
        return item_fail_kind(mapping, subject, "a mapping (key: value)", error);
    for (size_t i = 0; i < mapping->count; i++) {
        size_t match = 0;
        while (known[match] && strcmp(known[match], mapping->entries[i].key) != 0)
            match++;
        if (!known[match])
            return fail_unknown_key(&mapping->entries[i], known, subject, error);
    }
    return STATUS_OK;
}
