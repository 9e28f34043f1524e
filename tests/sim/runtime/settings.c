// Reads the GPUSIM_ variables, which docs/simulator.md lists.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

// Reads a variable that holds up to `capacity` numbers. Returns how many it held.
static int read_numbers(const char *name, double *numbers, int capacity) {
    const char *text = getenv(name);
    if (!text || !*text)
        return 0;
    for (int count = 0; count < capacity;) {
        char *end = NULL;
        numbers[count] = strtod(text, &end);
        if (end == text || !(numbers[count++] >= 0) || (*end && *end != ','))
            break;
        if (!*end)
            return count;
        text = end + 1;
    }
    sim_violation("cannot read %s=%s", name, getenv(name));
}

static double read_number(const char *name, double fallback) {
    read_numbers(name, &fallback, 1);
    return fallback;
}

// A list with one entry per device. A short list repeats.
static double read_for_device(const char *name, int ordinal, double fallback) {
    double numbers[SIM_MAX_DEVICES];
    int count = read_numbers(name, numbers, SIM_MAX_DEVICES);
    return count ? numbers[ordinal % count] : fallback;
}

// DEVICE or DEVICE:AT, or several of those with commas.
static struct fault read_fault(const char *name, int ordinal) {
    struct fault fault = {0};
    for (const char *text = getenv(name); text && *text;) {
        char *end = NULL;
        unsigned long device = strtoul(text, &end, 10);
        uint64_t at = end != text && *end == ':' ? strtoull(end + 1, &end, 10) : 0;
        if (end == text || (*end && *end != ','))
            sim_violation("cannot read %s=%s", name, getenv(name));
        if (device >= (unsigned long)sim.device_count)
            sim_violation("%s names a device that does not exist", name);
        if ((int)device == ordinal)
            fault = (struct fault){.armed = true, .at = at};
        text = end + (*end == ',');
    }
    return fault;
}

static struct device read_device(int ordinal) {
    return (struct device){
        .ordinal = ordinal,
        .architecture = (int)read_for_device("GPUSIM_ARCHITECTURES", ordinal, 90),
        .multiprocessors = (int)read_for_device("GPUSIM_MULTIPROCESSORS", ordinal, 1 + ordinal % 3),
        .integrated = read_for_device("GPUSIM_INTEGRATED", ordinal, 0) != 0,
        .instance = read_for_device("GPUSIM_MIG", ordinal, 0) != 0,
        .mute = (int)read_for_device("GPUSIM_MUTE", ordinal, 0),
        .grid_blocks = (int)read_for_device("GPUSIM_GRID", ordinal, INT_MAX),
        .speed = read_for_device("GPUSIM_SPEEDS", ordinal, 1 - ordinal / 16.0),
        .memory =
            (size_t)(read_for_device("GPUSIM_MEMORY", ordinal, 1024 - 64 * ordinal) * 1048576),
        .memory_taken = (size_t)(read_for_device("GPUSIM_TAKEN", ordinal, 0) * 1048576),
        .memory_taken_later = (size_t)(read_for_device("GPUSIM_TAKEN_LATER", ordinal, 0) * 1048576),
        .flip = read_fault("GPUSIM_FLIP", ordinal),
        .wrong = read_fault("GPUSIM_WRONG", ordinal),
        .forget = read_fault("GPUSIM_FORGET", ordinal),
        .lose = read_fault("GPUSIM_LOSE", ordinal),
        .hang = read_fault("GPUSIM_HANG", ordinal),
        .busy = read_for_device("GPUSIM_BUSY", ordinal, 0) != 0,
    };
}

// The stand-in NVRTC lies beside the program.
static void default_to_simulated_nvrtc(void) {
    static const char library[] = "/libnvrtc-sim.so";
    char path[PATH_MAX + sizeof library] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    if (!slash)
        sim_violation("cannot find the program's own folder");
    memcpy(slash, library, sizeof library);
    const char *named = getenv("GPUBATCH_NVRTC");
    if (!named || !*named)
        setenv("GPUBATCH_NVRTC", path, 1);
}

void sim_read_settings(void) {
    sim.driver_version = (int)read_number("GPUSIM_DRIVER", CUDART_VERSION);
    sim.device_count = (int)read_number("GPUSIM_DEVICES", 2);
    if (sim.device_count > SIM_MAX_DEVICES)
        sim_violation("GPUSIM_DEVICES is at most %d", SIM_MAX_DEVICES);
    for (int ordinal = 0; ordinal < sim.device_count; ordinal++)
        sim.devices[ordinal] = read_device(ordinal);
    sim.pinnable_bytes = (size_t)(read_number("GPUSIM_PINNABLE", 1 << 30) * 1048576);
    sim.context_bytes = (size_t)(read_number("GPUSIM_CONTEXT", 0) * 1048576);
    sim.later = (uint64_t)read_number("GPUSIM_LATER", 1);
    sim.registers = (int)read_number("GPUSIM_REGISTERS", 32);
    sim.local_bytes = (int)read_number("GPUSIM_LOCAL_BYTES", 0);
    sim.count_error = (cudaError_t)read_number("GPUSIM_COUNT_ERROR", cudaSuccess);
    sim.launch_error = (cudaError_t)read_number("GPUSIM_LAUNCH_ERROR", cudaSuccess);
    sim.paced = read_number("GPUSIM_PACED", 0) != 0;
    sim.hide_nvrtc = read_number("GPUSIM_NO_NVRTC", 0) != 0;
    sim.spreads = read_number("GPUSIM_SPREAD", 1) != 0;
    sim.hang_call = getenv("GPUSIM_HANG_CALL");
    sim.exclusive_seconds = read_number("GPUSIM_EXCLUSIVE", -1);
    sim.random_state = (uint64_t)read_number("GPUSIM_SEED", 1);
    sim.fail_call = (uint64_t)read_number("GPUSIM_FAIL_CALL", 0);
    sim.fail_allocation = (uint64_t)read_number("GPUSIM_FAIL_ALLOCATION", 0);
    if (!sim.hide_nvrtc)
        default_to_simulated_nvrtc();
}
