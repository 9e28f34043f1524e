// Some routines need work before a job can run: users' kernels must be compiled and their twins
// loaded. This header does that for a whole job. What it loads belongs to the job until released.
#ifndef GPUBATCH_DEVICE_ROUTINES_H
#define GPUBATCH_DEVICE_ROUTINES_H

#include "device/survey.h"
#include "job/job.h"

// Makes the job's routines ready to run. It reports the mistakes in users' sources, and the kernels
// that one of `gpus` cannot launch. With no GPUs the CUDA side is still compiled wherever there is
// a compiler, to find on a laptop what would fail on the server. Call the next function either way.
enum status device_prepare_routines(struct job *job, const struct gpu *const gpus[], int gpu_count,
                                    struct error *error);
// Unloads them, which must come before job_close. Other threads may not be running twins during
// either call.
void device_release_routines(struct job *job);

#endif
