// Device memory and pinned host memory. A device's pages can be touched only while that device
// works, so the processor itself catches the host or another device at them.
#ifndef GPUBATCH_SIM_RUNTIME_MEMORY_H
#define GPUBATCH_SIM_RUNTIME_MEMORY_H

#include "sim.h"

// Stays known after cudaFree, and its addresses are never used again.
struct allocation {
    struct allocation *next;
    struct device *device;
    char *pages, *start; // `start` is as near the end of the pages as its alignment allows
    size_t page_bytes, size;
    bool freed;
};

// The allocation in or just beside which `address` lies, or NULL. Safe without the lock.
const struct allocation *sim_find_allocation(const void *address);
// Reports a violation unless the range is live memory of the current device.
void sim_require_device_range(const void *start, size_t size);
void sim_set_memory_open(const struct device *device, bool open);

// Each of these takes some of the device's free memory for the driver, or fails for lack of it.
cudaError_t sim_take_for_driver(struct device *device, size_t size);
// Does nothing if the device has its context.
cudaError_t sim_open_context(struct device *device);
// Gives every thread that the device can hold at least `size` bytes of local memory, for good.
cudaError_t sim_grow_stacks(struct device *device, size_t size);

// Whether a host range is pinned. One that is pinned in part is a violation.
bool sim_is_pinned(const void *start, size_t size);

static inline bool ranges_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

void sim_check_memory_leaks(void);

#endif
