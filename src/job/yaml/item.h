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
    ITEM_NUMBER, // booleans too
    ITEM_TEXT,
    ITEM_LIST,
    ITEM_MAPPING,
};

struct mapping_entry {
    const char *key;
    struct place place; // of the key
    const struct item *value;
};

struct item {
    enum item_kind kind;
    struct place place;
    // Scalars.
    const char *text;    // as written, without quotes; NULL for lists and mappings
    bool quoted;         // the text starts one column after `place`
    enum dtype dtype;    // bool, int64, uint64 (past int64) or float64 (integers past that too)
    union element value; // of that type
    // Lists and mappings, in the file's order.
    size_t count;
    const struct item **items;
    struct mapping_entry *entries;
    struct hash_table index; // of the entries
    int height;              // levels of lists and mappings, this one included
};

// Gives unquoted `text`, which the item borrows, its type. False when memory runs out.
bool item_from_plain(struct item *item, const char *text, struct place place);

// Returns the place of `at`, which points into the text of a scalar.
struct place item_place_at(const struct item *item, const char *at);

// "a list", "the number 3", ..., for messages.
struct label item_describe(const struct item *item);
// Fails with "<subject> must be <wanted>, not <the item>".
enum status item_fail_kind(const struct item *item, const char *subject, const char *wanted,
                           struct error *error);

// NULL if the key is absent. An ITEM_NULL serves as an empty mapping in all three.
const struct mapping_entry *mapping_find(const struct item *mapping, const char *key);
const struct item *mapping_get(const struct item *mapping, const char *key);
// Fails at the first key that is not among `known`, which ends with NULL, naming the nearest.
enum status mapping_check_keys(const struct item *mapping, const char *const known[],
                               const char *subject, struct error *error);

#endif
