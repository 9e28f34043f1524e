// This is the engine of `gpubatch inspect`: it writes the line of a job's `datasets` that reads a
// given array of a file, with a name that no earlier line has.
#ifndef GPUBATCH_BATCH_DATASET_LINES_H
#define GPUBATCH_BATCH_DATASET_LINES_H

#include "base/hash_table.h"
#include "format/format.h"

// The names that the lines so far have taken. Starts zeroed; the owner frees the arena.
struct dataset_lines {
    struct arena arena;
    struct hash_table names; // from each name in use to the last number that was tried after it
    const char *encoding;    // if set, it is added to the lines of formats that take the key
};

// Appends the dataset for a readable array of the file at `path`, such as
// `image: {path: run.npz, key: image}`, without indentation or a line break.
void dataset_lines_append(struct dataset_lines *lines, struct text *line, const char *path,
                          const struct format *format, const struct listed_array *array);
// Appends `text` to a YAML comment, with escapes for the characters that could end the comment.
void dataset_lines_append_comment(struct text *line, const char *text);

#endif
