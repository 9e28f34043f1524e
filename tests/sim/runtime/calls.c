// What all calls share: the lock, planned failures, each thread's current device and last error.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"
#include "memory.h"

struct machine sim = {.lock = PTHREAD_MUTEX_INITIALIZER, .failed_device = -1};

static _Thread_local struct {
    const char *call;
    bool call_fails, choice_failed;
    struct device *device;
    cudaError_t last_error;
} thread;

void sim_violation(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    // The program may have left a progress line unfinished.
    dprintf(STDERR_FILENO, "\nsim: %s\n", message);
    _exit(SIM_VIOLATION_STATUS);
}

// SplitMix64. It runs on fibers too, of which the sanitizers know nothing.
__attribute__((no_sanitize("address", "thread"))) uint32_t sim_random(uint32_t bound) {
    uint64_t word = sim.random_state += 0x9e3779b97f4a7c15U;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
    word = (word ^ word >> 27) * 0x94d049bb133111ebU;
    return (uint32_t)((word >> 32) * bound >> 32);
}

static bool creates(const char *call) {
    static const char *const calls[] = {"cudaMalloc", "cudaHostRegister", "cuModuleLoadData",
                                        "cudaStreamCreateWithFlags", "cudaEventCreateWithFlags"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i], call) == 0)
            return true;
    return false;
}

void sim_enter(const char *call) {
    pthread_mutex_lock(&sim.lock);
    sim.creations += creates(call);
    thread.call = call;
    if (sim.stalled)
        sim_hang();
    sim_hang_if_chosen(call);
    thread.call_fails = ++sim.calls == sim.fail_call;
}

cudaError_t sim_leave(cudaError_t result) {
    bool runtime_call = strncmp(thread.call, "cuda", 4) == 0;
    if (runtime_call && result != cudaSuccess && result != cudaErrorNotReady)
        thread.last_error = result;
    pthread_mutex_unlock(&sim.lock);
    return result;
}

const char *sim_call_name(void) {
    return thread.call;
}

static cudaError_t planned_failure(const struct device *device) {
    if (!thread.call_fails)
        return cudaSuccess;
    sim.failed_call = thread.call;
    sim.failed_at_exit = sim.exiting;
    sim.failed_device = device ? device->ordinal : -1;
    return strcmp(thread.call, "cudaMalloc") == 0 ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

cudaError_t sim_outcome(const struct device *device) {
    cudaError_t error = sim_start_driver();
    if (!error)
        error = planned_failure(device);
    if (!device && sim.spreads)
        device = &sim.devices[0];
    return !error && device ? device->sticky_error : error;
}

struct device *sim_current_device(void) {
    if (!thread.device)
        sim_violation("%s on a thread that has not called cudaSetDevice", thread.call);
    return thread.device;
}

void sim_require_current(const struct device *owner, const char *thing) {
    if (owner != sim_current_device())
        sim_violation("%s was given %s of device %d while device %d is current", thread.call, thing,
                      owner->ordinal, thread.device->ordinal);
}

bool sim_device_choice_failed(void) {
    return thread.choice_failed;
}

cudaError_t cudaSetDevice(int device) {
    sim_enter("cudaSetDevice");
    struct device *chosen = sim_visible_device(device);
    cudaError_t error = sim_start_driver();
    if (!error)
        error = chosen ? planned_failure(chosen) : cudaErrorInvalidDevice;
    if (!error)
        error = sim_claim_device(chosen);
    if (!error)
        error = sim_open_context(chosen);
    if (!error)
        thread.device = chosen;
    thread.choice_failed = error != cudaSuccess;
    return sim_leave(error);
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = thread.last_error;
    thread.last_error = cudaSuccess;
    return error;
}
