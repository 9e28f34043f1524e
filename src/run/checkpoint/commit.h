// The commit is a run's last step: its finished files replace the old outputs. Several renames are
// not atomic, so a commit record goes to disk first. With it, the next run finishes the renames of
// one that was killed among them, and reports that run's results instead of computing them again.
#ifndef GPUBATCH_RUN_CHECKPOINT_COMMIT_H
#define GPUBATCH_RUN_CHECKPOINT_COMMIT_H

#include "run/checkpoint/checkpointer.h"

// Syncs and publishes the outputs, after outputs_finish. If it leaves a commit record, the result
// names that file.
enum status commit_outputs(struct checkpointer *checkpointer, struct error *error);
// Removes a commit record, and its folder if that is then empty. Does nothing for NULL.
void commit_record_remove(const char *path);

#endif
