// These functions choose which of the GPUs that a process sees it may use. It leaves out those that
// its command has dropped, and takes only its share of those that other ranks on the node see too.
#ifndef GPUBATCH_MACHINE_GPU_SELECTION_H
#define GPUBATCH_MACHINE_GPU_SELECTION_H

#include "machine/machine.h"
#include "machine/ranks.h"

// Returns the GPU that the command's first process knew by `ordinal`, or NULL if it is dropped or
// gone. Its number in this process differs if a GPU before it has vanished.
const struct gpu *gpu_selection_find(const struct gpu_survey *survey,
                                     const struct exclusions *exclusions, int ordinal);
bool gpu_selection_is_dropped(const struct gpu *gpu, const struct exclusions *exclusions);

// A rank's neighbours are the ranks on its node that share something with it.
struct neighbours {
    struct peers gpus;   // those that see the same GPUs
    struct peers cores;  // those that may run on the same cores
    struct peers memory; // all ranks of the node
};

// Finds this rank's neighbours. All ranks must call this together.
struct neighbours gpu_selection_find_neighbours(const struct gpu_survey *survey);
// Returns whether this rank takes a GPU. Ranks take GPUs by turns, and where there are more ranks
// than GPUs, several take the same.
bool gpu_selection_takes(struct peers peers, int gpu, int gpu_count);

#endif
