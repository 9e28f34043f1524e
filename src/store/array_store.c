#include "store/array_store.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"

enum status array_store_open(struct array_store *store, const struct array_table *table,
                             struct error *error) {
    store->table = table;
    store->addresses = calloc((size_t)table->count + 1, sizeof *store->addresses);
    if (!store->addresses)
        return fail_memory(error);
    for (int id = 0; id < table->count; id++) {
        const struct planned_array *array = &table->entries[id];
        if (array->placement == PLACEMENT_HOST &&
            !(store->addresses[id] = system_allocate_pages(node_bytes(array->node))))
            return fail_memory(error);
    }
    return STATUS_OK;
}

void array_store_close(struct array_store *store) {
    for (int id = 0; store->addresses && id < store->table->count; id++)
        free(store->addresses[id]);
    free(store->addresses);
    *store = (struct array_store){0};
}

char *array_store_at(const struct array_store *store, const struct node *node, int64_t element) {
    char *start = store->addresses[node->id];
    return start ? start + (size_t)element * dtypes[node->dtype].size : NULL;
}

void array_store_write(const struct array_store *store, const struct node *node, struct span span,
                       const void *elements) {
    if (span.count > 0)
        memcpy(array_store_at(store, node, span.first), elements,
               (size_t)span.count * dtypes[node->dtype].size);
}
