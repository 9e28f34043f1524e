// A request says which jobs the batch engine is to handle and how, and its callbacks are the
// engine's only way to reach the user and the supervisor. The caller owns the request and all that
// it points to, and keeps them until the engine returns.
//
// The engine has an entry point for each kind of work: run.h, check.h, replay.h, devices.h and
// dataset_lines.h. The first three build on batch.h and prepared_job.h. `run` also uses:
//
//   points/    the runs of one job file: their order, their threads and their folders in the logs
//   recovery/  the journal of ended runs, and failover to a new process when a GPU fails
//   ranks/     the same command on several MPI ranks
#ifndef GPUBATCH_BATCH_REQUEST_H
#define GPUBATCH_BATCH_REQUEST_H

#include "base/text.h"
#include "machine/settings.h"

// This says what a command needs of its supervisor.
struct supervision {
    size_t shared_bytes;  // the size of the memory that all the command's processes share
    double gpu_timeout;   // as in the settings; it limits the time that a process takes to exit
    bool catches_signals; // signals stay pending in each process until it calls `catch_signals`
};

// All must be set. Any thread may call any of them but the last two.
struct batch_callbacks {
    // Shows one line about something that is no failure, such as a fall-back to the CPU.
    void (*notice)(const char *notice);
    // Shows a warning about a job. It starts with its place in the job file.
    void (*warning)(const char *warning);
    // Shows an error if it is set, and returns its status. `point` names a sweep's point, or is "".
    enum status (*failure)(const struct error *error, const char *point);
    // Shows the results of a run that has ended, and frees the text.
    enum status (*output)(struct text *text, struct error *error);
    // Asks the supervisor to start the command again once this process has ended.
    void (*request_restart)(void);
    // Tells the supervisor that all this process has left to do is to exit with this status.
    void (*announce_exit)(enum status status);
    // Puts the command under a supervisor, and returns once in each process that the supervisor
    // starts. `*shared` becomes the memory, zeroed at first, that all those processes share.
    enum status (*supervise)(struct supervision supervision, void **shared, struct error *error);
    // Makes signals interrupt runs. It is called after `supervise`, and before any thread starts.
    enum status (*catch_signals)(struct error *error);
};

struct batch_request {
    const char *const *paths;     // the job files, and folders of job files, in the order to run
    const char *const *overrides; // values for params, each as "name=value"
    size_t path_count, override_count;
    struct settings settings;
    bool json; // a run's output is its record on one line, instead of a summary
    const struct batch_callbacks *callbacks;
};

// Formats a notice and passes it to the request's callback.
void request_notify(const struct batch_request *request, const char *format, ...) PRINTF_LIKE(2, 3);
// Passes an error that belongs to no sweep point to the request's callback, and returns its status.
enum status request_report_failure(const struct batch_request *request, const struct error *error);
// Ends the process at once, although other threads still run or hang in CUDA.
_Noreturn void request_end_process(const struct batch_request *request, enum status status);

#endif
