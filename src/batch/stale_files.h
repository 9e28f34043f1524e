// The files that a command's earlier runs were to write, and have not: because they failed, or
// because the command only checks. A later job must not take an old one for new.
#ifndef GPUBATCH_BATCH_STALE_FILES_H
#define GPUBATCH_BATCH_STALE_FILES_H

#include "job/sweep/point_paths.h"

// Starts zeroed, and then must not move. Free the arena.
struct stale_files {
    struct arena arena;
    struct output_paths files;
    struct stale_note *notes; // by position in `files`
    struct hash_table inodes; // from "device:inode" of an old file to its position
    bool incomplete;          // memory ran out, so any input may be stale
};

// An input that is one of them. Its texts are borrowed.
struct stale_input {
    const char *path; // NULL if there is none
    const char *writer;
    bool missing;
};

// Notes the outputs of a run that did not publish them. If the sweep as a whole has an error, its
// one run stands for all points.
void stale_files_add(struct stale_files *stale, const struct sweep *sweep,
                     const struct point_paths *paths);
// Notes those of a run that did.
void stale_files_remove(struct stale_files *stale, const struct point_paths *paths);

// Looks at a run's inputs: by their paths, and by the files that `job` has opened, which may be
// reached through links.
enum status stale_files_find(const struct stale_files *stale, const struct point_paths *paths,
                             const struct job *job, struct stale_input *found, struct error *error);
// Looks only for a missing file of one dataset.
enum status stale_files_find_missing(const struct stale_files *stale,
                                     const struct point_paths *paths, const char *dataset,
                                     struct stale_input *found, struct error *error);

#endif
