#include "device/cuda/backend.h"

const struct backend gpu_backend = {
    .survey = cuda_survey,
    .read_clocks = cuda_read_clocks,
    .probe = cuda_probe,
    .create_device = cuda_device_create,
    .check_source = cuda_check_source,
    .create_plan = cuda_plan_create,
    .destroy_plan = cuda_plan_destroy,
    .build_kernel = cuda_plan_build,
    .describe_plan = cuda_plan_describe,
    .count_held = cuda_plan_count_held,
};
