// A fault of one GPU spoils CUDA for the whole process, and a hung kernel cannot be cancelled. So
// a command runs in a child of a process that never touches CUDA. When the child asks, that parent
// starts another, which resumes from the journal and the checkpoints.
#ifndef GPUBATCH_CLI_SUPERVISOR_H
#define GPUBATCH_CLI_SUPERVISOR_H

#include <stddef.h>

#include "base/error.h"

// Returns in each child in turn, and never in the parent, which ends as its last child does.
// `*shared` is `size` zeroed bytes that all children share. Call it before any thread starts.
enum status supervisor_start(size_t size, void **shared, struct error *error);

// For a child that is about to end. If it takes long over that, it is killed.
void supervisor_request_restart(void);

#endif
