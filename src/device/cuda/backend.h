// The functions that make up the CUDA back end. backend.c lists them in its table, and
// device/backend.h says what each must do.
#ifndef GPUBATCH_DEVICE_CUDA_BACKEND_H
#define GPUBATCH_DEVICE_CUDA_BACKEND_H

#include "device/backend.h"

// survey.c defines these.
void cuda_survey(struct gpu_survey *survey);
enum status cuda_read_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error);

// probe.c defines this.
enum status cuda_probe(int ordinal, struct error *error);

// device.c defines this.
struct device *cuda_device_create(const struct device_setup *setup);

// device_plan.c defines these.
enum status cuda_check_source(const struct routine *routine, const struct gpu *gpu,
                              struct place place, struct error *error);
enum status cuda_plan_create(struct device_plan **created, const struct plan *plan,
                             struct compile_options options, struct error *error);
void cuda_plan_destroy(struct device_plan *plan);
enum status cuda_plan_build(struct device_plan *plan, int kernel, struct error *error);
void cuda_plan_describe(const struct device_plan *plan, struct text *report);
int64_t cuda_plan_count_held(struct device_plan *plan, int ordinal,
                             const struct pass_program *program, const struct node *node,
                             struct span span);

#endif
