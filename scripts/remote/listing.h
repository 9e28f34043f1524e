// Names a job's files without opening its inputs, some of which may exist only on a server.
#ifndef GPUBATCH_REMOTE_LISTING_H
#define GPUBATCH_REMOTE_LISTING_H

#include "base/hash_table.h"
#include "cli/options.h"

// Set `options`, `working_folder` and `error`, and zero the rest.
struct listing {
    const struct options *options;
    const char *working_folder; // absolute, without links
    struct error *error;        // of the listing; the job's own errors are left to its run
    struct arena arena;
    struct hash_table printed;
};

// Prints "KIND VALUE" and a NUL, unless it did before. `value` is NULL if memory ran out.
void print_entry(struct listing *listing, const char *kind, const char *value);

// Prints the job, or a folder's jobs, and the files that they name by relative paths:
//   input, missing, output   an absolute path without "." or ".."; `missing` is an absent input
//   glob                     a pattern that finds inputs, from the working folder
// A job's inputs come before its outputs, and after those of the jobs that run earlier.
void list_jobs(struct listing *listing, const char *path);

#endif
