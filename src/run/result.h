// A result says how a run ended and what it gave: its error, its notices and its outputs' digests.
#ifndef GPUBATCH_RUN_RESULT_H
#define GPUBATCH_RUN_RESULT_H

#include "base/arena.h"
#include "base/shape.h"
#include "base/text.h"

struct output_result {
    struct shape shape;
    struct label digest;
    void *values; // the elements of an output that is printed, or NULL
};

// A result starts zeroed. It owns its texts, and all that it points to lives in its arena.
struct result {
    struct arena arena;
    struct error error;
    bool gpu_failed;               // a GPU failed or hung, even if `error` is a graver one
    bool can_resume;               // the run has left a checkpoint
    bool postpones_shutdown;       // publishing has begun; see run_allow_shutdown
    struct output_result *outputs; // one for each of the job's; NULL unless all were computed
    struct text notices;           // a line for each notice that the run gave
    struct text kernel_report;     // what --keep-kernels says of the kernels
    const char *commit_record;     // the file that run_conclude must remove, or NULL
};

#endif
