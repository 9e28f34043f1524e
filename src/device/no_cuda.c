// The GPU back end of a build without the CUDA toolkit. It finds no GPU and compiles nothing.
#include <stdio.h>

#include "device/backend.h"
#include "device/trace.h"

static const char reason[] =
    "this gpubatch was built without CUDA; `make run` installs a CUDA runtime and builds with it, "
    "or put a toolkit's nvcc on PATH (or set CUDA_HOME) and run `make` again";

static void find_no_gpu(struct gpu_survey *survey) {
    *survey = (struct gpu_survey){0};
    snprintf(survey->problem, sizeof survey->problem, "%s", reason);
}

static enum status refuse_plan(struct device_plan **created, const struct plan *plan,
                               struct compile_options options, struct error *error) {
    (void)created;
    (void)plan;
    (void)options;
    return fail(error, STATUS_FAILED, "%s", reason);
}

const struct backend gpu_backend = {.survey = find_no_gpu, .create_plan = refuse_plan};

void trace_begin(const char *name) {
    (void)name;
}

void trace_end(void) {
}
