// This module measures the energy that whole GPUs draw, through NVML, which comes with NVIDIA's
// driver. A thread of its own loads and calls that library, so that no run waits for it. The thread
// and the library stay until the process ends.
#ifndef GPUBATCH_REPORT_ENERGY_H
#define GPUBATCH_REPORT_ENERGY_H

#include "machine/machine.h"

// Both fields are zero if nothing was measured.
struct energy {
    double joules, seconds; // the energy, and the time in which it was drawn
};

// A reading is the sum of some GPUs' energy counters.
struct energy_reading {
    uint64_t millijoules;
    double time; // when the oldest counter was read, by system_seconds
};

// Gives the latest reading of the machine's GPUs, and asks for a new one. Returns false if there is
// no GPU, or if one has no reading: it is too early, or NVML is absent or cannot tell.
bool energy_poll(const struct machine *machine, struct energy_reading *reading);

#endif
