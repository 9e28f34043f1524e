// A publisher has the right to replace a run's output files. It holds their locks from the run's
// start to its end, so that no other run writes them, and owns the manifest that lists them.
#ifndef GPUBATCH_STORE_PUBLISHER_H
#define GPUBATCH_STORE_PUBLISHER_H

#include "job/job.h"
#include "store/lock.h"
#include "store/output_manifest.h"

// A publisher starts zeroed. All that it points to lives in its arena, which it borrows.
struct publisher {
    struct arena *arena;
    const struct job_file *files; // borrowed from the job
    const char *holder;           // names this run in locks
    struct output_manifest manifest;
    struct lock *locks; // one for each entry of the manifest
};

// Lists the first `file_count` files of the job, and takes no lock yet. `id` is the run's, or NULL.
enum status publisher_start(struct publisher *publisher, const struct job *job, size_t file_count,
                            const char *id, struct arena *arena, struct error *error);

// Creates the outputs' folders and takes all locks. Fails if another run holds one, or if two
// outputs turn out to be one file.
enum status publisher_lock(struct publisher *publisher, struct error *error);
// Does the same, and then removes the hidden files that killed runs left, except those with
// `token`. That becomes the token of this run's hidden files.
enum status publisher_claim(struct publisher *publisher, uint64_t token, struct error *error);
// Removes this run's hidden files.
void publisher_remove_hidden(const struct publisher *publisher);

// Releases the locks. A lock's file stays wherever hidden files may lie, as a sign to the next run;
// `keeps_hidden` says that this run leaves some.
void publisher_unlock(struct publisher *publisher, bool keeps_hidden);
// Releases the locks and changes nothing else, for a process that may never finish ending.
void publisher_abandon(const struct publisher *publisher);

#endif
