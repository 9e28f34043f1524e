// A batch goes through the job files of a request one after the other, and holds what they share:
// the machine, and the list of outputs that earlier jobs did not write. It borrows the request.
#ifndef GPUBATCH_BATCH_BATCH_H
#define GPUBATCH_BATCH_BATCH_H

#include <stdatomic.h>

#include "batch/request.h"
#include "batch/stale_files.h"
#include "machine/machine.h"

// A batch must not move once it is in use.
struct batch {
    const struct batch_request *request;
    // The machine is resolved only for the first valid job, so that the report of a mistake in a
    // job does not wait for CUDA to start.
    struct machine machine;
    bool resolved;              // batch_find_devices has run
    struct error machine_error; // why that failed, if it did
    struct stale_files stale;
    bool unfinished;             // a run was interrupted, or never started
    _Atomic enum status gravest; // of the points that have ended, for a shutdown
    atomic_bool halted; // no further run may start in this process; any thread may set this
};

// Fills `batch`, and fits the readers' caches to the request's memory budget.
void batch_init(struct batch *batch, const struct batch_request *request);

// Resolves the batch's machine at the first call. Later calls return the same result.
enum status batch_find_devices(struct batch *batch, struct error *error);

// Calls `handle` for every job file, whatever becomes of the others, and returns the gravest
// status. A folder stands for its .yaml and .yml files, in natural order. Call this once at most.
typedef enum status batch_handler(struct batch *batch, const struct sweep *sweep, void *context);
enum status batch_for_each(struct batch *batch, batch_handler *handle, void *context);

// Whether the request names a single job file, rather than several or a folder.
bool batch_has_one_file(const struct batch *batch);
// Whether a signal has interrupted the batch, or it is halted.
bool batch_is_stopping(const struct batch *batch);
// Returns the status that a command exits with if its runs ended with `a` and `b`.
enum status batch_graver_status(enum status a, enum status b);
// Counts a point's status in `gravest`. Any thread may call this.
void batch_note_status(struct batch *batch, enum status status);

#endif
