// The array store holds the elements of a run's stored arrays, where the plan's array table places
// them. Threads may write different elements at once.
#ifndef GPUBATCH_STORE_ARRAY_STORE_H
#define GPUBATCH_STORE_ARRAY_STORE_H

#include "base/row_set.h"
#include "plan/array_table.h"

// A store starts zeroed. It owns the arrays' memory and borrows the table.
struct array_store {
    const struct array_table *table;
    char **addresses; // by node id; NULL for an array that is not stored
};

// Allocates every stored array. Call array_store_close whether or not this fails.
enum status array_store_open(struct array_store *store, const struct array_table *table,
                             struct error *error);
void array_store_close(struct array_store *store);

// Returns the address of a flat element, or NULL if the node's array is not stored.
char *array_store_at(const struct array_store *store, const struct node *node, int64_t element);
// Copies a span of flat elements into a stored array.
void array_store_write(const struct array_store *store, const struct node *node, struct span span,
                       const void *elements);

#endif
