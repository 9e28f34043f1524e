// Items are the nodes of a YAML document's tree: scalars, lists and mappings. Each knows its place
// in the file. They are immutable, and live in the arena of their document.
#ifndef GPUBATCH_JOB_YAML_ITEM_H
#define GPUBATCH_JOB_YAML_ITEM_H

#include "base/dtype.h"
#include "base/error.h"
#include "base/hash_table.h"
#include "base/label.h"

enum item_kind {
    ITEM_NULL,
    ITEM_NUMBER, // a number or a boolean
    ITEM_TEXT,
    ITEM_LIST,
    ITEM_MAPPING,
};

struct mapping_entry {
    const char *key;
    struct place place; // where the key stands
    const struct item *value;
};

struct item {
    enum item_kind kind;
    struct place place;
    // These fields describe a scalar.
    const char *text;    // its spelling, without quotes; NULL for lists and mappings
    bool quoted;         // if so, the text starts one column after `place`
    enum dtype dtype;    // a number's type: bool, or the first of int64, uint64, float64 to fit
    union element value; // a number's value
    // These describe a list (`items`) or a mapping (`entries`), in the file's order.
    size_t count;
    const struct item **items;
    struct mapping_entry *entries;
    struct hash_table index; // maps a key to the position of its entry
    int height;              // how deep lists and mappings nest in it, itself included
};

// Makes an item of an unquoted scalar, with the type that YAML 1.2 gives it. The item borrows
// `text`. Returns false if memory runs out.
bool item_from_plain(struct item *item, const char *text, struct place place);

// Returns the place of `at`, which points into the text of a scalar.
struct place item_place_at(const struct item *item, const char *at);

// Describes an item for a message: "a list", "the number 3".
struct label item_describe(const struct item *item);
// Fails with "<subject> must be <wanted>, not <the item>".
enum status item_fail_kind(const struct item *item, const char *subject, const char *wanted,
                           struct error *error);

// These two return a key's entry and its value, or NULL if the key is absent. All mapping_*
// functions take an ITEM_NULL as an empty mapping.
const struct mapping_entry *mapping_find(const struct item *mapping, const char *key);
const struct item *mapping_get(const struct item *mapping, const char *key);
// Fails at the first key that is not in `known`, and suggests the nearest that is. `known` ends
// with NULL.
enum status mapping_check_keys(const struct item *mapping, const char *const known[],
                               const char *subject, struct error *error);

#endif
