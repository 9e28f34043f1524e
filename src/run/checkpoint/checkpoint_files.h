// These are the files that a run keeps in LOGS/.resume, named by its key (fingerprints.h):
//
//   KEY.progress  its latest checkpoint
//   KEY.arrays    the stored arrays that the checkpoint refers to
//   KEY.scratch   a symbolic link to the target of its scratch files, made before any of those
//   KEY.ending    its commit record (commit.h), which supersedes the three above
//   KEY.lock      held by whoever reads or writes those
//
// A command of several runs has a key too, with only its journal KEY.batch and the lock.
//
// A checkpoint and a commit record begin alike: a signature, the format's number, the key and the
// manifest of the outputs. Every format keeps that beginning, so that any version can finish the
// renames of a killed run and remove its hidden files. What follows is read only in its own format.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H

#include "store/lock.h"
#include "store/output_manifest.h"

// Raise this with every change to what snapshot.c writes.
#define CHECKPOINT_FORMAT 2

// The paths live in an arena.
struct checkpoint_files {
    struct label key;
    const char *folder, *progress, *arrays, *scratch, *commit_record, *journal, *temporary,
        *lock_path;
    struct lock lock;
};

// Names the files, and touches none.
enum status checkpoint_files_locate(struct checkpoint_files *files, const char *logs,
                                    struct label key, struct arena *arena, struct error *error);
// Returns whether another run with this key is going on or has left something.
bool checkpoint_files_exist(const struct checkpoint_files *files);
// Takes the lock, unless it is held already. `holder` names this run.
enum status checkpoint_files_lock(struct checkpoint_files *files, const char *holder,
                                  struct error *error);
void checkpoint_files_unlock(struct checkpoint_files *files);

// The caller of the next seven holds the lock.

// These two read and write a file's beginning, and leave the serializer at what follows. Reading
// fails if that is in another format. Call serializer_close whether or not they fail.
enum status checkpoint_files_read(const struct checkpoint_files *files, const char *path,
                                  struct serializer *serializer, struct output_manifest *manifest,
                                  struct arena *arena);
enum status checkpoint_files_write(const struct checkpoint_files *files,
                                   struct serializer *serializer, struct output_manifest *manifest);
// These two note the target of the run's scratch files (store/arrays/scratch_array.h), and find it
// again, in `arena`.
enum status checkpoint_files_note_scratch(const struct checkpoint_files *files, const char *target,
                                          struct error *error);
enum status checkpoint_files_find_scratch(const struct checkpoint_files *files, const char **target,
                                          struct arena *arena, struct error *error);
// Removes the checkpoint and its scratch files, but neither the commit record nor the hidden files
// beside the outputs.
void checkpoint_files_drop_progress(const struct checkpoint_files *files);
// Removes the checkpoint with its hidden files. The caller must hold no lock of an output.
void checkpoint_files_discard(const struct checkpoint_files *files);
// If there is a commit record, this finishes its renames, adds their number to `renamed`, and
// removes all but the record itself. The caller must hold no lock of an output.
enum status checkpoint_files_recover(const struct checkpoint_files *files, int *renamed,
                                     struct error *error);

// Returns the notice that tells a user of such renames.
struct label checkpoint_files_describe_recovery(int renamed);
// A command starts with this. It finishes the renames of all runs that were killed among theirs,
// and removes checkpoints and journals that are a month old.
void checkpoint_files_recover_all(const char *logs, void (*notify)(const char *notice));

#endif
