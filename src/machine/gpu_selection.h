// Which of the GPUs that a process sees are its to use: not those that its command has dropped, and
// only its share of those that other ranks on the node see too.
#ifndef GPUBATCH_MACHINE_GPU_SELECTION_H
#define GPUBATCH_MACHINE_GPU_SELECTION_H

#include "machine/machine.h"
#include "machine/ranks.h"

// The GPU that the command's first process knew by `ordinal`, whose number changes if one before it
// has vanished. NULL if it is dropped or gone.
const struct gpu *gpu_selection_find(const struct gpu_survey *survey,
                                     const struct exclusions *exclusions, int ordinal);
bool gpu_selection_is_dropped(const struct gpu *gpu, const struct exclusions *exclusions);

// The ranks on this node that see the same GPUs, that may run on the same cores, and all of them.
struct neighbours {
    struct peers gpus, cores, memory;
};

// A collective.
struct neighbours gpu_selection_find_neighbours(const struct gpu_survey *survey);
// Ranks take GPUs by turns; where there are more ranks than GPUs, several take the same.
bool gpu_selection_takes(struct peers peers, int gpu, int gpu_count);

#endif
