// What the threads of a run share. Only src/run includes this.
#ifndef GPUBATCH_RUN_EXECUTION_H
#define GPUBATCH_RUN_EXECUTION_H

#include <stdatomic.h>

#include "base/row_set.h"
#include "base/threads/pool.h"
#include "run/queue.h"
#include "run/run.h"
#include "store/outputs.h"

struct execution {
    const struct run_request *request;
    const struct plan *plan; // these three as in the request
    const struct machine *machine;
    struct validation validation;
    struct pool *pool; // NULL without GPUs
    struct device_plan *kernels;
    struct task compiling;
    char **wholes; // by node id
    struct outputs outputs;
    atomic_bool cancelled; // set with the first failure; all work then winds down
    // Set with any failure but a signal or a GPU's. Those two leave the committed chunks good.
    atomic_bool spoiled;
    struct watchdog *watchdog; // may be NULL

    struct checkpointer *checkpointer;
    struct leader *leader; // NULL unless other ranks follow this one
    bool has_gpus;         // or may have, on another rank

    // The current pass; NULL after the last.
    int pass_index;
    const struct pass *pass;
    struct row_set done; // before this epoch
    struct checkers *checkers;

    // A pass runs in epochs, and between two of them nothing is in flight.
    struct row_set epoch_rows;

    pthread_mutex_t lock; // guards these four
    struct outcome *outcome;
    struct queue queue;
    struct row_set epoch_done;
    double epoch_deadline; // from when no more chunks are claimed

    pthread_mutex_t totals_lock; // large states take long to merge
    char *totals;                // the merged states, laid out as in a chunk
};

// Does nothing for an error that is not set. Otherwise cancels the run, and keeps the first of its
// gravest errors.
void execution_report(struct execution *execution, const struct error *error);
// The same for a failure of an entry's GPU, which it marks as that.
void execution_report_fault(struct execution *execution, int entry, struct error *error);
// For a run whose threads will never end. It does not return.
void execution_abandon(struct execution *execution);
// Also notices an interrupt.
bool execution_is_cancelled(struct execution *execution);
// Adds the time since `start` to a stage.
void execution_time(struct execution *execution, enum stage stage, double start);

uint64_t *execution_total(const struct execution *execution, int state);

// Makes it the current pass, with nothing done. `index` may be the number of passes.
enum status execution_enter_pass(struct execution *execution, int index, struct error *error);
// Tells the user, and keeps it for the record.
void execution_notify(struct execution *execution, const char *format, ...) PRINTF_LIKE(2, 3);

size_t pass_state_bytes(const struct pass *pass);
bool sink_fills_whole(const struct sink *sink);
// Which bytes of its whole array a sink fills for the rows that `spans` are of.
struct span sink_bytes(const struct pass *pass, const struct sink *sink, const struct span spans[]);
// STATUS_FAILED if one has changed since it was opened.
enum status check_inputs(const struct job *job, struct error *error);

// Runs what is left of `execution->pass`, and turns its totals into whole arrays. A failure is
// reported.
enum status run_pass(struct execution *execution);

#endif
