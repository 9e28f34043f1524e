// The arrays that a run gives out: their digests, their printed values, and the order of a
// selection's rows. Their files are store/staged_file.h's.
#ifndef GPUBATCH_STORE_OUTPUTS_H
#define GPUBATCH_STORE_OUTPUTS_H

#include <stdatomic.h>

#include "job/job.h"
#include "store/digest.h"
#include "store/reorder_buffer.h"
#include "store/staged_file.h"

// Takes `span` of the elements of the job's output `index`.
typedef void output_forwarder(const struct job_output *wanted, size_t index, struct span span,
                              const char *elements);

struct output {
    const struct job_output *wanted;
    struct shape shape; // a selection's is known after outputs_finish
    struct digest digest;
    char *values;              // if printed; in the arena
    struct staged_file *file;  // NULL if only printed
    output_forwarder *forward; // if set, elements go only there
    size_t index;
    // Of a selection.
    struct reorder_buffer reorder;
    _Atomic int64_t kept_rows;
};

// Starts zeroed. Both lists are in the job's order, and in the arena.
struct outputs {
    struct output *arrays;
    struct staged_file *files;
    size_t array_count, file_count; // opened so far
};

// Call outputs_close whether or not this fails. Without `staging` no file is written.
enum status outputs_open(struct outputs *outputs, const struct job *job,
                         const struct staging *staging, struct arena *arena, struct error *error);
// For a rank that writes nothing: all elements go to `forward`.
enum status outputs_open_forwarding(struct outputs *outputs, const struct job *job,
                                    output_forwarder *forward, struct arena *arena,
                                    struct error *error);
// Each element of the wanted node must be written once; a selection's in whole blocks. Threads may
// share an output.
enum status output_write(struct output *output, int64_t first, int64_t count, const void *elements,
                         struct error *error);
// After the last write. Completes the shapes, the digests, the values and the files.
enum status outputs_finish(struct outputs *outputs, int threads, struct error *error);
// Whether that takes more than a moment.
bool outputs_finish_slowly(const struct outputs *outputs);

// For a checkpoint, before outputs_finish and with no write in flight. The first puts on disk what
// the second describes.
enum status outputs_keep(struct outputs *outputs, struct error *error);
void outputs_serialize(struct outputs *outputs, struct serializer *serializer, int threads);

// Leaves `outputs` zeroed.
void outputs_close(struct outputs *outputs, bool remove_hidden_files);

#endif
