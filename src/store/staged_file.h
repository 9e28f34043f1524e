// An output file on its way out. It is written out of sight, beside the old one, and replaces that
// (store/output_manifest.h) once all is checked and on disk.
//
// Elements go straight to their place where that is known from the start. They wait in a scratch
// file if the writer converts them, or if the layout depends on the length of a selection.
#ifndef GPUBATCH_STORE_STAGED_FILE_H
#define GPUBATCH_STORE_STAGED_FILE_H

#include "format/writer.h"
#include "job/job.h"
#include "store/digest.h"
#include "store/hidden_file.h"
#include "store/output_manifest.h"

// The numbers in the names of an output's hidden files.
enum {
    HIDDEN_SCRATCH = HIDDEN_RESULT + 1,
    HIDDEN_MODEL,
    HIDDEN_REORDERING, // and on, by array
};

// Which run's hidden files to use.
struct staging {
    uint64_t token;
    bool resumes; // those that hold elements exist already
};

struct staged_file {
    const struct job_file *wanted;
    struct written_file written;
    struct hidden_file result;
    struct hidden_file scratch; // closed once elements go straight into the result
    int64_t *scratch_offsets;   // by array; in the arena
    bool awaits_selections;
};

// Call staged_file_close whether or not this fails.
enum status staged_file_open(struct staged_file *file, const struct job_file *wanted,
                             struct staging staging, struct arena *arena, struct error *error);
// A file for an array's reorder, for the caller to close. It lies on the disk that was chosen to
// hold the output.
enum status staged_file_open_reordering(const struct staged_file *file, size_t array,
                                        struct staging staging, struct hidden_file *reorder,
                                        struct arena *arena, struct error *error);

// Writes bytes of an array, from `offset` within it. Threads may share a file.
enum status staged_file_write(const struct staged_file *file, size_t array, int64_t offset,
                              const void *data, size_t size, struct error *error);
// When all but the selections are written: give each selection its rows, settle the file, and then
// write the selections.
void staged_file_set_rows(struct staged_file *file, size_t array, int64_t rows);
enum status staged_file_settle(struct staged_file *file, struct error *error);
// After the last write.
enum status staged_file_finish(struct staged_file *file, int threads, struct error *error);

// For a checkpoint, until the file is settled: puts the elements on disk, and tells where they are.
enum status staged_file_keep(struct staged_file *file, struct error *error);
struct kept_bytes staged_file_elements(const struct staged_file *file, size_t array);

// Puts the finished file on disk, under its hidden name.
enum status staged_file_make_durable(struct staged_file *file, struct error *error);
// What has the hidden name of the result is the old file, if that was replaced.
void staged_file_close(struct staged_file *file, bool remove);

#endif
