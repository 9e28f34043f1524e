// Statistics count what a run did, however it ended: the time of each stage, and each worker's
// chunks. They are for the record and the summary, and never decide a result.
#ifndef GPUBATCH_RUN_STATISTICS_H
#define GPUBATCH_RUN_STATISTICS_H

#include "machine/machine.h"

// Stages overlap, and most run on several threads or streams at once. A stage's time is the sum
// over those.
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

const char *statistics_stage_name(enum stage stage);

// What one entry of --devices has done.
struct entry_statistics {
    bool started;
    int64_t chunks, checked;
    double compute_seconds;
    double check_seconds; // the CPU path's time for computing the checked chunks again
};

// An entry of this rank or of another, with all that a record says of it.
struct worker_statistics {
    int rank;
    struct label host, device;
    struct label name, uuid; // a GPU's; empty for the CPU
    int threads;
    struct entry_statistics done;
};

// What another rank has done.
struct rank_statistics {
    struct worker_statistics *workers;
    int worker_count;
    double stage_seconds[STAGE_COUNT];
};

// Statistics start zeroed. Read them only while no chunk is in flight.
struct statistics {
    double stage_seconds[STAGE_COUNT];
    struct entry_statistics entries[MAX_DEVICE_ENTRIES];
    struct rank_statistics *followers; // ranks 1 and up; in the result's arena
    int follower_count;
    int64_t chunks_total;    // all chunks of the run, those from a checkpoint included
    int64_t resumed_chunks;  // chunks that came from a checkpoint
    int64_t resumed_checked; // those of them that had been checked
    bool resumed_from_gpu;   // some of them had run on a GPU
    int checkpoints;
    double checkpoint_seconds; // time spent on storing checkpoints
};

// Any thread may call these four. `entry` is an index into the machine's entries.

// Adds the time since `start`, a reading of system_seconds, to a stage.
void statistics_add_time(struct statistics *statistics, enum stage stage, double start);
// Counts a finished chunk. An `unplanned` one, cut from a planned one, also adds to the total.
void statistics_add_chunk(struct statistics *statistics, int entry, bool unplanned);
void statistics_add_check(struct statistics *statistics, int entry, double compute_seconds);
// Adds the times of a worker that has ended.
void statistics_add_worker(struct statistics *statistics, int entry, struct device_times times);
// Copies the stages' times while other threads may still add to them.
void statistics_copy_times(const struct statistics *statistics, double seconds[STAGE_COUNT]);

// These two list the workers of all ranks: first this machine's entries, then the followers'.
int statistics_count_workers(const struct statistics *statistics, const struct machine *machine);
struct worker_statistics statistics_describe_worker(const struct statistics *statistics,
                                                    const struct machine *machine, int index);

struct work_totals {
    int64_t chunks, checked;
    bool on_gpu; // some of the work ran on a GPU
};

// Adds up all workers, and the runs that this one resumed.
struct work_totals statistics_sum(const struct statistics *statistics,
                                  const struct machine *machine);
// Returns a stage's time on all ranks.
double statistics_stage_seconds(const struct statistics *statistics, enum stage stage);

#endif
