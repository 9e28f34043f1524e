// The settings, resolved against what the machine has: who works, with how many threads and how
// much memory.
#ifndef GPUBATCH_MACHINE_MACHINE_H
#define GPUBATCH_MACHINE_MACHINE_H

#include "device/device.h"
#include "machine/settings.h"

// One entry of --devices.
struct machine_entry {
    const struct gpu *gpu; // in the survey, or NULL for the CPU
    int threads;
};

// It points into itself, so it cannot be copied.
struct machine {
    struct gpu_survey survey;
    bool surveyed; // not if the settings ask for no GPU
    double survey_seconds;
    bool fell_back; // `auto` found no usable GPU; the survey says why
    struct machine_entry entries[MAX_DEVICE_ENTRIES];
    int entry_count;
    int threads, pool_threads;
    struct plan_limits limits;
};

bool settings_name_gpus(const struct settings *settings);
// With several ranks this is a collective.
enum status machine_resolve(struct machine *machine, const struct settings *settings,
                            struct error *error);

struct label machine_entry_name(const struct machine_entry *entry); // "0" or "cpu"

// Plans a job for this machine. Call plan_free either way.
enum status machine_plan(const struct machine *machine, const struct job *job,
                         struct validation validation, struct plan *plan, struct error *error);
// The plan's kernels for the machine's GPUs, not yet built.
enum status machine_kernels(const struct machine *machine, const struct plan *plan,
                            const char *keep, struct device_plan **kernels, struct error *error);

#endif
