// GPUs: what the machine has, a plan's compiled kernels, and the devices that run them.
// src/device/cuda implements this; a build without CUDA has no_cuda.c, which finds no GPU.
#ifndef GPUBATCH_DEVICE_GPU_H
#define GPUBATCH_DEVICE_GPU_H

#include "base/numa.h"
#include "device/device.h"

#define MAX_GPUS 64

struct gpu {
    int ordinal;
    char name[256], uuid[48];
    int architecture; // the compute capability times ten
    int64_t memory, shared_memory_per_block, level_2_cache;
    int multiprocessors, warp_size, copy_engines, memory_bus_bits;
    int threads_per_block, threads_per_multiprocessor, block_limits[3], grid_limits[3];
    struct numa_node node;
};

struct gpu_survey {
    // As 1000 * major + 10 * minor; 0 where there is none.
    int driver_version, runtime_version, compiler_version;
    int count;
    struct gpu gpus[MAX_GPUS];
    char problem[1024]; // why no GPU can be used and how to mend it, or ""
};

static inline struct label format_cuda_version(int version) {
    return label_format("%d.%d", version / 1000, version % 1000 / 10);
}

// A machine without a usable GPU is no failure: `problem` then says why.
enum status gpu_survey(struct gpu_survey *survey, struct error *error);
// Peak clocks, in kHz. Asking takes milliseconds, so the survey does not.
enum status gpu_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error);

// What the GPUs share in one run of a plan: its kernels, for each architecture that runs it, and
// the arrays that they hold between its passes.
struct gpu_kernels;

// With no architectures, compiles for the oldest and the newest that NVRTC knows. If `keep` names a
// folder, source and PTX are left there. The plan must outlive the kernels. This also releases
// what earlier runs left on the GPUs, if the plan needs the room.
enum status gpu_kernels_create(struct gpu_kernels **kernels, const struct plan *plan,
                               const int architectures[], int architecture_count, const char *keep,
                               struct error *error);
int gpu_kernels_count(const struct gpu_kernels *kernels);
// Compiles one of them, or takes it from the cache. Threads may build different ones at once.
enum status gpu_kernels_build(struct gpu_kernels *kernels, int index, struct error *error);
// With `keep`, appends a line per kernel: its files, registers and spills.
void gpu_kernels_describe(const struct gpu_kernels *kernels, struct text *report);
void gpu_kernels_destroy(struct gpu_kernels *kernels);
// How many of these elements a GPU holds from the passes before `pass`.
int64_t gpu_count_held(struct gpu_kernels *kernels, int ordinal, const struct pass *pass,
                       const struct node *node, struct span span);

// All kernels must be built before its first `begin_pass`. NULL if memory runs out.
struct device *gpu_device_create(const struct gpu *gpu, struct gpu_kernels *kernels);
// These two may come before `attach`, and call no CUDA. The first allocates the host's side of the
// first slots, where that is large and new, and returns for how many of them the second is due.
// That one may run on any thread, until `begin_pass`.
int gpu_device_reserve_slots(struct device *device, const struct pass *pass, int slots);
void gpu_device_fault_in(struct device *device, int slot);
// Whether the GPU has these elements from an earlier pass, so that a slot need not be filled with
// them. Any thread may ask during a pass.
bool gpu_device_holds(const struct device *device, const struct node *node, struct span span);
// Whether the chunks submitted from now on hand back what only a check needs. At first they do.
void gpu_device_set_checkable(struct device *device, bool checkable);

#endif
