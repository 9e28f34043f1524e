// An output file on its way out. It is written out of sight, beside the old one, and replaces that
// by a rename once all is checked and on disk.
//
// Elements go straight to their place where that is known from the start. They wait in a scratch
// file if the writer converts them, or if the layout depends on the length of a selection.
#ifndef GPUBATCH_RUN_STAGED_FILE_H
#define GPUBATCH_RUN_STAGED_FILE_H

#include "format/writer.h"
#include "job/job.h"

enum publication {
    UNPUBLISHED,
    CREATED,
    EXCHANGED, // the old file has the hidden name
    OVERWRITTEN,
};

struct staged_file {
    const struct job_file *wanted;
    struct written_file written;
    const char *target, *folder, *hidden; // in the arena
    bool hidden_exists;
    enum publication publication;
    int scratch;              // negative once elements go straight into the file
    int64_t *scratch_offsets; // by array; in the arena
    bool awaits_selections;
};

// Call staged_file_close whether or not this fails.
enum status staged_file_open(struct staged_file *file, const struct job_file *wanted,
                             struct arena *arena, struct error *error);
// A nameless file for the caller to close. It lies on the disk that was chosen to hold the output.
enum status staged_file_create_scratch(const struct staged_file *file, int *descriptor,
                                       struct error *error);

// Writes bytes of an array, from `offset` within it. Threads may share a file.
enum status staged_file_write(const struct staged_file *file, size_t array, int64_t offset,
                              const void *data, size_t size, struct error *error);
// When all but the selections are written: give each selection its rows, settle the file, and then
// write the selections.
void staged_file_set_rows(struct staged_file *file, size_t array, int64_t rows);
enum status staged_file_settle(struct staged_file *file, struct error *error);
// After the last write.
enum status staged_file_finish(struct staged_file *file, int threads, struct error *error);

// Puts all files on disk, and only then replaces the old ones. If that fails, they are put back.
enum status staged_files_publish(struct staged_file files[], size_t count, struct error *error);
// Removes a file that was not published, or the old one that it replaced.
void staged_file_close(struct staged_file *file);

#endif
