#include "driver.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// What later processes find of a device that was lost or has hung.
static enum damage {
    DAMAGE_LASTING, // its first operation fails or hangs
    DAMAGE_LOAD,    // it works for as many operations as it did at first
    DAMAGE_ONCE,    // it is sound
    DAMAGE_FATAL,   // CUDA does not start in a process that sees it
    DAMAGE_JAM,     // it is lasting, and CUDA starts nowhere while a process hangs
} damage;

static struct driver_memory {
    atomic_bool damaged[SIM_MAX_DEVICES];
    _Atomic pid_t holders[SIM_MAX_DEVICES];
    _Atomic double freed_at[SIM_MAX_DEVICES]; // when a dead holder lets go; 0 until that is known
    _Atomic pid_t jammer;
} * memory;

static pid_t started_in; // the process that has started CUDA, or 0
static cudaError_t start_error;
static struct device *visible[SIM_MAX_DEVICES];
static int visible_count;

static enum damage read_damage(void) {
    static const char *const names[] = {"lasting", "load", "once", "fatal", "jam"};
    const char *name = getenv("GPUSIM_DAMAGE");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!name || strcmp(name, names[i]) == 0)
            return (enum damage)i;
    sim_violation("cannot read GPUSIM_DAMAGE=%s", name);
}

void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);

void sim_load_driver(void) {
    damage = read_damage();
    const char *path = getenv("GPUSIM_STATE");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (path && (file < 0 || ftruncate(file, sizeof *memory) != 0))
        sim_violation("cannot write GPUSIM_STATE=%s", path);
    memory = __real_mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE,
                         path ? MAP_SHARED : MAP_SHARED | MAP_ANONYMOUS, file, 0);
    if (memory == MAP_FAILED)
        sim_violation("the simulator is out of address space");
    if (path)
        close(file);
}

// Returns the device that an index or the start of a UUID names, or NULL.
static struct device *find_named(const char *name, size_t length) {
    struct device *found = NULL;
    int matches = 0;
    for (int i = 0; i < sim.device_count; i++) {
        char uuid[] = "5x5x5x5x-5x5x-5x5x-5x5x-5x5x5x5x5x5x";
        for (char *digit = uuid; (digit = strchr(digit, 'x'));)
            *digit = (char)('0' + i);
        bool is_uuid = length > 4 && (!strncmp(name, "GPU-", 4) || !strncmp(name, "MIG-", 4));
        if (is_uuid ? strncmp(name + 4, uuid, length - 4) == 0 : length == 1 && *name == '0' + i) {
            found = &sim.devices[i];
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

// As in CUDA, the list ends at its first entry that names no device.
static void read_visible_devices(void) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (list = list ? list : "0,1,2,3,4,5,6,7"; visible_count < sim.device_count;) {
        size_t length = strcspn(list, ",");
        struct device *device = find_named(list, length);
        if (!device)
            return;
        visible[visible_count++] = device;
        list += length + (list[length] == ',');
    }
}

static bool is_alive(pid_t process) {
    return process != 0 && kill(process, 0) == 0;
}

static cudaError_t start(void) {
    // A driver runs every runtime of its own major version, and older ones.
    if (sim.driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    read_visible_devices();
    while (is_alive(memory->jammer))
        usleep(10000);
    for (int i = 0; damage == DAMAGE_FATAL && i < visible_count; i++) {
        if (memory->damaged[visible[i]->ordinal] && visible[i]->hang.armed)
            sim_hang();
        if (memory->damaged[visible[i]->ordinal])
            return cudaErrorUnknown;
    }
    return visible_count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t sim_start_driver(void) {
    if (!started_in) {
        started_in = getpid();
        start_error = start();
    }
    return start_error;
}

int sim_visible_count(void) {
    sim_start_driver();
    return visible_count;
}

struct device *sim_visible_device(int ordinal) {
    if (ordinal < 0 || ordinal >= sim_visible_count())
        return NULL;
    if (started_in != getpid())
        sim_violation("%s in a process that was forked after CUDA had started", sim_call_name());
    return visible[ordinal];
}

// A dead holder's time to let go counts from the first claim after its end.
static bool is_still_held(int index) {
    if (is_alive(memory->holders[index]))
        return true;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    if (memory->freed_at[index] == 0)
        memory->freed_at[index] = now + sim.exclusive_seconds;
    return now < memory->freed_at[index];
}

cudaError_t sim_claim_device(const struct device *device) {
    int index = device->ordinal;
    if (device->busy)
        return cudaErrorDevicesUnavailable;
    if (sim.exclusive_seconds < 0 || memory->holders[index] == started_in)
        return cudaSuccess;
    if (memory->holders[index] && is_still_held(index))
        return cudaErrorDevicesUnavailable;
    memory->holders[index] = started_in;
    memory->freed_at[index] = 0;
    return cudaSuccess;
}

bool sim_fault_strikes(const struct device *device, struct fault fault) {
    atomic_bool *damaged = &memory->damaged[device->ordinal];
    if (!fault.armed)
        return false;
    if (*damaged && damage != DAMAGE_LOAD)
        return damage != DAMAGE_ONCE;
    if (device->operations < fault.at)
        return false;
    *damaged = true;
    return true;
}

void sim_hang(void) {
    if (damage == DAMAGE_JAM)
        memory->jammer = getpid();
    pthread_mutex_unlock(&sim.lock);
    for (;;)
        pause();
}

void sim_hang_if_chosen(const char *call) {
    if (sim.hang_call && strcmp(sim.hang_call, call) == 0)
        sim_hang();
}
