// Gathers a job's outputs into the files that it writes.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_FILES_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_FILES_H

#include "format/writer.h"
#include "job/schema/loader.h"
#include "job/schema/output_paths.h"

// Set `loader` and the arena of `targets`, and zero the rest.
struct output_files {
    struct job_loader *loader;
    // These two go with the job's files, by position.
    struct output_paths targets;
    struct file_notes *notes;
};

// Finds or adds the file that `output` names in `path`.
enum status output_files_open(struct output_files *files, const struct mapping_entry *output,
                              const struct item *path, size_t *file);
// Puts an output in the file at `position`, under `key`. A refusal has no place.
enum status output_files_add(struct output_files *files, size_t position, const char *key,
                             struct job_output *output);
// After the last output: none may land on what the job reads, or would read next time.
enum status output_files_check_inputs(const struct output_files *files);

#endif
