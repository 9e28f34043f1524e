// A scratch array is a stored array in a file of the scratch folder. The file has no name, and so
// vanishes with the process, until a checkpoint relies on it.
#ifndef GPUBATCH_STORE_ARRAYS_SCRATCH_ARRAY_H
#define GPUBATCH_STORE_ARRAYS_SCRATCH_ARRAY_H

#include "store/arrays/gather.h"
#include "store/digest.h"
#include "store/hidden_file.h"

// This says where a run's scratch files are. They are hidden files (store/hidden_file.h) of
// `target`.
struct scratch_place {
    const char *target; // a path in the scratch folder, at which nothing lies
    bool is_kept;       // checkpoints will rely on the files
    bool resumes;       // the files exist already
};

// A scratch array must not move.
struct scratch_array {
    struct storage storage;
    struct hidden_file file;
    bool is_kept;
    struct digest digest; // covers what has been written, if the file is kept
};

// Creates the scratch folder, and returns in `arena` an absolute target that no other run has.
enum status scratch_choose_target(const char **target, struct arena *arena, struct error *error);
// Fails with STATUS_INVALID if the scratch folder has too little room for the table's arrays.
enum status scratch_check_room(const struct array_table *table, struct error *error);
// Removes all files of a target.
void scratch_remove_all(const char *target);

// Creates or reopens the file. Call scratch_array_close whether or not this fails.
enum status scratch_array_open(struct scratch_array *array, const struct planned_array *planned,
                               struct scratch_place place, struct arena *arena,
                               struct error *error);
// Closes the file. If it has a name, it stays on disk.
void scratch_array_close(struct scratch_array *array);

// Writes flat elements, each exactly once. Threads may share the array.
enum status scratch_array_write(struct scratch_array *array, struct span span, const char *elements,
                                struct error *error);
// A checkpoint uses these two. The first syncs and names the file. The second writes which elements
// it has, or reads that and proves them intact.
enum status scratch_array_keep(struct scratch_array *array, struct error *error);
void scratch_array_serialize(struct scratch_array *array, struct serializer *serializer,
                             int threads);

#endif
