#include "job/name_index.h"

#include <stdint.h>
#include <string.h>

struct name_slot {
    const char *name; // NULL in a free slot
    size_t position;
};

// FNV-1a, folded because its low bits alone mix poorly.
static uint64_t hash_name(const char *name, size_t length) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

// The slot that holds the name, or the free one where it belongs.
static struct name_slot *find_slot(const struct name_index *index, const char *name,
                                   size_t length) {
    for (uint64_t at = hash_name(name, length);; at++) {
        struct name_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->name || (strncmp(slot->name, name, length) == 0 && !slot->name[length]))
            return slot;
    }
}

static bool grow(struct name_index *index, struct arena *arena) {
    struct name_index grown = {.count = index->count};
    grown.capacity = index->capacity ? 2 * index->capacity : 4;
    grown.slots = arena_allocate(arena, grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < index->capacity; i++) {
        const char *name = index->slots[i].name;
        if (name)
            *find_slot(&grown, name, strlen(name)) = index->slots[i];
    }
    *index = grown;
    return true;
}

bool name_index_put(struct name_index *index, struct arena *arena, const char *name,
                    size_t position) {
    if (2 * index->count >= index->capacity && !grow(index, arena))
        return false;
    struct name_slot *slot = find_slot(index, name, strlen(name));
    index->count += !slot->name;
    *slot = (struct name_slot){name, position};
    return true;
}

bool name_index_find(const struct name_index *index, const char *name, size_t length,
                     size_t *position) {
    const struct name_slot *slot = index->count ? find_slot(index, name, length) : NULL;
    if (!slot || !slot->name)
        return false;
    *position = slot->position;
    return true;
}
