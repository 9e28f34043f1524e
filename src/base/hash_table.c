// The table uses open addressing with linear probing. It stays at most half full, so that searches
// are short and always end.
#include "base/hash_table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define FIRST_CAPACITY 8 // a power of two, as every later capacity is

// Returns the entry that holds the key, or else the unused one where the key belongs.
static struct hash_entry *probe(const struct hash_table *table, const void *key, size_t key_size) {
    for (size_t at = XXH3_64bits(key, key_size);; at++) {
        struct hash_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key || (entry->key_size == key_size && memcmp(entry->key, key, key_size) == 0))
            return entry;
    }
}

static bool grow(struct hash_table *table, struct arena *arena) {
    struct hash_table grown = {.count = table->count,
                               .capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
    grown.entries = arena ? arena_allocate(arena, grown.capacity, sizeof *grown.entries)
                          : calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const struct hash_entry *entry = &table->entries[i];
        if (entry->key)
            *probe(&grown, entry->key, entry->key_size) = *entry;
    }
    if (!arena)
        free(table->entries);
    *table = grown;
    return true;
}

struct hash_entry *hash_table_find(const struct hash_table *table, const void *key,
                                   size_t key_size) {
    struct hash_entry *entry = table->count ? probe(table, key, key_size) : NULL;
    return entry && entry->key ? entry : NULL;
}

struct hash_entry *hash_table_insert(struct hash_table *table, struct arena *arena, const void *key,
                                     size_t key_size) {
    if (2 * table->count >= table->capacity && !grow(table, arena))
        return NULL;
    struct hash_entry *entry = probe(table, key, key_size);
    if (!entry->key) {
        *entry = (struct hash_entry){.key = key, .key_size = key_size};
        table->count++;
    }
    return entry;
}

void hash_table_remove(struct hash_table *table, const void *key, size_t key_size) {
    struct hash_entry *removed = hash_table_find(table, key, key_size);
    if (!removed)
        return;
    removed->key = NULL;
    table->count--;
    // A search would now stop at the gap, so the entries that follow it are placed again.
    for (size_t at = (size_t)(removed - table->entries) + 1;; at++) {
        struct hash_entry *next = &table->entries[at & (table->capacity - 1)], moved = *next;
        if (!moved.key)
            return;
        next->key = NULL;
        *probe(table, moved.key, moved.key_size) = moved;
    }
}

void hash_table_free(struct hash_table *table) {
    free(table->entries);
    *table = (struct hash_table){0};
}

bool hash_table_put(struct hash_table *table, struct arena *arena, const char *name,
                    size_t number) {
    struct hash_entry *entry = hash_table_insert(table, arena, name, strlen(name));
    if (entry)
        entry->number = number;
    return entry != NULL;
}

bool hash_table_get(const struct hash_table *table, const char *name, size_t length,
                    size_t *number) {
    const struct hash_entry *entry = hash_table_find(table, name, length);
    if (entry)
        *number = entry->number;
    return entry != NULL;
}
