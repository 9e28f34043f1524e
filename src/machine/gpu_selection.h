// These functions find the GPUs that a process sees, and choose which of them it may use: it takes
// only its share of those that other ranks on the node see too.
#ifndef GPUBATCH_MACHINE_GPU_SELECTION_H
#define GPUBATCH_MACHINE_GPU_SELECTION_H

#include "machine/machine.h"
#include "machine/ranks.h"

// Fills the survey as device_survey does. If CUDA gives no answer within `seconds`, unless that is
// 0, the survey has no GPU and that as its problem. CUDA must then not be called again.
enum status gpu_selection_survey(struct gpu_survey *survey, double seconds, struct error *error);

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
