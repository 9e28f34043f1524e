// The survey finds the machine's GPUs and their properties, or the reason why none can be used.
// The caller owns the survey, and every `struct gpu` pointer in the program points into one.
#ifndef GPUBATCH_DEVICE_SURVEY_H
#define GPUBATCH_DEVICE_SURVEY_H

#include <stdint.h>

#include "base/error.h"
#include "base/label.h"
#include "base/threads/numa.h"

#define MAX_GPUS 64

struct gpu {
    int ordinal; // CUDA's number for it in this process
    char name[256];
    char uuid[48]; // "GPU-..." or, for a MIG instance, "MIG-..."; "" if the GPU does not answer
    // Why this GPU cannot be used, after its number and UUID, or "". Such a GPU keeps its place in
    // the survey, but may lack all of the properties below.
    char problem[400];
    bool integrated;                                        // its memory is the host's
    int architecture;                                       // the compute capability times ten
    int64_t memory, shared_memory_per_block, level_2_cache; // bytes
    int multiprocessors, warp_size, copy_engines, memory_bus_bits;
    int threads_per_block, threads_per_multiprocessor, block_limits[3], grid_limits[3];
    struct numa_node node; // the part of the host that is nearest to it
};

struct gpu_survey {
    // Each version is 1000 * major + 10 * minor, or 0 if that part is missing.
    int driver_version, runtime_version, compiler_version;
    int count;
    struct gpu gpus[MAX_GPUS];
    bool driver_failed; // CUDA hung or failed to start, though the driver is installed right
    char problem[1024]; // why no GPU can be used and how to mend it, or ""
};

static inline struct label format_cuda_version(int version) {
    return label_format("%d.%d", version / 1000, version % 1000 / 10);
}

// Fills the survey. If the machine has no usable GPU, `problem` says why.
void device_survey(struct gpu_survey *survey);
// Reads a GPU's peak clocks, in kHz. That takes milliseconds, so the survey leaves them out.
enum status device_read_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error);
// Tries whether a GPU works, and needs no survey. A failure leaves resources behind, so this is for
// a process that ends next.
enum status device_probe(int ordinal, struct error *error);

#endif
