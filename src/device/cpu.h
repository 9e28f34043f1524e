// The CPU path as a device with one slot, which computes on the thread that submits.
#ifndef GPUBATCH_DEVICE_CPU_H
#define GPUBATCH_DEVICE_CPU_H

#include <stdatomic.h>

#include "device/device.h"

// Once `*abandon` is set, `submit` returns early and its results mean nothing. NULL if memory runs
// out.
struct device *cpu_device_create(const atomic_bool *abandon);

// Called after each launch of a user's kernel, before any other reads its output, which this may
// change. A failure ends `submit`.
typedef enum status user_review(void *context, const struct launch *launch, struct error *error);
void cpu_device_set_review(struct device *device, user_review *review, void *context);

#endif
