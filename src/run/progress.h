// Progress says how far a run has come, for a progress bar. Another thread may read it while the
// run goes on.
#ifndef GPUBATCH_RUN_PROGRESS_H
#define GPUBATCH_RUN_PROGRESS_H

#include <stdatomic.h>
#include <stdint.h>

struct progress {
    atomic_int pass;              // the current pass, from 0
    _Atomic int64_t rows;         // rows of that pass that are done
    _Atomic int64_t resumed_rows; // those of them that an earlier run did
};

#endif
