// A chunk layout places a program's buffers in the one block of memory that a chunk has, for chunks
// of one size. It is the same on every device. A program may have several layouts: a check cuts a
// chunk into smaller ones.
#ifndef GPUBATCH_PLAN_CHUNK_LAYOUT_H
#define GPUBATCH_PLAN_CHUNK_LAYOUT_H

#include "plan/program.h"

#define BUFFER_ALIGNMENT 256

struct chunk_layout {
    const struct pass_program *program;
    int64_t chunk_rows; // the most rows that a chunk may have
    int64_t chunks;     // how many chunks the whole pass has
    // The block holds the inputs, the states, the results, the temporaries and the routines'
    // scratch, in that order. These are the offsets at which the parts after the inputs start. All
    // that lies before the temporaries crosses the link to a GPU.
    size_t states, results, temporaries, scratch, end;
    // Each buffer's offset in that block. A resident buffer's is in a block of the pass's
    // residents.
    size_t *offsets;
    size_t resident_bytes; // the size of that block
    size_t cpu_bytes;      // the workspace that the CPU path needs beside a chunk's block
};

#endif
