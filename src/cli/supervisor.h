// The supervisor is a parent process that never touches CUDA, and runs the command in a child. When
// the child asks, it starts another, which resumes from the journal and the checkpoints. It exists
// because a fault of one GPU spoils CUDA for the whole process, and a hung kernel cannot be
// cancelled. It also outlives a child that hangs in CUDA as it exits. It owns the memory that the
// children share.
#ifndef GPUBATCH_CLI_SUPERVISOR_H
#define GPUBATCH_CLI_SUPERVISOR_H

#include "batch/request.h"

// Makes this process the supervisor. The call returns in each child in turn, and never in the
// parent, which ends as its last child does. `*shared` becomes the memory, zeroed at first, that
// all children share. Call this before any thread starts.
enum status supervisor_start(struct supervision supervision, void **shared, struct error *error);

// Asks for a new child once the calling one has ended. If that takes long, the caller is killed.
void supervisor_request_restart(void);
// Says that the calling child is about to exit with this status. If that takes long, the supervisor
// kills it and exits with the status itself. Without a supervisor this does nothing.
void supervisor_announce_exit(enum status status);

#endif
