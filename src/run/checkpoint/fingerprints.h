// What tells one run from another, and whether work that was done for it still holds. Each is 32
// hexadecimal digits.
#ifndef GPUBATCH_RUN_CHECKPOINT_FINGERPRINTS_H
#define GPUBATCH_RUN_CHECKPOINT_FINGERPRINTS_H

#include "plan/plan.h"

// Of the job file's real path and the params: the same from night to night.
struct label fingerprint_job_key(const struct job *job);
// Of all that the results depend on: the job's text, params, users' kernels, the program's version,
// the outputs' paths and each input's inode, size, mtime and ctime. The job must be valid.
struct label fingerprint_job(const struct job *job);
// A hash of what the passes compute, which their chunks and devices do not change.
struct label fingerprint_plan(const struct plan *plan);

// A running hash, which starts zeroed. Where each piece ends counts too.
struct fingerprint {
    uint64_t high, low;
};

void fingerprint_add(struct fingerprint *fingerprint, const void *data, size_t size);
void fingerprint_add_text(struct fingerprint *fingerprint, const char *text);
// The real path if there is one, else the path as it is.
void fingerprint_add_path(struct fingerprint *fingerprint, const char *path);
void fingerprint_add_kernels(struct fingerprint *fingerprint, const struct job *job);
struct label fingerprint_text(struct fingerprint fingerprint);

// How well work was checked; it serves a run that asks for no more. `auto` is 0, and `off` is less.
double assured_share(struct validation validation, bool on_gpus);

#endif
