// A lookup is a gather for `take`: the host copies the entries that stored indices pick from a
// table, so no device needs all of that table.
#ifndef GPUBATCH_STORE_ARRAYS_LOOKUP_H
#define GPUBATCH_STORE_ARRAYS_LOOKUP_H

#include "store/arrays/gather.h"

// Fills `buffer` with a span of the elements of `node`, which must be a take with a whole table.
enum status lookup_read(const struct storage *table, const struct storage *indices,
                        const struct node *node, struct span span, char *buffer,
                        struct error *error);

#endif
