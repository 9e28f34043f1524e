// The old outputs that a command's failed runs have left. A later job must not take one for new.
#ifndef GPUBATCH_CLI_STALE_H
#define GPUBATCH_CLI_STALE_H

#include "job/job.h"

// Starts zeroed. Free the arena.
struct stale_files {
    struct arena arena;
    struct stale_file *files;
    size_t count;
    bool incomplete; // memory ran out, so any input may be stale
};

// Notes the outputs of a job that did not publish them.
void stale_files_add(struct stale_files *stale, const struct job *job);
// STATUS_FAILED if the job reads one.
enum status stale_files_check(const struct stale_files *stale, const struct job *job,
                              struct error *error);

#endif
