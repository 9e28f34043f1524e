#include "batch/recovery/trial.h"

#include <string.h>

// Takes the first set, from the trial's next on, that is not empty and has not been tried.
static bool take_next_set(struct trial *trial, int gpus, struct span *set) {
    int half = (gpus + 1) / 2, quarter = (half + 1) / 2;
    const struct span sets[] = {{0, gpus},           {0, gpus - 1}, {0, half},
                                {half, gpus - half}, {0, quarter},  {quarter, half - quarter}};
    while (trial->tries < (int)COUNT_OF(sets)) {
        *set = sets[trial->tries++];
        const struct span *first = sets;
        while (first->first != set->first || first->count != set->count)
            first++;
        if (set->count > 0 && first == &sets[trial->tries - 1])
            return true;
    }
    return false;
}

bool trial_advance(struct trial *trial, struct roster *roster, const char *reporter) {
    int gpus = 0;
    for (int i = 0; i < roster->count; i++) {
        if (!roster_is_sound_gpu(&roster->entries[i]))
            continue;
        if (trial->tries <= 1 && strcmp(roster->entries[i].gpu.uuid, reporter) == 0)
            trial->suspect = gpus;
        gpus++;
    }
    struct span set;
    if (gpus == 0 || !take_next_set(trial, gpus, &set))
        return false;
    for (int i = 0, position = gpus - 1 - trial->suspect; i < roster->count; i++) {
        struct roster_entry *entry = &roster->entries[i];
        int64_t place = roster_is_sound_gpu(entry) ? position++ % gpus - set.first : -1;
        entry->held_back = entry->standing == STANDING_SOUND && (place < 0 || place >= set.count);
    }
    return true;
}

bool trial_end(struct trial *trial, struct roster *roster) {
    bool held_back = false;
    for (int i = 0; i < roster->count; i++) {
        held_back |= roster->entries[i].held_back;
        roster->entries[i].held_back = false;
    }
    *trial = (struct trial){0};
    return held_back;
}
