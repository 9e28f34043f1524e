// The CPU path of users' kernels: their twins, loaded into this process.
#ifndef GPUBATCH_DEVICE_USER_TWIN_LIBRARY_H
#define GPUBATCH_DEVICE_USER_TWIN_LIBRARY_H

#include "job/job.h"

// Compiles and loads the twins that a job calls. The job must not run without this. Call
// twins_unload either way, before job_close; neither while other threads run twins.
enum status twins_load(struct job *job, struct error *error);
void twins_unload(struct job *job);

// Runs a user's routine for some rows. A twin that crashes is STATUS_FAILED.
enum status twin_run(const struct node *node, const struct routine_call *call, struct error *error);

#endif
