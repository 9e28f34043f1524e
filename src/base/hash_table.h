// A hash table maps keys, which are any bytes, to numbers or pointers.
//
// The table borrows its keys, so a key must stay in place and unchanged while it is in the table.
// The table's own memory comes from the `arena` that every insertion names. If that is NULL it
// comes from the heap, and the owner calls hash_table_free. A table has no lock.
#ifndef GPUBATCH_BASE_HASH_TABLE_H
#define GPUBATCH_BASE_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

struct hash_entry {
    const void *key; // NULL in an unused entry
    size_t key_size;
    union {
        size_t number;
        void *pointer;
    };
};

// A zeroed table is empty.
struct hash_table {
    struct hash_entry *entries;
    size_t count, capacity;
};

// The entries that these two return are valid until the next insertion or removal.

// Returns the key's entry, or NULL if there is none.
struct hash_entry *hash_table_find(const struct hash_table *table, const void *key,
                                   size_t key_size);
// Returns the key's entry, after adding one with the value zero if there is none. Returns NULL if
// memory runs out, and leaves the table as it was.
struct hash_entry *hash_table_insert(struct hash_table *table, struct arena *arena, const void *key,
                                     size_t key_size);
// Removes the key, if the table has it.
void hash_table_remove(struct hash_table *table, const void *key, size_t key_size);
// Frees a table that lives on the heap, and leaves it empty.
void hash_table_free(struct hash_table *table);

// Most tables map names to positions in an array. These two are short forms for them.

// Sets the number of a name, new or not. Returns false if memory runs out.
bool hash_table_put(struct hash_table *table, struct arena *arena, const char *name, size_t number);
// Reads the number of the name in the first `length` bytes of `name`. Returns false, and leaves
// `*number` as it was, if there is no such name.
bool hash_table_get(const struct hash_table *table, const char *name, size_t length,
                    size_t *number);

#endif
