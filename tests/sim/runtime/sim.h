// The simulated machine: its settings, its devices, and what every CUDA call does first and last.
// One lock guards all of it, and is held while device work runs.
#ifndef GPUBATCH_SIM_RUNTIME_SIM_H
#define GPUBATCH_SIM_RUNTIME_SIM_H

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "placement.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SIM_MAX_DEVICES 8
#define SIM_VIOLATION_STATUS 86
#define SIM_POISON 0xa5
#define SIM_MAX_BLOCK_SIZE 1024
#define SIM_THREADS_PER_MULTIPROCESSOR 1024
#define SIM_SHARED_BYTES 49152

// A fault planned for one device. `at` is a byte or a count of operations.
struct fault {
    bool armed;
    uint64_t at;
};

struct device {
    int ordinal, architecture, multiprocessors;
    bool integrated;
    bool instance;   // a MIG instance, of a parent that all instances share
    int mute;        // 1: its property query fails; 2: so does that of its UUID
    int grid_blocks; // the most along x
    double speed;
    size_t memory, memory_used, memory_peak;
    size_t memory_taken;       // by other processes
    size_t memory_taken_later; // by them too, at the device's cudaMalloc number `sim.later`
    size_t driver_bytes;       // what the context, the modules and local memory take
    size_t stack_bytes;        // local memory for each thread; 0 until there is a context
    uint64_t allocations;
    uint64_t uploaded_bytes, downloaded_bytes;
    struct cores cores; // of the threads that pinned memory for it, or enqueued its work
    struct fault flip, wrong, forget, lose, hang;
    cudaError_t sticky_error;
    bool hung;
    bool busy; // another program holds it in exclusive mode
    uint64_t operations, launches, flips;
    double busy_seconds, busy_until; // simulated
};

struct machine {
    pthread_mutex_t lock;
    int driver_version, device_count;
    struct device devices[SIM_MAX_DEVICES];
    bool paced, hide_nvrtc;
    bool spreads;             // one device's sticky error or hang reaches the whole process
    bool stalled;             // a hang has spread
    const char *hang_call;    // the call that never returns, or NULL
    double exclusive_seconds; // how long a dead process holds its devices; negative if shared
    uint64_t random_state;
    uint64_t calls, fail_call, fail_allocation; // the last two count from 1; 0 is never
    const char *failed_call;
    int failed_device;
    bool exiting, failed_at_exit; // after main has returned
    uint64_t creations;           // of streams, events, modules, and device or pinned memory
    uint64_t pageable_bytes;
    size_t pinnable_bytes; // the most that the host lets the process pin
    size_t context_bytes;
    uint64_t later;
    size_t pinned_bytes, pinned_peak;
    int registers, local_bytes; // what a thread of a kernel without launch bounds takes
    cudaError_t count_error;    // what cudaGetDeviceCount returns
    cudaError_t launch_error;   // what every launch returns
};

extern struct machine sim;

// settings.c
void sim_read_settings(void);

// calls.c

// Prints "sim: ..." and ends the process with SIM_VIOLATION_STATUS.
_Noreturn void sim_violation(const char *format, ...) __attribute__((format(printf, 1, 2)));
// A seeded number below `bound`.
uint32_t sim_random(uint32_t bound);

// Every call that can fail locks with sim_enter and unlocks with sim_leave, which returns `result`.
void sim_enter(const char *call);
cudaError_t sim_leave(cudaError_t result);
const char *sim_call_name(void);
// Why this call fails, if it does: no driver, a planned failure, or the sticky error of `device`,
// which may be NULL.
cudaError_t sim_outcome(const struct device *device);

// The device that this thread chose. To have chosen none is a violation: CUDA would use device 0.
struct device *sim_current_device(void);
// It is a violation unless `owner`, which owns the `thing` in this call, is the current device.
void sim_require_current(const struct device *owner, const char *thing);
// Whether this thread's last cudaSetDevice failed, which excuses clean-up on the wrong device.
bool sim_device_choice_failed(void);

// host.c

// The simulator's own memory, which is neither counted nor failed. Zeroed; never NULL.
void *sim_allocate(size_t size);
// Inaccessible pages; never NULL.
char *sim_reserve(size_t size);
uint64_t sim_host_allocations(void);

// clock.c

double sim_now(void);
// Books `seconds` of work at speed 1 on a device. Returns when it will end.
double sim_book(struct device *device, double seconds);
// Lets simulated time reach `time`. In a paced run this releases the lock while it waits.
void sim_wait_until(double time);

#endif
