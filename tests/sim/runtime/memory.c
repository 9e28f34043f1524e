#include "memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "streams.h"

#define GUARD_BYTES ((size_t)1 << 20)
#define FIRST_STACK_BYTES 1024
#define ALIGNMENT ((size_t)256) // all that cudaMalloc promises

struct pin {
    struct pin *next;
    const char *start;
    size_t size;
};

static struct allocation *_Atomic allocations;
static struct pin *pins;

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static struct allocation *find_allocation(const void *address) {
    struct allocation *each = allocations;
    while (each && !ranges_overlap(address, 1, each->pages - GUARD_BYTES,
                                   each->page_bytes + 2 * GUARD_BYTES))
        each = each->next;
    return each;
}

const struct allocation *sim_find_allocation(const void *address) {
    return find_allocation(address);
}

void sim_require_device_range(const void *start, size_t size) {
    const struct allocation *allocation = find_allocation(start);
    if (!allocation)
        sim_violation("%s was given %p, which is not device memory", sim_call_name(), start);
    if (allocation->freed)
        sim_violation("%s was given freed memory", sim_call_name());
    sim_require_current(allocation->device, "memory");
    size_t offset = (uintptr_t)start - (uintptr_t)allocation->start;
    if (offset > allocation->size || size > allocation->size - offset)
        sim_violation("%s of %zu bytes at offset %td is outside an allocation of %zu",
                      sim_call_name(), size, (ptrdiff_t)offset, allocation->size);
}

static void set_open(const struct allocation *allocation, bool open) {
    if (mprotect(allocation->pages, allocation->page_bytes,
                 open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        sim_violation("the host has no room for simulated device memory");
}

void sim_set_memory_open(const struct device *device, bool open) {
    for (const struct allocation *each = allocations; each; each = each->next) {
        if (each->device == device && !each->freed)
            set_open(each, open);
    }
}

static void *allocate(struct device *device, size_t size) {
    struct allocation *allocation = sim_allocate(sizeof *allocation);
    size_t page_bytes = round_up(size, (size_t)sysconf(_SC_PAGESIZE));
    char *pages = sim_reserve(page_bytes + 2 * GUARD_BYTES) + GUARD_BYTES;
    *allocation = (struct allocation){.next = allocations,
                                      .device = device,
                                      .pages = pages,
                                      .start = pages + page_bytes - round_up(size, ALIGNMENT),
                                      .page_bytes = page_bytes,
                                      .size = size};
    madvise(pages, page_bytes, MADV_HUGEPAGE); // fewer pages to open and close
    set_open(allocation, true);
    memset(pages, SIM_POISON, page_bytes);
    set_open(allocation, false);
    allocations = allocation;
    device->memory_used += size;
    if (device->memory_used > device->memory_peak)
        device->memory_peak = device->memory_used;
    return allocation->start;
}

static size_t free_memory(const struct device *device) {
    size_t used = device->memory_used + device->memory_taken + device->driver_bytes;
    return used < device->memory ? device->memory - used : 0;
}

cudaError_t sim_take_for_driver(struct device *device, size_t size) {
    if (size > free_memory(device))
        return cudaErrorMemoryAllocation;
    device->driver_bytes += size;
    return cudaSuccess;
}

cudaError_t sim_open_context(struct device *device) {
    cudaError_t error =
        device->stack_bytes ? cudaSuccess : sim_take_for_driver(device, sim.context_bytes);
    if (!error && !device->stack_bytes)
        device->stack_bytes = FIRST_STACK_BYTES;
    return error;
}

cudaError_t sim_grow_stacks(struct device *device, size_t size) {
    if (size <= device->stack_bytes)
        return cudaSuccess;
    size_t threads = (size_t)device->multiprocessors * SIM_THREADS_PER_MULTIPROCESSOR;
    cudaError_t error = sim_take_for_driver(device, (size - device->stack_bytes) * threads);
    if (!error)
        device->stack_bytes = size;
    return error;
}

static struct device *require_stack_limit(enum cudaLimit limit) {
    if (limit != cudaLimitStackSize)
        sim_violation("limit %d is not simulated", (int)limit);
    return sim_current_device();
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit) {
    sim_enter("cudaDeviceGetLimit");
    const struct device *device = require_stack_limit(limit);
    *pValue = device->stack_bytes;
    return sim_leave(sim_outcome(device));
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    sim_enter("cudaDeviceSetLimit");
    struct device *device = require_stack_limit(limit);
    sim_finish_device(device);
    cudaError_t error = sim_outcome(device);
    return sim_leave(error ? error : sim_grow_stacks(device, value));
}

// Another process gets only what is free.
static void let_others_take(struct device *device) {
    size_t most = free_memory(device);
    device->memory_taken += device->memory_taken_later < most ? device->memory_taken_later : most;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    sim_enter("cudaMalloc");
    struct device *device = sim_current_device();
    cudaError_t error = sim_outcome(device);
    if (++device->allocations == sim.later)
        let_others_take(device);
    if (!error && size > free_memory(device))
        error = cudaErrorMemoryAllocation;
    if (!error)
        *devPtr = size ? allocate(device, size) : NULL;
    return sim_leave(error);
}

static bool is_poison(const char *start, const char *end) {
    while (start < end && (unsigned char)*start == SIM_POISON)
        start++;
    return start == end;
}

// The margins are the parts of its pages that the guards cannot cover.
static void release(struct allocation *allocation) {
    set_open(allocation, true);
    if (!is_poison(allocation->pages, allocation->start) ||
        !is_poison(allocation->start + allocation->size,
                   allocation->pages + allocation->page_bytes))
        sim_violation("a kernel on device %d wrote outside an allocation of %zu bytes",
                      allocation->device->ordinal, allocation->size);
    set_open(allocation, false);
    madvise(allocation->pages, allocation->page_bytes, MADV_DONTNEED);
    allocation->freed = true;
    allocation->device->memory_used -= allocation->size;
}

// Like every call that releases something, it does so even when it fails: the caller did its part.
cudaError_t cudaFree(void *devPtr) {
    sim_enter("cudaFree");
    if (!devPtr)
        return sim_leave(sim_outcome(sim_current_device()));
    struct allocation *allocation = find_allocation(devPtr);
    if (!allocation || allocation->start != devPtr || allocation->freed)
        sim_violation("cudaFree was given %p, which is not a live allocation", devPtr);
    sim_finish_device(allocation->device);
    release(allocation);
    return sim_leave(sim_outcome(allocation->device));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    sim_enter("cudaMemGetInfo");
    const struct device *device = sim_current_device();
    cudaError_t error = sim_outcome(device);
    if (!error) {
        *free = free_memory(device);
        *total = device->memory;
    }
    return sim_leave(error);
}

bool sim_is_pinned(const void *start, size_t size) {
    for (const struct pin *pin = pins; pin; pin = pin->next) {
        if (!ranges_overlap(start, size, pin->start, pin->size))
            continue;
        if ((const char *)start < pin->start || (const char *)start + size > pin->start + pin->size)
            sim_violation("%s was given host memory that is pinned only in part", sim_call_name());
        return true;
    }
    return false;
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned int flags) {
    (void)flags; // with unified addressing, all pinned memory is portable
    sim_enter("cudaHostRegister");
    cudaError_t error = sim_outcome(sim_current_device());
    if (!error && (!ptr || !size))
        error = cudaErrorInvalidValue;
    if (!error && sim.pinned_bytes + size > sim.pinnable_bytes)
        error = cudaErrorMemoryAllocation;
    if (error)
        return sim_leave(error);
    if (sim_is_pinned(ptr, size))
        sim_violation("cudaHostRegister was given memory that is pinned already");
    sim_note_cores(&sim_current_device()->cores);
    struct pin *pin = sim_allocate(sizeof *pin);
    *pin = (struct pin){pins, ptr, size};
    pins = pin;
    sim.pinned_bytes += size;
    if (sim.pinned_bytes > sim.pinned_peak)
        sim.pinned_peak = sim.pinned_bytes;
    return sim_leave(cudaSuccess);
}

cudaError_t cudaHostUnregister(void *ptr) {
    sim_enter("cudaHostUnregister");
    struct pin **link = &pins;
    while (*link && (*link)->start != ptr)
        link = &(*link)->next;
    struct pin *pin = *link;
    if (!pin)
        sim_violation("cudaHostUnregister was given %p, which is not pinned", ptr);
    if (sim_copy_is_pending(pin->start, pin->size))
        sim_violation("cudaHostUnregister was given memory that an unfinished copy uses");
    *link = pin->next;
    sim.pinned_bytes -= pin->size;
    free(pin);
    return sim_leave(sim_outcome(NULL));
}

void sim_check_memory_leaks(void) {
    for (const struct allocation *each = allocations; each; each = each->next) {
        if (!each->freed)
            sim_violation("leak: %zu bytes of device %d", each->size, each->device->ordinal);
    }
    if (pins)
        sim_violation("leak: %zu bytes of pinned memory", pins->size);
}
