// A job file, read and checked: its graph, and what to do with the results.
#ifndef GPUBATCH_JOB_JOB_H
#define GPUBATCH_JOB_JOB_H

#include "base/arena.h"
#include "base/error.h"
#include "format/format.h"
#include "job/graph.h"

#define MAX_STEPS 10000 // operations; datasets and expectations have the same limit
#define MAX_PRINTED_ELEMENTS 10000

enum validation_mode {
    VALIDATE_AUTO,
    VALIDATE_OFF,
    VALIDATE_SHARE, // `full` is the share 1
};

struct validation {
    enum validation_mode mode;
    double share; // of each GPU's chunks: above 0, at most 1
};

// Reads "auto", "full", "off" or "5%". The error has no place.
enum status validation_parse(const char *text, struct validation *validation, struct error *error);

struct job_param {
    const char *name;
    const char *text;    // a string's value, or NULL for the others
    enum dtype dtype;    // bool, int64, uint64 or float64
    union element value; // of that type
};

// A dataset or an operation.
struct job_step {
    const char *name;
    const struct node *node;
    bool is_selection;  // then the node is all that it chooses from,
    struct shape shape; // and this has the most rows that it can keep
};

struct job_input {
    const char *name;
    struct source *source;
    const char *const *globs; // as in format/glob.h
    size_t glob_count;
};

// A file to write, which holds one output or several.
struct job_file {
    const char *path, *resolved; // the second is absolute and has no links
    struct place place;          // of the path, where it is first named
    const struct writer *writer;
    struct written_array *arrays; // without offsets
    size_t array_count;
};

// Each of an output's `columns` is one of these, named "output.column".
struct job_output {
    const char *name;
    struct place place;
    const struct node *node;
    bool is_selection;  // then the node is packed blocks (kernels/selection/pack.h),
    struct shape shape; // and this has the most rows that they can keep
    const char *path;   // usable from the working folder, or NULL
    size_t file, array; // if it has a path: which of the job's files, and which array there
    bool print;
};

struct job_expectation {
    const char *text;
    struct place place;
    // A scalar. For an array, int64: the flat index of the first false element, or the number of
    // elements if there is none. Otherwise bool.
    const struct node *node;
    struct shape shape;
    bool is_selection; // then index and shape are those of all that it chooses from
};

// Everything here lives in the arena, until job_close.
struct job {
    struct arena arena;
    const char *path, *name;
    const char *text; // the file's content, as UTF-8; NULL if it could not be read
    struct validation validation;
    struct graph graph;
    struct user_kernels *kernels; // see job/user_kernels.h; NULL if it has none
    struct job_param *params;
    struct job_step *steps;
    struct job_input *inputs;
    struct job_output *outputs;
    struct job_file *files;
    size_t file_count;
    struct job_expectation *expectations;
    const char **warnings; // each "file:line:column: warning: cause"
    size_t param_count, step_count, input_count, output_count, expectation_count, warning_count;
};

// Reads the job at `path` with `overrides` ("name=value", from --set) and opens its inputs. After
// a failure `path`, `name`, `text` and the params are set as far as they were read, for the run
// record. Call job_close either way.
enum status job_open(struct job *job, const char *path, const char *const overrides[],
                     size_t override_count, struct error *error);
// The same for a job that is no file. `name` stands for its path.
enum status job_parse(struct job *job, const char *name, const char *text, struct error *error);
void job_close(struct job *job);

#endif
