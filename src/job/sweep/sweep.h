// A sweep is a job file that has been parsed once, and the runs that it stands for, which are its
// points. Each point has one value of every axis. A file without `sweep` has one point. So has a
// file that cannot be read, and opening that point reports why.
#ifndef GPUBATCH_JOB_SWEEP_SWEEP_H
#define GPUBATCH_JOB_SWEEP_SWEEP_H

#include "job/job.h"
#include "job/schema/output_paths.h"
#include "job/yaml/document.h"

#define MAX_SWEEP_POINTS 10000

// An axis is a param that the sweep varies.
struct sweep_axis {
    const char *name;
    const struct item **values; // there is at least one, and no two are alike
    size_t count;
    const char *glob; // the pattern that found the values, or NULL; see format/glob.h
};

// Set the overrides, which are borrowed, and zero the rest. The jobs of the points borrow from the
// arena, so the owner frees it after closing them.
struct sweep {
    const char *const *overrides; // each is "name=value", from --set
    size_t override_count;
    struct arena arena;
    const char *path, *folder;
    const char *name; // the job's name, without params inserted
    struct document document;
    struct sweep_axis *axes;
    size_t axis_count, point_count;
    bool *reads_others; // for each point, whether it reads another's output; NULL without axes
    struct error error; // an error of the file as a whole, and not of one point
};

// Parses the file at `path`, or `text` in its place if that is not NULL.
enum status sweep_read(struct sweep *sweep, const char *path, const char *text);
// Reads the axes, and counts the points. A glob also finds the `expected` files, which need not
// exist yet. `expected` may be NULL.
enum status sweep_find_points(struct sweep *sweep, const struct output_paths *expected);
// Fails if two points write one file, or if one writes a file that an axis's glob would find.
// Otherwise it fills `reads_others`.
enum status sweep_compare_points(struct sweep *sweep);
// Returns the number of points, or 1 if the file as a whole has an error.
size_t sweep_run_count(const struct sweep *sweep);

// Opens the job of one point, as job_open does. Call job_close either way.
enum status sweep_open_point(const struct sweep *sweep, size_t point, struct job *job,
                             struct error *error);
// Returns the values of a job's axes, such as "cut=2.5, seed=7", or "" if it has no sweep.
struct label sweep_point_label(const struct job *job);

#endif
