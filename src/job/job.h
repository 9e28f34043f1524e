// A job file, read and checked: its graph, and what to do with the results.
#ifndef GPUBATCH_JOB_JOB_H
#define GPUBATCH_JOB_JOB_H

#include "base/arena.h"
#include "base/error.h"
#include "format/format.h"
#include "graph/graph.h"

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
    const char *text;     // a string's value, or NULL for the others
    enum dtype dtype;     // bool, int64, uint64 or float64
    union element value;  // of that type
    const char *spelling; // what `$name` inserts: "2.50" for a number that was written so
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

// Everything here lives in the arenas, until job_close.
struct job {
    struct arena arena;
    struct arena parsed; // the file's text and tree, unless they are borrowed from a sweep
    const char *path, *name;
    const char *text; // the file's content, as UTF-8; NULL if it could not be read
    struct validation validation;
    struct graph graph;
    struct user_kernels *kernels; // see job/language/user_kernels.h; NULL if it has none
    struct job_param *params;     // they tell the points of a sweep apart
    const char **swept;           // the names of the params that are its axes
    size_t swept_count;
    struct job_step *steps;
    struct job_input *inputs;
    const char *unopened; // the dataset whose files could not be opened, or NULL
    struct job_output *outputs;
    struct job_file *files;
    size_t file_count;
    struct job_expectation *expectations;
    const char **warnings; // each "file:line:column: warning: cause"
    size_t param_count, step_count, input_count, output_count, expectation_count, warning_count;
};

// Reads the job at `path` with `overrides` ("name=value", from --set) and opens its inputs. After
// a failure `path`, `name`, `text` and the params are set as far as they were read, for the run
// record. Call job_close either way. Of a sweep this opens the first point: see job/sweep/sweep.h.
enum status job_open(struct job *job, const char *path, const char *const overrides[],
                     size_t override_count, struct error *error);
// The same for a job that is no file. `name` stands for its path.
enum status job_parse(struct job *job, const char *name, const char *text, struct error *error);
// Opens a run again from its record: `text` stands for the content of `path`, and `params`, which
// are copied, for its params and axes. A number's `spelling` may be NULL; then it is that of an
// equal number in the text, or the shortest.
enum status job_open_text(struct job *job, const char *path, const char *text,
                          const struct job_param params[], size_t param_count, struct error *error);
void job_close(struct job *job);

#endif
