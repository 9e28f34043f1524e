#include "device/routines.h"

#include "device/backend.h"
#include "device/cpu/crash_guard.h"
#include "device/user/twin_library.h"
#include "job/language/user_kernels.h"

// A call with an empty result has no node in the graph, but its source is checked all the same.
static enum status check_gpu_side(const struct user_function *function,
                                  const struct gpu *const gpus[], int gpu_count,
                                  struct error *error) {
    struct user_call call = {.function = function};
    struct routine routine = {.type = &user_routine, .data = &call};
    for (int i = 0; gpu_backend.check_source && i < max_int64(gpu_count, 1); i++)
        TRY(gpu_backend.check_source(&routine, gpu_count ? gpus[i] : NULL, function->kernel->place,
                                     error));
    return STATUS_OK;
}

enum status device_prepare_routines(struct job *job, const struct gpu *const gpus[], int gpu_count,
                                    struct error *error) {
    const struct user_kernels *kernels = job->kernels;
    if (!kernels || kernels->function_count == 0)
        return STATUS_OK;
    for (size_t i = 0; i < kernels->function_count; i++)
        TRY(check_gpu_side(kernels->functions[i], gpus, gpu_count, error));
    crash_guard_install();
    for (size_t i = 0; i < kernels->function_count; i++)
        TRY(twin_library_load(kernels->functions[i], &job->arena, error));
    return STATUS_OK;
}

void device_release_routines(struct job *job) {
    for (size_t i = 0; job->kernels && i < job->kernels->function_count; i++)
        twin_library_unload(job->kernels->functions[i]);
}
