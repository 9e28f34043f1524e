// Output files. A format's writer is one file that exports a `struct writer`, and one row in
// writer.c. It only arranges bytes: creating, syncing and renaming the file are
// store/staged_file.h's. The same arrays must give the same bytes, so no time, host or address may
// reach a file.
#ifndef GPUBATCH_FORMAT_WRITER_H
#define GPUBATCH_FORMAT_WRITER_H

#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"

// Its elements are in C order and in this machine's byte order; a bool is one byte, 0 or 1.
struct written_array {
    const char *key; // its name in the file: UTF-8, not empty, unique, no control characters
    enum dtype dtype;
    struct shape shape;
    int64_t offset; // of its first element, in bytes
    bool is_selection;
};

struct written_file {
    const char *path;             // for messages only: the file has another name yet, or none
    int descriptor;               // of an empty file, open to read and write
    const char *reachable_path;   // opens that same file, for a library; often /proc/self/fd/N
    struct written_array *arrays; // in the job's order
    size_t array_count;           // at least 1
};

// A key of an output that only some formats take.
struct writer_key {
    const char *name;
    const char *purpose; // completes "'name' ... a .csv file", for messages
    const char *plural;  // completes "npy has no ...", for messages
};

// This key names an array in its file. Several outputs may share a file whose writer takes it.
extern const struct writer_key writer_array_key;
// This key lets one output list several 1-D arrays as the columns of a table.
extern const struct writer_key writer_columns_key;

// No two calls of `check` or `lay_out` overlap.
struct writer {
    const char *name;
    const char *extensions[4];        // with the dot; NULL after the last
    const struct writer_key *keys[3]; // the output keys that it takes; NULL after the last

    // Called as the job is loaded, for each array in turn: may arrays[index] join those before it?
    // If not, STATUS_INVALID with no place. A selection has the most rows that it can keep, and
    // may end with fewer, or none. NULL if the format holds anything.
    enum status (*check)(const struct written_array arrays[], size_t index, struct error *error);

    // The rest get the final shapes. A writer has either this function or the two after it.
    // Writes all but the elements, and sets each array's offset (any, for an empty one). The caller
    // extends the file to the last array's end, if it is shorter, and writes the elements.
    enum status (*lay_out)(struct written_file *file, struct error *error);

    // A converted file is a series of blocks, each of bounded size. STATUS_INVALID, with no place,
    // if the final shapes do not go together.
    enum status (*count_blocks)(const struct written_file *file, int64_t *count,
                                struct error *error);
    // Appends a block to `bytes`. The arrays wait at their offsets in the scratch file `elements`.
    // Runs on several threads at once.
    enum status (*convert_block)(const struct written_file *file, int elements, int64_t block,
                                 struct text *bytes, struct error *error);
};

extern const struct writer npy_writer;
extern const struct writer raw_writer;
extern const struct writer safetensors_writer;
extern const struct writer csv_writer;
extern const struct writer hdf5_writer;

int64_t written_bytes(const struct written_array *array);

bool writer_takes_key(const struct writer *writer, const struct writer_key *key);
// Fails with STATUS_INVALID, naming the formats that take the key, if this writer does not.
enum status writer_check_key(const struct writer *writer, const struct writer_key *key,
                             struct error *error);

// The writer of `path`, by its extension; STATUS_INVALID if there is none.
enum status writer_for_path(const char *path, const struct writer **writer, struct error *error);

#endif
