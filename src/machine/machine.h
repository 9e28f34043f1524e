// A machine is the settings resolved against what the host has: which devices work, with how many
// threads and how much memory.
#ifndef GPUBATCH_MACHINE_MACHINE_H
#define GPUBATCH_MACHINE_MACHINE_H

#include "device/device.h"
#include "machine/settings.h"

// An entry stands for one item of --devices. A GPU that is listed twice has two entries.
struct machine_entry {
    const struct gpu *gpu; // points into the survey; NULL for the CPU
    int threads;
};

// A machine's entries point into its own survey, so a copy depends on the original.
struct machine {
    struct gpu_survey survey;
    bool surveyed; // false if the settings ask for no GPU
    double survey_seconds;
    bool fell_back; // `auto` found no usable GPU; the survey says why
    struct machine_entry entries[MAX_DEVICE_ENTRIES];
    int entry_count;
    int threads;      // for the whole run
    int pool_threads; // those of them that read, write and check for the GPUs
    struct plan_limits limits;
    const bool *idle_ranks; // as in the settings' exclusions, or NULL
};

// Returns whether --devices may mean a GPU.
bool settings_name_gpus(const struct settings *settings);
// Returns whether they ask for `auto` or `gpu`, rather than give a list.
bool settings_name_all_gpus(const struct settings *settings);
// Finds the devices, and shares out threads and memory. With several ranks, all must call this
// together.
enum status machine_resolve(struct machine *machine, const struct settings *settings,
                            struct error *error);

// Appends a line for each thing that is wrong with the machine: a GPU that is left out, or a driver
// that offers none. Having no driver at all is not among them.
void machine_write_notices(const struct machine *machine, struct text *lines);

// Returns an entry as users write it: "0" or "cpu".
struct label machine_entry_name(const struct machine_entry *entry);

// Plans a job for this machine. Call plan_free either way.
enum status machine_plan(const struct machine *machine, const struct job *job,
                         struct validation validation, struct plan *plan, struct error *error);
// Lists the plan's kernels for the machine's GPUs, and compiles none yet.
enum status machine_kernels(const struct machine *machine, const struct plan *plan,
                            const char *keep, struct device_plan **kernels, struct error *error);

#endif
