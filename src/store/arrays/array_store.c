#include "store/arrays/array_store.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/system.h"

#define PIECE_BYTES (4 << 20)

static enum status allocate(struct array_store *store, int id, struct error *error) {
    const struct planned_array *array = &store->table->entries[id];
    if (store->addresses[id] || store->scratch[id])
        return STATUS_OK;
    if (array->placement == PLACEMENT_HOST) {
        store->addresses[id] = system_allocate_pages(node_bytes(array->node));
        return store->addresses[id] ? STATUS_OK : fail_memory(error);
    }
    store->scratch[id] = arena_allocate(&store->arena, 1, sizeof(struct scratch_array));
    if (!store->scratch[id])
        return fail_memory(error);
    return scratch_array_open(store->scratch[id], array, store->place, &store->arena, error);
}

// If memory runs out here, a named file stays until the run's scratch is removed as a whole.
static void release(struct array_store *store, int id) {
    struct scratch_array *scratch = store->scratch[id];
    if (scratch && scratch->file.named)
        (void)ARRAY_APPEND(&store->arena, store->released, store->released_count,
                           scratch->file.name);
    if (scratch)
        scratch_array_close(scratch);
    free(store->addresses[id]);
    store->addresses[id] = NULL;
    store->scratch[id] = NULL;
    store->loaded[id] = false;
}

enum status array_store_open(struct array_store *store, const struct array_table *table,
                             struct error *error) {
    size_t count = (size_t)table->count;
    store->addresses = arena_allocate(&store->arena, count, sizeof *store->addresses);
    store->scratch = arena_allocate(&store->arena, count, sizeof(struct scratch_array *));
    store->loaded = arena_allocate(&store->arena, count, sizeof *store->loaded);
    if (!store->addresses || !store->scratch || !store->loaded)
        return fail_memory(error);
    store->table = table;
    for (int id = 0, large = 0; id < table->count; id++) {
        if (large < table->large_count && table->large[large] == id)
            large++;
        else if (table->entries[id].placement != PLACEMENT_STREAMED)
            TRY(allocate(store, id, error));
    }
    return STATUS_OK;
}

void array_store_close(struct array_store *store) {
    for (int id = 0; store->table && id < store->table->count; id++)
        release(store, id);
    arena_free(&store->arena);
    *store = (struct array_store){0};
}

enum status array_store_choose_place(struct array_store *store, struct error *error) {
    store->place = (struct scratch_place){0};
    if (store->table->scratch_bytes == 0)
        return STATUS_OK;
    TRY(scratch_check_room(store->table, error));
    return scratch_choose_target(&store->place.target, &store->arena, error);
}

enum status array_store_enter(struct array_store *store, int pass, struct error *error) {
    const struct array_table *table = store->table;
    for (int i = 0; i < table->large_count; i++)
        if (!planned_array_exists(&table->entries[table->large[i]], pass))
            release(store, table->large[i]);
    for (int i = 0; i < table->large_count; i++)
        if (planned_array_exists(&table->entries[table->large[i]], pass))
            TRY(allocate(store, table->large[i], error));
    return STATUS_OK;
}

void array_store_remove_released(struct array_store *store) {
    for (size_t i = 0; i < store->released_count; i++)
        unlink(store->released[i]);
    store->released = NULL;
    store->released_count = 0;
}

char *array_store_at(const struct array_store *store, const struct node *node, int64_t element) {
    char *start = store->addresses[node->id];
    return start ? start + (size_t)element * dtypes[node->dtype].size : NULL;
}

struct storage array_store_find(const struct array_store *store, const struct node *node) {
    const struct scratch_array *scratch = store->scratch[node->id];
    return scratch ? scratch->storage
                   : (struct storage){.node = node, .memory = store->addresses[node->id]};
}

enum status array_store_write(const struct array_store *store, const struct node *node,
                              struct span span, const void *elements, struct error *error) {
    if (store->scratch[node->id])
        return scratch_array_write(store->scratch[node->id], span, elements, error);
    struct storage storage = array_store_find(store, node);
    return gather_write(&storage, span, elements, error);
}

int64_t array_store_piece_elements(const struct node *node) {
    return PIECE_BYTES / (int64_t)dtypes[node->dtype].size;
}

enum status array_store_read(const struct array_store *store, const struct node *node,
                             struct span span, array_reader *reader, void *context,
                             struct error *error) {
    struct storage storage = array_store_find(store, node);
    int64_t step = array_store_piece_elements(node);
    char *buffer = NULL;
    if (!storage.memory &&
        !(buffer = malloc((size_t)(min_int64(step, span.count) + 1) * dtypes[node->dtype].size)))
        return fail_memory(error);
    enum status status = STATUS_OK;
    for (int64_t done = 0; done < span.count && status == STATUS_OK; done += step) {
        struct span piece = {span.first + done, min_int64(step, span.count - done)};
        if (buffer)
            status = gather_read(&storage, node, piece,
                                 (struct gather_part){.index = 0, .count = 1}, buffer, error);
        if (status == STATUS_OK)
            status = reader(context, piece,
                            buffer ? buffer : array_store_at(store, node, piece.first), error);
    }
    free(buffer);
    return status;
}
