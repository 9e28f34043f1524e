// A job file, parsed once, and the runs that it stands for: its points. A job without `sweep` has
// one point, and so has one that cannot be read, whose run tells why.
#ifndef GPUBATCH_JOB_SWEEP_SWEEP_H
#define GPUBATCH_JOB_SWEEP_SWEEP_H

#include "job/job.h"
#include "job/schema/output_paths.h"
#include "job/yaml/document.h"

#define MAX_SWEEP_POINTS 10000

struct sweep_axis {
    const char *name;
    const struct item **values; // at least one, and no two alike
    size_t count;
    const char *glob; // that found the values, as in format/glob.h; or NULL
};

// Set the overrides, which are borrowed, and zero the rest. Free the arena, after its jobs.
struct sweep {
    const char *const *overrides; // "name=value", from --set
    size_t override_count;
    struct arena arena;
    const char *path, *folder;
    const char *name; // without params inserted
    struct document document;
    struct sweep_axis *axes;
    size_t axis_count, point_count;
    bool *reads_others; // by point: it reads what another writes. NULL without axes.
    struct error error; // that the file as a whole has
};

// Reads the file unless there is a `text`.
enum status sweep_read(struct sweep *sweep, const char *path, const char *text);
// Reads the axes. A glob also finds the `expected` files, which need not exist; it may be NULL.
enum status sweep_find_points(struct sweep *sweep, const struct output_paths *expected);
// Refuses points that write one file, or a file that an axis would find, and fills `reads_others`.
enum status sweep_compare_points(struct sweep *sweep);
// One if the file as a whole has an error, however many points it has.
size_t sweep_run_count(const struct sweep *sweep);

// As job_open.
enum status sweep_open_point(const struct sweep *sweep, size_t point, struct job *job,
                             struct error *error);
// "cut=2.5, seed=7", or "" outside a sweep.
struct label sweep_point_label(const struct job *job);

#endif
