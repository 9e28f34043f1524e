// The array store holds the elements of a run's stored arrays, where and while the plan's array
// table says. Threads may read and write different elements at once. All else needs one thread.
#ifndef GPUBATCH_STORE_ARRAYS_ARRAY_STORE_H
#define GPUBATCH_STORE_ARRAYS_ARRAY_STORE_H

#include "store/arrays/scratch_array.h"

// A store starts zeroed. It owns the arrays' memory and files, and borrows the table.
struct array_store {
    const struct array_table *table;
    struct arena arena;
    char **addresses;               // by node id; NULL unless the array is in host memory now
    struct scratch_array **scratch; // by node id; NULL unless the array is in scratch now
    bool *loaded;                   // by node id; for the caller that fills files' arrays
    struct scratch_place place;     // set this before an array in scratch is allocated
    // A checkpoint may still rely on the files of released arrays, so their names wait here.
    const char **released;
    size_t released_count;
};

// Allocates the arrays that exist for the whole run. Call array_store_close whether or not it
// fails.
enum status array_store_open(struct array_store *store, const struct array_table *table,
                             struct error *error);
// Releases all arrays. Scratch files that have names stay on disk.
void array_store_close(struct array_store *store);

// Chooses a new place for the scratch files, if the table has any, which no checkpoint keeps yet.
// Fails with STATUS_INVALID if the scratch folder has too little room.
enum status array_store_choose_place(struct array_store *store, struct error *error);
// Releases the large arrays that do not exist in a pass, and allocates those that do. `pass` may be
// the number of passes, or -1 to release all large arrays.
enum status array_store_enter(struct array_store *store, int pass, struct error *error);
// Removes the files of the arrays that were released.
void array_store_remove_released(struct array_store *store);

// Returns the address of a flat element, or NULL unless the node's array is in host memory.
char *array_store_at(const struct array_store *store, const struct node *node, int64_t element);
// Returns where a stored array is, for gather_read.
struct storage array_store_find(const struct array_store *store, const struct node *node);
// Copies a span of flat elements into a stored array.
enum status array_store_write(const struct array_store *store, const struct node *node,
                              struct span span, const void *elements, struct error *error);

// A reader takes one piece of a stored array.
typedef enum status array_reader(void *context, struct span span, const char *elements,
                                 struct error *error);
// Hands a span of a stored array to `reader`, in order, in pieces of a few MiB.
enum status array_store_read(const struct array_store *store, const struct node *node,
                             struct span span, array_reader *reader, void *context,
                             struct error *error);
// Returns the elements in each of those pieces but the last.
int64_t array_store_piece_elements(const struct node *node);

#endif
