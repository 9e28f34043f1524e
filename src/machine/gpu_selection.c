#include "machine/gpu_selection.h"

#include <sched.h>
#include <stdio.h>

#include "base/fingerprint.h"
#include "base/threads/timed_call.h"

static void make_survey(void *survey) {
    device_survey(survey);
}

enum status gpu_selection_survey(struct gpu_survey *survey, double seconds, struct error *error) {
    *survey = (struct gpu_survey){.driver_failed = true};
    struct timed_call call = {
        .function = make_survey, .data = survey, .size = sizeof *survey, .seconds = seconds};
    bool returned = false;
    TRY(timed_call_make(call, &returned, error));
    if (!returned)
        snprintf(survey->problem, sizeof survey->problem,
                 "CUDA hung as it started: no answer for %g s (--gpu-timeout); if `nvidia-smi` "
                 "shows a GPU that has failed, leave that out of CUDA_VISIBLE_DEVICES, or reboot",
                 seconds);
    return STATUS_OK;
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
