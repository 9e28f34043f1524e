#include "device/visibility.h"

#include <stdlib.h>
#include <string.h>

static int numbers[MAX_GPUS], shown_count;

struct gpu_identity device_identify(const struct gpu *gpu) {
    struct gpu_identity identity = {.number = device_number(gpu->ordinal)};
    memcpy(identity.uuid, gpu->uuid, sizeof identity.uuid);
    return identity;
}

// CUDA ends the list at a GPU that has vanished, so an ordinal never passes to another GPU. The
// user's own setting is respected, since all these GPUs were found under it.
enum status device_show_only(const struct gpu_identity gpus[], int count, struct error *error) {
    char list[MAX_GPUS * sizeof gpus->uuid] = "", *end = list;
    for (int i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i ? "," : ""), gpus[i].uuid);
        numbers[i] = gpus[i].number;
    }
    shown_count = count;
    return setenv("CUDA_VISIBLE_DEVICES", list, 1) == 0 ? STATUS_OK : fail_memory(error);
}

int device_number(int ordinal) {
    return ordinal < shown_count ? numbers[ordinal] : ordinal;
}
