// Output files. A format's writer is one file that exports a `struct writer`, and one row in
// writer.c. It only arranges bytes: creating, syncing and renaming the file are
// run/staged_file.h's. The same arrays must give the same bytes, so no time, host or address may
// reach a file.
#ifndef GPUBATCH_FORMAT_WRITER_H
#define GPUBATCH_FORMAT_WRITER_H

#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"

// Its elements are in C order and in this machine's byte order; a bool is one byte, 0 or 1.
struct written_array {
    const char *key; // its name in the file: UTF-8, not empty, and unlike the other arrays' keys
    enum dtype dtype;
    struct shape shape;
    int64_t offset; // of its first element, in bytes
};

struct written_file {
    const char *path;             // for messages only: the file has another name yet, or none
    int descriptor;               // of an empty file, open to read and write
    const char *reachable_path;   // opens that same file, for a library; often /proc/self/fd/N
    struct written_array *arrays; // in the job's order
    size_t array_count;           // at least 1
};

// The elements that `convert` reads: each array's are at its offset in this scratch file.
struct staged_elements {
    int descriptor;
    int threads;                // how many it may use
    bool (*is_cancelled)(void); // then it ends with STATUS_INTERRUPTED
};

// No two calls of `check` or `lay_out` overlap.
struct writer {
    const char *name;
    const char *extensions[4]; // with the dot; NULL after the last
    bool has_keys;             // several outputs may share a file, each under its `key`
    bool has_columns;          // one output may list several arrays as its `columns`

    // Called as the job is loaded, for each array in turn: may arrays[index] join those before it?
    // If not, STATUS_INVALID with no place. A selection has the most rows that it can keep, and
    // may end with fewer, or none. NULL if the format holds anything.
    enum status (*check)(const struct written_array arrays[], size_t index, struct error *error);

    // A writer has one of these two, which gets the final shapes.
    // Writes all but the elements, and sets each array's offset (any, for an empty one). The caller
    // extends the file to the last array's end, if it is shorter, and writes the elements.
    enum status (*lay_out)(struct written_file *file, struct error *error);
    // Writes the whole file. Arrays of one file have the same number of rows.
    enum status (*convert)(const struct written_file *file, const struct staged_elements *staged,
                           struct error *error);
};

extern const struct writer npy_writer;
extern const struct writer raw_writer;
extern const struct writer safetensors_writer;
extern const struct writer csv_writer;

// The writer of `path`, by its extension; STATUS_INVALID if there is none.
enum status writer_for_path(const char *path, const struct writer **writer, struct error *error);

#endif
