// A watched device wraps a GPU's device. It tells the watchdog when each call starts and ends, and
// reports a failed call at once, with the GPU's UUID.
#ifndef GPUBATCH_RUN_WATCHED_DEVICE_H
#define GPUBATCH_RUN_WATCHED_DEVICE_H

#include "device/device.h"
#include "run/context.h"
#include "run/watchdog.h"

// Returns the wrapper, which owns `gpu`. `entry` is the GPU's place in the run's machine.
// Returns NULL if `gpu` is NULL or memory runs out.
struct device *watched_device_create(struct device *gpu, int entry, const struct run_context *run);

#endif
