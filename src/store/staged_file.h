// A staged file is an output file on its way out. It is written out of sight, beside the old one,
// and replaces that (output_manifest.h) once all is checked and on disk.
//
// Elements go straight to their place where that is known from the start. They wait in a scratch
// file if the writer converts them, or if the layout depends on the length of a selection.
#ifndef GPUBATCH_STORE_STAGED_FILE_H
#define GPUBATCH_STORE_STAGED_FILE_H

#include "format/writer.h"
#include "job/job.h"
#include "store/digest.h"
#include "store/hidden_file.h"

// This says which run's hidden files to use.
struct staging {
    uint64_t token;
    bool resumes; // the files that hold elements exist already
};

struct staged_file {
    const struct job_file *wanted;
    struct written_file written;
    struct hidden_file result;
    struct hidden_file scratch; // closed once elements go straight into the result
    int64_t *scratch_offsets;   // where each array lies in the scratch file; in the arena
    bool awaits_selections;     // the layout is not known yet
};

// Creates or reopens the hidden files. Call staged_file_close whether or not this fails.
enum status staged_file_open(struct staged_file *file, const struct job_file *wanted,
                             struct staging staging, struct arena *arena, struct error *error);
// Opens a file for an array's reorder buffer, which the caller closes. It lies beside the output,
// on the disk that the user chose for that much data.
enum status staged_file_open_reordering(const struct staged_file *file, size_t array,
                                        struct staging staging, struct hidden_file *reorder,
                                        struct arena *arena, struct error *error);
// Closes the hidden files. After publishing, the result's hidden name may be that of the old
// output.
void staged_file_close(struct staged_file *file, bool remove);

// Writes bytes of an array, from `offset` within it. Threads may share a file.
enum status staged_file_write(const struct staged_file *file, size_t array, int64_t offset,
                              const void *data, size_t size, struct error *error);
// When all but the selections are written, tell the file each selection's rows, let it settle its
// layout, and then write the selections.
void staged_file_set_rows(struct staged_file *file, size_t array, int64_t rows);
enum status staged_file_settle(struct staged_file *file, struct error *error);
// Completes the file after the last write, converting the elements if the format needs that.
enum status staged_file_finish(struct staged_file *file, int threads, struct error *error);
// Syncs the finished file, under its hidden name.
enum status staged_file_make_durable(struct staged_file *file, struct error *error);

// A checkpoint uses these two until the file is settled. The first syncs the elements so far, and
// the second tells where an array's are.
enum status staged_file_keep(struct staged_file *file, struct error *error);
struct kept_bytes staged_file_elements(const struct staged_file *file, size_t array);

#endif
