// The energy that whole GPUs draw, from the counters of NVML, which comes with NVIDIA's driver.
// A thread of its own loads and calls the library, so that no run waits for it.
#ifndef GPUBATCH_REPORT_ENERGY_H
#define GPUBATCH_REPORT_ENERGY_H

#include "machine/machine.h"

// All zero if nothing was measured.
struct energy {
    double joules, seconds; // the second is the time that the first covers
};

// The sum of some GPUs' counters.
struct energy_reading {
    uint64_t millijoules;
    double time; // by system_seconds
};

// Gives the latest reading of the machine's GPUs, and asks for a new one. False if there is no GPU,
// or one has no reading: it is too early, or NVML is absent or cannot tell.
bool energy_poll(const struct machine *machine, struct energy_reading *reading);

#endif
