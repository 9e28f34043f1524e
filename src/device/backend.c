// Passes each public call of src/device on to the back end that serves it.
#include "device/backend.h"

void device_survey(struct gpu_survey *survey) {
    gpu_backend.survey(survey);
}

enum status device_read_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error) {
    return gpu_backend.read_clocks(gpu, core, memory, error);
}

enum status device_probe(int ordinal, struct error *error) {
    return gpu_backend.probe(ordinal, error);
}

struct device *device_create(const struct device_setup *setup) {
    return (setup->gpu ? &gpu_backend : &cpu_backend)->create_device(setup);
}

enum status device_plan_create(struct device_plan **created, const struct plan *plan,
                               struct compile_options options, struct error *error) {
    *created = NULL;
    return gpu_backend.create_plan(created, plan, options, error);
}

void device_plan_destroy(struct device_plan *plan) {
    if (plan)
        plan->backend->destroy_plan(plan);
}

int device_plan_kernel_count(const struct device_plan *plan) {
    return plan->kernel_count;
}

enum status device_plan_build(struct device_plan *plan, int kernel, struct error *error) {
    return plan->backend->build_kernel(plan, kernel, error);
}

void device_plan_describe(const struct device_plan *plan, struct text *report) {
    plan->backend->describe_plan(plan, report);
}

int64_t device_plan_count_held(struct device_plan *plan, int ordinal,
                               const struct pass_program *program, const struct node *node,
                               struct span span) {
    return plan->backend->count_held(plan, ordinal, program, node, span);
}
