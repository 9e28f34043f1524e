// These fingerprints tell one run from another, and whether work that was done for a run still
// holds.
#ifndef GPUBATCH_RUN_CHECKPOINT_FINGERPRINTS_H
#define GPUBATCH_RUN_CHECKPOINT_FINGERPRINTS_H

#include "base/fingerprint.h"
#include "plan/plan.h"

// Returns a run's key, which is the same from night to night. It covers the job file's real path
// and the params.
struct label fingerprint_job_key(const struct job *job);
// Covers all that the results depend on: the job's text, params, users' kernels, the program's
// version, the outputs' paths and each input's inode, size, mtime and ctime. The job must be valid.
struct label fingerprint_job(const struct job *job);
// Covers what the passes compute, but not their chunks or devices.
struct label fingerprint_plan(const struct plan *plan);
// Adds the source files of the job's own kernels.
void fingerprint_add_kernels(struct fingerprint *fingerprint, const struct job *job);

// Returns how well work was checked, as a number: stored work serves a run that asks for no more.
// `full` and work on the CPU give 1, a share itself, `auto` 0, and `off` less.
double fingerprint_assured_share(struct validation validation, bool on_gpus);

#endif
