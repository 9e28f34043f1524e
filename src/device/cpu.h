// The CPU path as a device with one slot, which computes on the thread that submits.
#ifndef GPUBATCH_DEVICE_CPU_H
#define GPUBATCH_DEVICE_CPU_H

#include <stdatomic.h>

#include "device/device.h"

// Once `*abandon` is set, `submit` returns early and its results mean nothing. NULL if memory runs
// out.
struct device *cpu_device_create(const atomic_bool *abandon);

#endif
