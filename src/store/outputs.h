// The outputs are the arrays that a run gives out. This file keeps their digests and printed
// values, and puts a selection's rows in order. staged_file.h writes their files.
#ifndef GPUBATCH_STORE_OUTPUTS_H
#define GPUBATCH_STORE_OUTPUTS_H

#include <stdatomic.h>

#include "job/job.h"
#include "store/digest.h"
#include "store/reorder_buffer.h"
#include "store/staged_file.h"

// A forwarder takes a span of the elements of the job's output `index`, in place of a file.
typedef void output_forwarder(const struct job_output *wanted, size_t index, struct span span,
                              const char *elements);

struct output {
    const struct job_output *wanted;
    struct shape shape; // a selection's shape is known after outputs_finish
    struct digest digest;
    char *values;              // the elements, if they are printed; in the arena
    struct staged_file *file;  // NULL if the output is only printed
    output_forwarder *forward; // if set, the elements go only there
    size_t index;
    // Only a selection uses these two.
    struct reorder_buffer reorder;
    _Atomic int64_t kept_rows;
};

// The outputs start zeroed. Both lists are in the job's order, and in the arena.
struct outputs {
    struct output *arrays;
    struct staged_file *files;
    size_t array_count, file_count; // how many are open so far
};

// Opens the job's outputs. Without `staging` no file is written. Call outputs_close whether or not
// this fails.
enum status outputs_open(struct outputs *outputs, const struct job *job,
                         const struct staging *staging, struct arena *arena, struct error *error);
// Opens them for a rank that writes nothing: all elements go to `forward`.
enum status outputs_open_forwarding(struct outputs *outputs, const struct job *job,
                                    output_forwarder *forward, struct arena *arena,
                                    struct error *error);
// Closes them, and leaves `outputs` zeroed.
void outputs_close(struct outputs *outputs, bool remove_hidden_files);

// Writes flat elements of the output's node. Each must be written exactly once, and a selection's
// in whole blocks. Threads may share an output.
enum status output_write(struct output *output, int64_t first, int64_t count, const void *elements,
                         struct error *error);
// Completes the shapes, the digests, the values and the files, after the last write.
enum status outputs_finish(struct outputs *outputs, int threads, struct error *error);
// Returns whether outputs_finish has real work to do: a file to convert or a selection to order.
bool outputs_finish_slowly(const struct outputs *outputs);

// A checkpoint uses these two, before outputs_finish and with no write in flight. The first syncs
// the bytes that the second describes.
enum status outputs_keep(struct outputs *outputs, struct error *error);
void outputs_serialize(struct outputs *outputs, struct serializer *serializer, int threads);

#endif
