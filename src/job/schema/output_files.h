// This gathers a job's outputs into the files that it writes, and checks that those harm nothing
// else. It serves while the `outputs` section is read, and lives in the job's arena.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_FILES_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_FILES_H

#include "format/writer.h"
#include "job/schema/loader.h"
#include "job/schema/output_aliases.h"
#include "job/schema/output_paths.h"

// Set `loader` and the arena of `targets`, and zero the rest.
struct output_files {
    struct job_loader *loader;
    // These two have an entry for each of the job's files, at the same position.
    struct output_paths targets;
    struct output_aliases aliases;
    struct file_notes *notes;
};

// Finds or adds the file that `output` names in `path`.
enum status output_files_open(struct output_files *files, const struct mapping_entry *output,
                              const struct item *path, size_t *file);
// Puts an output in the file at `position`, under `key`. The caller adds a place to the error.
enum status output_files_add(struct output_files *files, size_t position, const char *key,
                             struct job_output *output);
// Fails if an output would replace the job file or an input, or would be read as an input next
// time. Call it after the last output.
enum status output_files_check_inputs(struct output_files *files);

#endif
