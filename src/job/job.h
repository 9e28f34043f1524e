// A job is a job file that has been read and checked: its graph, and what to do with the results.
// The job owns all that it points to, its open inputs included, until job_close.
//
// The folders beside this file do the work. yaml/ parses the file, schema/ reads its sections,
// language/ parses and evaluates expressions, ops/ turns each operation into nodes of the graph,
// and sweep/ finds the runs that one file stands for.
#ifndef GPUBATCH_JOB_JOB_H
#define GPUBATCH_JOB_JOB_H

#include "base/arena.h"
#include "base/error.h"
#include "format/format.h"
#include "graph/graph.h"

#define MAX_STEPS 10000 // the limit for operations, for datasets and for expectations
#define MAX_PRINTED_ELEMENTS 10000

enum validation_mode {
    VALIDATE_AUTO,
    VALIDATE_OFF,
    VALIDATE_SHARE, // `validate: full` is the share 1
};

struct validation {
    enum validation_mode mode;
    double share; // the checked share of each GPU's chunks: above 0, at most 1
};

// Reads "auto", "full", "off" or a share such as "5%". The caller adds a place to the error.
enum status validation_parse(const char *text, struct validation *validation, struct error *error);

struct job_param {
    const char *name;
    const char *text;     // the value of a string; NULL for a number or a boolean
    enum dtype dtype;     // bool, int64, uint64 or float64
    union element value;  // the value of a number or a boolean
    const char *spelling; // what `$name` inserts: "2.50" for a number that was written so
};

// A step is a dataset or an operation. For a selection, `node` is the whole array that it chooses
// from, and `shape` has the most rows that it can keep.
struct job_step {
    const char *name;
    const struct node *node;
    bool is_selection;
    struct shape shape;
};

// An input is a dataset that is read from files.
struct job_input {
    const char *name;
    struct source *source;
    const char *const *globs; // the patterns that found its files; see format/glob.h
    size_t glob_count;
};

// This is a file that the job writes. It holds one output or several.
struct job_file {
    const char *path, *resolved; // `resolved` is absolute and has no links
    struct place place;          // where the job first names the path
    const struct writer *writer;
    struct written_array *arrays; // their offsets are not set yet
    size_t array_count;
};

// An output is an array to write or to print. An output with `columns` becomes one of these for
// each column, named "output.column". For a selection, `node` gives packed blocks
// (kernels/selection/pack.h), and `shape` has the most rows that they can keep.
struct job_output {
    const char *name;
    struct place place;
    const struct node *node;
    bool is_selection;
    struct shape shape;
    const char *path;   // usable from the working folder; NULL if it is only printed
    size_t file, array; // with a path: its index in the job's files, and in that file
    bool print;
};

struct job_expectation {
    const char *text;
    struct place place;
    // The node is a scalar. If the expression is a scalar or an empty array, the node is its truth,
    // a bool. Otherwise it is an int64: the flat index of the first false element, or the number of
    // elements if none is false.
    const struct node *node;
    struct shape shape;
    bool is_selection; // if so, index and shape refer to the array that it chooses from
};

// Everything here lives in the two arenas, until job_close.
struct job {
    struct arena arena;
    struct arena parsed; // holds the file's text and tree, unless a sweep lends them
    const char *path, *name;
    const char *text; // the file's content, as UTF-8; NULL if it could not be read
    struct validation validation;
    struct graph graph;
    struct user_kernels *kernels; // NULL if the job has none; see job/language/user_kernels.h
    struct job_param *params;     // their values tell the points of a sweep apart
    const char **swept;           // the names of the params that the sweep varies
    size_t swept_count;
    struct job_step *steps;
    struct job_input *inputs;
    const char *unopened; // the dataset whose files could not be opened, or NULL
    struct job_output *outputs;
    struct job_file *files;
    size_t file_count;
    struct job_expectation *expectations;
    const char **warnings; // each is "file:line:column: warning: cause"
    size_t param_count, step_count, input_count, output_count, expectation_count, warning_count;
};

// Reads the job at `path` with `overrides` ("name=value", from --set), and opens its inputs. After
// a failure `path`, `name`, `text` and the params are set as far as they were read, for the run
// record. Call job_close either way. If the file has a sweep, this opens its first point; see
// job/sweep/sweep.h for the others.
enum status job_open(struct job *job, const char *path, const char *const overrides[],
                     size_t override_count, struct error *error);
// Opens a job from its `text`, as job_open does from a file. `name` stands for its path.
enum status job_parse(struct job *job, const char *name, const char *text, struct error *error);
// Opens a recorded run's job again: `text` stands for the content of `path`, and `params`, which
// are copied, give the values of its params and axes. If a number's `spelling` is NULL, it is spelt
// as an equal number in the text is, or else in the fewest digits.
enum status job_open_text(struct job *job, const char *path, const char *text,
                          const struct job_param params[], size_t param_count, struct error *error);
void job_close(struct job *job);

#endif
