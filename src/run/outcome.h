// What a run has done, in figures.
#ifndef GPUBATCH_RUN_OUTCOME_H
#define GPUBATCH_RUN_OUTCOME_H

#include <stdatomic.h>

#include "machine/machine.h"

// Stages overlap, and most run on several threads or streams at once: each time is a sum over
// those.
enum stage {
    STAGE_PLAN,
    STAGE_START,
    STAGE_COMPILE,
    STAGE_READ,
    STAGE_UPLOAD,
    STAGE_COMPUTE,
    STAGE_DOWNLOAD,
    STAGE_WRITE,
    STAGE_VALIDATE,
    STAGE_PUBLISH,
    STAGE_COUNT,
};

const char *stage_name(enum stage stage);

struct entry_outcome {
    bool started;
    int64_t chunks, checked;
    double compute_seconds;
    double check_seconds; // that the CPU path computed for, on the checked chunks
};

// An entry of this rank or another, with all that a record says of it.
struct worker_outcome {
    int rank;
    struct label host, device;
    struct label name, uuid; // of a GPU; else empty
    int threads;
    struct entry_outcome done;
};

struct follower_outcome {
    struct worker_outcome *workers;
    int worker_count;
    double stage_seconds[STAGE_COUNT];
};

struct output_outcome {
    struct shape shape;
    struct label digest;
    void *values; // if printed
};

// Another thread may read this while the run goes on.
struct progress {
    atomic_int pass;                    // the current one, from 0
    _Atomic int64_t rows, resumed_rows; // that are done in it, and of those by an earlier run
};

// Starts zeroed. What a run has done, however it ended.
struct outcome {
    struct arena arena;
    struct error error;
    int faulty_entry; // of the machine, if `error.of_gpu`
    bool gpu_failed;  // even if `error` is a graver one
    double stage_seconds[STAGE_COUNT];
    struct progress progress;
    // The total includes the chunks that came from a checkpoint, of which some were checked.
    int64_t chunks_total, resumed_chunks, resumed_checked;
    bool resumed_from_gpu;
    double checkpoint_seconds; // spent on storing them
    int checkpoints;
    bool can_resume;     // it has left one
    struct text notices; // a line for each that was given
    struct entry_outcome entries[MAX_DEVICE_ENTRIES];
    struct follower_outcome *followers; // the other ranks, from 1
    int follower_count;
    struct output_outcome *outputs; // one per output of the job; NULL unless all were computed
    struct text kernel_report;
    const char *last_checkpoint; // for run_conclude to remove, or NULL
};

// The workers of all ranks: first the machine's entries, then the followers'.
int count_workers(const struct machine *machine, const struct outcome *outcome);
struct worker_outcome describe_worker(const struct machine *machine, const struct outcome *outcome,
                                      int index);

// Over all workers, and the runs that this one resumed.
struct work_totals {
    int64_t chunks, checked;
    bool on_gpu; // some of it ran on one
};

struct work_totals outcome_sum(const struct outcome *outcome, const struct machine *machine);
double outcome_stage_seconds(const struct outcome *outcome, enum stage stage); // of all ranks

void outcome_free(struct outcome *outcome);

#endif
