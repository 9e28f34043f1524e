#include "machine/gpu_selection.h"

#include <sched.h>
#include <string.h>

#include "base/fingerprint.h"

bool gpu_selection_is_dropped(const struct gpu *gpu, const struct exclusions *exclusions) {
    for (int i = 0; exclusions && i < exclusions->count; i++)
        if (strcmp(exclusions->dropped[i].uuid, gpu->uuid) == 0)
            return true;
    return false;
}

const struct gpu *gpu_selection_find(const struct gpu_survey *survey,
                                     const struct exclusions *exclusions, int ordinal) {
    for (int i = 0; i < survey->count && ordinal < exclusions->first_count; i++)
        if (strcmp(survey->gpus[i].uuid, exclusions->first_uuids[ordinal]) == 0)
            return gpu_selection_is_dropped(&survey->gpus[i], exclusions) ? NULL : &survey->gpus[i];
    return NULL;
}

struct neighbours gpu_selection_find_neighbours(const struct gpu_survey *survey) {
    struct fingerprint gpus = {0}, cores = {0};
    for (int i = 0; i < survey->count; i++)
        fingerprint_add_text(&gpus, survey->gpus[i].uuid);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        fingerprint_add(&cores, &allowed, sizeof allowed);
    struct neighbours neighbours;
    neighbours.gpus = ranks_find_peers(gpus.low);
    neighbours.cores = ranks_find_peers(cores.low);
    neighbours.memory = ranks_find_peers(0);
    return neighbours;
}

bool gpu_selection_takes(struct peers peers, int gpu, int gpu_count) {
    return peers.count <= gpu_count ? gpu % peers.count == peers.place
                                    : gpu == peers.place % gpu_count;
}
