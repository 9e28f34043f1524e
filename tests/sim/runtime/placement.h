// This module notes what the program reads and where its threads run, and stands in for /sys.
#ifndef GPUBATCH_SIM_RUNTIME_PLACEMENT_H
#define GPUBATCH_SIM_RUNTIME_PLACEMENT_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct cores {
    atomic_bool has[CPU_SETSIZE];
};

extern struct cores sim_reader_cores;
extern _Atomic uint64_t sim_read_bytes[2]; // through the page cache, and past it

// Adds those that the calling thread may run on.
void sim_note_cores(struct cores *cores);
// Writes the cores as a JSON list.
void sim_write_cores(FILE *file, const struct cores *cores);

#endif
