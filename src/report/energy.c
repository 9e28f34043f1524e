#include "report/energy.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/system.h"

// These are NVML's functions, as nvml.h declares them. Each returns 0 for success.
struct nvml {
    int (*init)(void);
    int (*find)(const char *uuid, void **device);
    int (*read)(void *device, unsigned long long *millijoules);
};

struct counter {
    char uuid[sizeof((struct gpu *)0)->uuid];
    void *device; // NVML's handle, which only the reading thread uses
    bool wanted, valid;
    struct energy_reading latest;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    bool started;
    struct counter counters[MAX_GPUS];
    int count;
} meter = {.lock = PTHREAD_MUTEX_INITIALIZER, .wanted = PTHREAD_COND_INITIALIZER};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

// Waits at exit for a call into NVML to end, and blocks later ones, so that the library's
// destructors do not run during a call. It waits only a second, since a call to a lost GPU may
// never return.
static void close_library_to_calls(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    pthread_mutex_timedlock(&library_lock, &deadline);
}

static bool load(struct nvml *nvml) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || atexit(close_library_to_calls) != 0)
        return false;
    *(void **)&nvml->init = dlsym(library, "nvmlInit_v2");
    *(void **)&nvml->find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&nvml->read = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    return nvml->init && nvml->find && nvml->read && nvml->init() == 0;
}

static struct counter *await_request(void) {
    struct counter *found = NULL;
    pthread_mutex_lock(&meter.lock);
    for (;;) {
        for (int i = 0; !found && i < meter.count; i++)
            found = meter.counters[i].wanted ? &meter.counters[i] : NULL;
        if (found)
            break;
        pthread_cond_wait(&meter.wanted, &meter.lock);
    }
    pthread_mutex_unlock(&meter.lock);
    return found;
}

static void read_counter(const struct nvml *nvml, struct counter *counter) {
    unsigned long long millijoules = 0;
    pthread_mutex_lock(&library_lock);
    if (!counter->device && nvml->find(counter->uuid, &counter->device) != 0)
        counter->device = NULL;
    bool valid = counter->device && nvml->read(counter->device, &millijoules) == 0;
    pthread_mutex_unlock(&library_lock);
    pthread_mutex_lock(&meter.lock);
    // A counter that went back has been reset, and no longer compares with earlier readings.
    counter->valid = valid && millijoules >= counter->latest.millijoules;
    if (counter->valid)
        counter->latest = (struct energy_reading){millijoules, system_seconds()};
    counter->wanted = false;
    pthread_mutex_unlock(&meter.lock);
}

static void *serve_requests(void *unused) {
    struct nvml nvml;
    pthread_mutex_lock(&library_lock);
    bool loaded = load(&nvml);
    pthread_mutex_unlock(&library_lock);
    if (!loaded)
        return unused;
    for (;;)
        read_counter(&nvml, await_request());
}

static struct counter *counter_of(const struct gpu *gpu) {
    for (int i = 0; i < meter.count; i++)
        if (strcmp(meter.counters[i].uuid, gpu->uuid) == 0)
            return &meter.counters[i];
    memcpy(meter.counters[meter.count].uuid, gpu->uuid, sizeof gpu->uuid);
    return &meter.counters[meter.count++];
}

bool energy_poll(const struct machine *machine, struct energy_reading *reading) {
    bool counted[MAX_GPUS] = {false}, any = false, valid = true;
    *reading = (struct energy_reading){.time = INFINITY};
    pthread_mutex_lock(&meter.lock);
    for (int i = 0; i < machine->entry_count; i++) {
        const struct gpu *gpu = machine->entries[i].gpu;
        if (!gpu || counted[gpu->ordinal])
            continue;
        struct counter *counter = counter_of(gpu);
        any = counted[gpu->ordinal] = counter->wanted = true;
        valid &= counter->valid;
        reading->millijoules += counter->latest.millijoules;
        reading->time = fmin(reading->time, counter->latest.time);
    }
    pthread_t thread;
    if (any && !meter.started && pthread_create(&thread, NULL, serve_requests, NULL) == 0) {
        meter.started = true;
        pthread_detach(thread);
    }
    pthread_cond_signal(&meter.wanted);
    pthread_mutex_unlock(&meter.lock);
    return any && valid;
}
