// A machine divided among several small runs that go on at once, each on one entry. Together they
// keep the machine's budgets of threads and memory.
#ifndef GPUBATCH_MACHINE_PARTITION_H
#define GPUBATCH_MACHINE_PARTITION_H

#include "machine/machine.h"

#define MAX_SWEEP_SLOTS 32

struct partition {
    int slots; // runs at once; below 2 there are no machines
    // One for each GPU entry or, if there is none, one for the CPU. A plan for one suits all. Each
    // has room for slots / machine_count runs, rounded up. They borrow the whole machine's GPUs.
    struct machine *machines;
    int machine_count;
};

// For `runs` runs in all. Call partition_free either way.
enum status partition_create(const struct machine *machine, size_t runs,
                             struct partition *partition, struct error *error);
void partition_free(struct partition *partition);

// Whether a job is better run on one entry, with `open_jobs` like it open at once.
bool partition_suits_job(const struct job *job, int open_jobs);

#endif
