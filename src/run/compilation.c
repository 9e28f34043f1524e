#include "run/compilation.h"

#include "base/system.h"
#include "run/watchdog.h"

static void compile_kernel(void *context, int kernel) {
    const struct compilation *compilation = context;
    const struct run_context *run = compilation->run;
    struct error error = {0};
    double start = system_seconds();
    if (!failure_poll(run->failure))
        device_plan_build(compilation->device_plan, kernel, &error);
    failure_report(run->failure, &error);
    statistics_add_time(run->statistics, STAGE_COMPILE, start);
}

enum status compilation_start(struct compilation *compilation, const struct run_context *run,
                              const char *keep, struct error *error) {
    if (!run->pool && !keep)
        return STATUS_OK;
    // A new device plan frees the GPU memory that earlier runs left, if it needs the room.
    watchdog_note_call(run->watchdog, WATCHDOG_ALL_GPUS);
    enum status status =
        machine_kernels(run->machine, run->plan, keep, &compilation->device_plan, error);
    watchdog_note_call(run->watchdog, WATCHDOG_ALL_GPUS);
    TRY(status);
    compilation->run = run;
    compilation->task = (struct task){.run = compile_kernel, .context = compilation};
    pool_submit(run->pool, &compilation->task, device_plan_kernel_count(compilation->device_plan));
    return STATUS_OK;
}

void compilation_wait(struct compilation *compilation) {
    if (compilation->run)
        pool_wait(compilation->run->pool, &compilation->task);
}

void compilation_free(struct compilation *compilation, struct text *report) {
    if (compilation->device_plan)
        device_plan_describe(compilation->device_plan, report);
    struct watchdog *watchdog = compilation->run ? compilation->run->watchdog : NULL;
    watchdog_note_call(watchdog, WATCHDOG_ALL_GPUS);
    device_plan_destroy(compilation->device_plan);
    watchdog_note_call(watchdog, WATCHDOG_ALL_GPUS);
    *compilation = (struct compilation){0};
}
