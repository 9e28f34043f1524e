// Fuzz targets, and the properties that they share. A target takes any bytes, keeps its files in
// the working folder, and aborts if the code under test breaks a promise.
#ifndef GPUBATCH_TESTS_FUZZ_FUZZ_H
#define GPUBATCH_TESTS_FUZZ_FUZZ_H

#include "job/job.h"

struct fuzz_target {
    const char *name;      // of its file, its dictionary, and its folders of seeds and findings
    void (*prepare)(void); // once in a working folder; may be NULL
    void (*run)(const char *data, size_t size);
};

extern const struct fuzz_target expression_target, job_target, npy_target, safetensors_target,
    text_target;

// Ends in NULL.
extern const struct fuzz_target *const fuzz_targets[];

// Aborts, naming the promise, unless it holds.
void require(bool holds, const char *promise, ...) PRINTF_LIKE(2, 3);
void require_success(enum status status, const struct error *error);
// Requires STATUS_INVALID, with a message that starts with `file`, a line and a column.
void require_refusal_at_line(enum status status, const struct error *error, const char *file);
// Requires STATUS_INVALID, with a message that names a byte within the file's `size`.
void require_refusal_at_byte(enum status status, const struct error *error, const char *file,
                             size_t size);

// Never NULL. The caller frees it.
void *allocate(size_t size);
// The data with a zero after it. The caller frees it.
char *terminated(const char *data, size_t size);
void write_file(const char *path, const void *data, size_t size);

// Reads the array whole, and requires the same of pieces. The caller frees the elements.
char *read_whole_and_in_pieces(const struct source *source, size_t *bytes);

// Requires a well-formed graph, and under each of a few limits a refusal or a plan whose chunks
// stay within their arrays, their buffers and the budgets.
void require_sound_plans(const struct job *job);

#endif
