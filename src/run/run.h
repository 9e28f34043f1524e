// Runs a planned job on a machine, and publishes its outputs if all went well.
#ifndef GPUBATCH_RUN_RUN_H
#define GPUBATCH_RUN_RUN_H

#include "run/machine.h"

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

struct output_outcome {
    struct shape shape;
    struct label digest;
    const void *values; // if printed
};

// Starts zeroed. What a run has done, however it ended.
struct outcome {
    struct arena arena;
    struct error error;
    double stage_seconds[STAGE_COUNT];
    int64_t chunks_total;
    struct entry_outcome entries[MAX_DEVICE_ENTRIES];
    struct output_outcome *outputs; // one per output of the job; NULL unless all were computed
    struct text kernel_report;
};

// Returns the status of `outcome->error`.
enum status run_plan(const struct plan *plan, const struct machine *machine,
                     struct validation validation, const char *keep_kernels,
                     struct outcome *outcome);
void outcome_free(struct outcome *outcome);

// Makes the current run, and any later one, end as interrupted. Safe in a signal handler.
void run_interrupt(void);
bool run_is_interrupted(void);
// STATUS_INTERRUPTED if it is.
enum status run_check_interrupt(struct error *error);

#endif
