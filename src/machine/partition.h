// A partition divides a machine among several small runs of a sweep that go on at once, each on one
// entry. Together they keep the machine's budgets of threads and memory.
#ifndef GPUBATCH_MACHINE_PARTITION_H
#define GPUBATCH_MACHINE_PARTITION_H

#include "machine/machine.h"

#define MAX_SWEEP_SLOTS 32

struct partition {
    int slots; // how many runs go on at once; with fewer than 2 there are no machines
    // There is one machine for each GPU entry or, without GPUs, one for the CPU. A plan for one
    // suits all. Each has room for slots / machine_count runs, rounded up, and borrows the whole's
    // GPUs.
    struct machine *machines;
    int machine_count;
};

// Divides the machine for a sweep of `runs` runs. Call partition_free either way.
enum status partition_create(const struct machine *machine, size_t runs,
                             struct partition *partition, struct error *error);
void partition_free(struct partition *partition);

// Returns whether a job is small enough to be run on one entry, while `open_jobs` jobs like it have
// their files open.
bool partition_suits_job(const struct job *job, int open_jobs);

#endif
