#include "batch/recovery/retry.h"

#include <string.h>

// Takes the first set, from the retry's next on, that is not empty and has not been tried.
static bool take_next_set(struct retry *retry, int gpus, struct span *set) {
    int half = (gpus + 1) / 2, quarter = (half + 1) / 2;
    const struct span sets[] = {{0, gpus},           {0, gpus - 1}, {0, half},
                                {half, gpus - half}, {0, quarter},  {quarter, half - quarter}};
    while (retry->tries < (int)COUNT_OF(sets)) {
        *set = sets[retry->tries++];
        const struct span *first = sets;
        while (first->first != set->first || first->count != set->count)
            first++;
        if (set->count > 0 && first == &sets[retry->tries - 1])
            return true;
    }
    return false;
}

bool retry_advance(struct retry *retry, struct device_table *table, const char *reporter) {
    int gpus = 0;
    for (int i = 0; i < table->count; i++) {
        if (!device_table_is_sound_gpu(&table->entries[i]))
            continue;
        if (retry->tries <= 1 && strcmp(table->entries[i].gpu.uuid, reporter) == 0)
            retry->suspect = gpus;
        gpus++;
    }
    struct span set;
    if (gpus == 0 || !take_next_set(retry, gpus, &set))
        return false;
    for (int i = 0, position = gpus - 1 - retry->suspect; i < table->count; i++) {
        struct device_table_entry *entry = &table->entries[i];
        int64_t place = device_table_is_sound_gpu(entry) ? position++ % gpus - set.first : -1;
        entry->held_back = entry->health == HEALTH_SOUND && (place < 0 || place >= set.count);
    }
    return true;
}

bool retry_end(struct retry *retry, struct device_table *table) {
    bool held_back = false;
    for (int i = 0; i < table->count; i++) {
        held_back |= table->entries[i].held_back;
        table->entries[i].held_back = false;
    }
    *retry = (struct retry){0};
    return held_back;
}
