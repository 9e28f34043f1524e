// A process can hide GPUs from CUDA, which then numbers the others anew. Users keep the numbers
// that they know, and this module owns the table from CUDA's ordinals to those.
#ifndef GPUBATCH_DEVICE_VISIBILITY_H
#define GPUBATCH_DEVICE_VISIBILITY_H

#include "device/survey.h"

// This names a GPU in any process of a command.
struct gpu_identity {
    int number; // its ordinal in a process that hides none
    char uuid[48];
};

struct gpu_identity device_identify(const struct gpu *gpu);

// Makes CUDA see only these GPUs, with ordinals in this order. Call it before CUDA starts, and
// while no other thread reads the environment.
enum status device_show_only(const struct gpu_identity gpus[], int count, struct error *error);

// Returns the number by which messages and records name the GPU with this ordinal.
int device_number(int ordinal);

#endif
