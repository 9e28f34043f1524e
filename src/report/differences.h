// This module compares the records of two runs of a job, and lists how the second differs from the
// first. The caller frees the list's arena, and must keep both records while it uses the list.
#ifndef GPUBATCH_REPORT_DIFFERENCES_H
#define GPUBATCH_REPORT_DIFFERENCES_H

#include "report/stored_run.h"

struct difference {
    const char *kind; // "output", "expect", "input", "kernel" or "version"
    const char *name; // the output's, dataset's or kernel's name; otherwise NULL
    const char *path; // the input file or the kernel's source file; otherwise NULL
    const char *cause;
};

// A list of differences starts zeroed.
struct differences {
    struct arena arena;
    struct difference *list;
    size_t count;
    size_t in_results; // so many at the start are in the results; the rest may explain those
    bool failed;       // memory ran out
};

enum status differences_find(struct differences *found, const struct stored_run *then,
                             const struct stored_run *now, struct error *error);

#endif
