// This header is the interface for writing output files. A writer is a file that exports a `struct
// writer`, declared below and listed in writer.c. It only arranges bytes: its caller creates, syncs
// and renames the file. The same arrays must give the same bytes, so no time, host name or address
// may reach a file.
#ifndef GPUBATCH_FORMAT_WRITER_H
#define GPUBATCH_FORMAT_WRITER_H

#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"

// The elements of a written array are in C order and in this machine's byte order. A bool is one
// byte, 0 or 1.
struct written_array {
    const char *key; // its name in the file: UTF-8, not empty, unique, no control characters
    enum dtype dtype;
    struct shape shape;
    int64_t offset; // where its first element lies in the file, in bytes
    bool is_selection;
};

struct written_file {
    const char *path;             // only for messages: the file does not have this name yet
    int descriptor;               // an empty file, open for reading and writing
    const char *reachable_path;   // opens that same file, for a library; often /proc/self/fd/N
    struct written_array *arrays; // in the job's order
    size_t array_count;           // at least 1
};

// This describes a key of an output that only some formats take.
struct writer_key {
    const char *name;
    const char *purpose; // completes "'name' ... a .csv file", for messages
    const char *plural;  // completes "npy has no ...", for messages
};

// This key names an array in its file. Several outputs may share a file whose writer takes it.
extern const struct writer_key writer_array_key;
// This key lets one output list several 1-D arrays as the columns of a table.
extern const struct writer_key writer_columns_key;

// Calls of `check` and `lay_out` never overlap, so they need no lock.
struct writer {
    const char *name;
    const char *extensions[4];        // each with its dot; NULL after the last
    const struct writer_key *keys[3]; // the output keys that it takes; NULL after the last

    // Checks whether arrays[index] may join the arrays before it, and otherwise fails with
    // STATUS_INVALID and no place. It is called for each array in turn as the job is loaded. A
    // selection then has the most rows that it can keep, and may end with fewer, or none. It is
    // NULL if the format holds anything.
    enum status (*check)(const struct written_array arrays[], size_t index, struct error *error);

    // The functions below see the final shapes. A writer has either `lay_out`, if the format stores
    // elements as they are, or the two after it, if it converts them.
    //
    // Writes everything but the elements, and sets each array's offset (to any value, for an empty
    // array). The caller extends the file to the last array's end, if it is shorter, and writes the
    // elements.
    enum status (*lay_out)(struct written_file *file, struct error *error);

    // Counts the blocks of a converted file, each of which has a bounded size. Fails with
    // STATUS_INVALID, and no place, if the final shapes do not go together.
    enum status (*count_blocks)(const struct written_file *file, int64_t *count,
                                struct error *error);
    // Appends a block to `bytes`. The arrays lie at their offsets in the temporary file `elements`.
    // It runs on several threads at once.
    enum status (*convert_block)(const struct written_file *file, int elements, int64_t block,
                                 struct text *bytes, struct error *error);
};

extern const struct writer npy_writer;
extern const struct writer raw_writer;
extern const struct writer safetensors_writer;
extern const struct writer csv_writer;
extern const struct writer hdf5_writer;

int64_t writer_array_bytes(const struct written_array *array);

bool writer_takes_key(const struct writer *writer, const struct writer_key *key);
// Fails with STATUS_INVALID, naming the formats that take the key, if this writer does not.
enum status writer_check_key(const struct writer *writer, const struct writer_key *key,
                             struct error *error);

// Finds the writer for `path` by its extension. Fails with STATUS_INVALID if there is none.
enum status writer_for_path(const char *path, const struct writer **writer, struct error *error);

#endif
