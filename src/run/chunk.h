// These functions are the host's side of one chunk: they read its inputs into its memory, and take
// its results from there. Any thread may call them. `spans` is as program_spans fills it.
#ifndef GPUBATCH_RUN_CHUNK_H
#define GPUBATCH_RUN_CHUNK_H

#include "run/context.h"

// A chunk's inputs are read in pieces, so that several threads can share the work.
struct input_piece {
    const struct buffer *buffer;
    struct span elements;
    size_t offset;           // where those go in the chunk's memory
    struct gather_part part; // a gather is cut into parts instead, each within all its elements
};

int chunk_count_pieces(const struct chunk_layout *layout, const struct span spans[]);
struct input_piece chunk_piece(const struct chunk_layout *layout, const struct span spans[],
                               int piece);
enum status chunk_read_piece(const struct array_store *arrays, struct input_piece piece,
                             char *memory, struct error *error);

// Writes a committed chunk's results to the outputs and the stored arrays. An error is reported to
// the run's failure.
void chunk_store_results(const struct run_context *run, const struct chunk_layout *layout,
                         const struct span spans[], const char *memory);

#endif
