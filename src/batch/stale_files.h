// Stale files are those that a command's earlier runs were to write and have not, because they
// failed or because the command only checks. This list of them keeps a later job from taking an old
// file for a new one. It owns copies of the paths.
#ifndef GPUBATCH_BATCH_STALE_FILES_H
#define GPUBATCH_BATCH_STALE_FILES_H

#include "job/sweep/point_paths.h"

// Starts zeroed, and then must not move. The owner frees the arena.
struct stale_files {
    struct arena arena;
    struct output_paths files;
    struct stale_note *notes; // what is known of each of `files`, at the same position
    struct hash_table inodes; // from "device:inode" of a file that existed to its position
    bool incomplete;          // memory ran out, so any input may be stale
};

// A job's input that is a stale file. Its strings are borrowed.
struct stale_input {
    const char *path;   // NULL if no input is stale
    const char *writer; // the job file, and the sweep's point, that was to write it
    bool missing;       // the file does not exist; otherwise it is old
};

// Adds the outputs of a run that did not publish them. If the sweep as a whole has an error, its
// one run stands for all its points, and their outputs are added too.
void stale_files_add(struct stale_files *stale, const struct sweep *sweep,
                     const struct point_paths *paths);
// Removes the outputs of a run that did publish them.
void stale_files_remove(struct stale_files *stale, const struct point_paths *paths);

// Finds a stale file among a run's inputs. It looks at their paths, and at the inodes of the files
// that `job` has opened, since a link may lead to a stale file.
enum status stale_files_find(const struct stale_files *stale, const struct point_paths *paths,
                             const struct job *job, struct stale_input *found, struct error *error);
// Finds a stale file that one dataset names and that does not exist.
enum status stale_files_find_missing(const struct stale_files *stale,
                                     const struct point_paths *paths, const char *dataset,
                                     struct stale_input *found, struct error *error);

#endif
