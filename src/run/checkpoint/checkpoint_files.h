// What a run keeps in LOGS/.resume, under its key (run/checkpoint/fingerprints.h):
//
//   KEY.progress  its latest checkpoint
//   KEY.arrays    the whole arrays that the checkpoint refers to
//   KEY.ending    its outcome, from just before its renames until it is on record. It supersedes
//                 the other two
//   KEY.lock      held by whoever reads or writes those
//
// The first and third are serialized files that start with a manifest. A command of several runs
// has a files too, with only KEY.batch (batch/recovery/journal.h) and the lock.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINT_FILES_H

#include "base/label.h"
#include "store/lock.h"
#include "store/output_manifest.h"

struct checkpoint_files {
    struct label key;
    const char *folder, *progress, *arrays, *commit_record, *journal, *temporary,
        *lock_path; // in an arena
    struct lock lock;
};

// Only names the files.
enum status checkpoint_files_locate(struct checkpoint_files *files, const char *logs,
                                    struct label key, struct arena *arena, struct error *error);
bool checkpoint_files_exist(const struct checkpoint_files *files);
// Does nothing if it is held already.
enum status checkpoint_files_lock(struct checkpoint_files *files, const char *holder,
                                  struct error *error);
void checkpoint_files_unlock(struct checkpoint_files *files);

// The caller of the rest holds the files.
// Both start a serializer with its manifest. Call serializer_close whether or not they fail.
enum status checkpoint_files_read(const struct checkpoint_files *files, const char *path,
                                  struct serializer *serializer, struct output_manifest *manifest,
                                  struct arena *arena);
enum status checkpoint_files_write(const struct checkpoint_files *files,
                                   struct serializer *serializer, struct output_manifest *manifest);
// Removes the checkpoint, but neither the commit_record nor the files beside the outputs.
void checkpoint_files_drop_progress(const struct checkpoint_files *files);
// Removes the checkpoint with those files. The caller holds no lock of an output.
void checkpoint_files_discard(const struct checkpoint_files *files);
// If there is an commit_record: finishes its renames, counts them, and removes all but the
// commit_record itself. The caller holds no lock of an output.
enum status checkpoint_files_recover(const struct checkpoint_files *files, int *renamed,
                                     struct error *error);
struct label checkpoint_files_describe_recovery(int renamed);

#endif
