// What a run keeps in LOGS/.resume, under its key (run/checkpoint/fingerprints.h):
//
//   KEY.progress  its latest checkpoint
//   KEY.arrays    the whole arrays that the checkpoint refers to
//   KEY.ending    its outcome, from just before its renames until it is on record. It supersedes
//                 the other two
//   KEY.lock      held by whoever reads or writes those
//
// The first and third are tapes that start with a roster. A command of several runs has a shelf
// too, with only KEY.batch (cli/journal.h) and the lock.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H

#include "base/label.h"
#include "store/lock.h"
#include "store/output_manifest.h"

struct shelf {
    struct label key;
    const char *folder, *progress, *arrays, *ending, *journal, *temporary,
        *lock_path; // in an arena
    struct lock lock;
};

// Only names the files.
enum status shelf_locate(struct shelf *shelf, const char *logs, struct label key,
                         struct arena *arena, struct error *error);
bool shelf_is_used(const struct shelf *shelf);
// Does nothing if it is held already.
enum status shelf_take(struct shelf *shelf, const char *holder, struct error *error);
void shelf_release(struct shelf *shelf);

// The caller of the rest holds the shelf.
// Both start a tape with its roster. Call tape_close whether or not they fail.
enum status shelf_read(const struct shelf *shelf, const char *path, struct tape *tape,
                       struct roster *roster, struct arena *arena);
enum status shelf_write(const struct shelf *shelf, struct tape *tape, struct roster *roster);
// Removes the checkpoint, but neither the ending nor the files beside the outputs.
void shelf_drop_progress(const struct shelf *shelf);
// Removes the checkpoint with those files. The caller holds no lock of an output.
void shelf_discard(const struct shelf *shelf);
// If there is an ending: finishes its renames, counts them, and removes all but the ending itself.
// The caller holds no lock of an output.
enum status shelf_recover(const struct shelf *shelf, int *renamed, struct error *error);
struct label describe_recovery(int renamed);

#endif
