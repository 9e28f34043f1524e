// What becomes of one chunk, whichever worker has it: it is claimed, its inputs are read, and its
// states and results are taken in. Threads share all of these.
#ifndef GPUBATCH_RUN_CHUNK_H
#define GPUBATCH_RUN_CHUNK_H

#include "run/execution.h"

// The rows of the worker's next chunk, or none. Once `retired`, it must not ask again.
struct span chunk_claim(struct execution *execution, int worker, bool *retired);

// A chunk's inputs are read in pieces, which several threads can share.
struct input_piece {
    const struct node *node;
    struct span elements;
    size_t offset; // in the chunk's memory
};

int count_input_pieces(const struct pass *pass, const struct span spans[]);
struct input_piece input_piece(const struct pass *pass, const struct span spans[], int piece);
enum status read_input_piece(struct input_piece piece, char *memory, struct error *error);

// The one place where a chunk counts as done. If the pass has results, chunk_store must follow
// before the worker ends, even in a cancelled run: a checkpoint may come next.
enum status chunk_commit(struct execution *execution, int worker, int entry, struct span rows,
                         const char *memory, struct error *error);
// Takes a committed chunk's results to the outputs and whole arrays. A failure is reported.
void chunk_store(struct execution *execution, const struct span spans[], const char *memory);

#endif
