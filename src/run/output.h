// An output on its way out. Its file is written out of sight, beside the old one, and replaces it
// by a rename once all is checked and on disk.
#ifndef GPUBATCH_RUN_OUTPUT_H
#define GPUBATCH_RUN_OUTPUT_H

#include <stdatomic.h>

#include "job/job.h"
#include "run/digest.h"
#include "run/spill.h"

struct output {
    const struct job_output *wanted;
    struct shape shape; // a selection's is known after output_finish
    struct digest digest;
    char *values; // if printed; in the arena
    int descriptor;
    int64_t header_bytes;
    const char *target, *folder, *hidden; // in the arena
    bool hidden_exists;
    // Of a selection.
    struct spill spill;
    _Atomic int64_t kept_rows;
};

// Call output_close whether or not this fails.
enum status output_open(struct output *output, const struct job_output *wanted, struct arena *arena,
                        struct error *error);
// Each element of the wanted node must be written once; a selection's in whole blocks. Threads may
// share an output.
enum status output_write(struct output *output, int64_t first, int64_t count, const void *elements,
                         struct error *error);
// After the last write. Completes the shape, the digest, the values and the file.
enum status output_finish(struct output *output, struct error *error);
// Puts all files on disk, and only then replaces the old ones.
enum status outputs_publish(struct output outputs[], size_t count, struct error *error);
// Removes a file that was not published.
void output_close(struct output *output);

#endif
