#include "batch/recovery/roster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/ranks.h"

// Returns this rank's entry for a GPU's number or ROSTER_CPU, or NULL if it has none.
static const struct roster_entry *find_own(const struct roster *roster, int number) {
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].rank == ranks_own() && roster->entries[i].gpu.number == number)
            return &roster->entries[i];
    return NULL;
}

void roster_fill(struct roster *roster, const struct machine *machine) {
    for (int i = 0; i < machine->entry_count; i++) {
        const struct gpu *gpu = machine->entries[i].gpu;
        struct roster_entry entry = {.rank = ranks_own(), .gpu.number = ROSTER_CPU};
        if (gpu)
            entry.gpu = device_identify(gpu);
        if (!find_own(roster, entry.gpu.number))
            roster->entries[roster->count++] = entry;
    }
}

int roster_count(const struct roster *roster, enum standing standing) {
    int count = 0;
    for (int i = 0; i < roster->count; i++)
        count += roster->entries[i].standing == standing;
    return count;
}

void roster_change(struct roster *roster, enum standing from, enum standing to) {
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].standing == from)
            roster->entries[i].standing = to;
}

static void list_dropped(const struct roster *roster, struct exclusions *exclusions) {
    for (int i = 0; i < roster->count && exclusions->count < MAX_GPUS; i++) {
        const struct roster_entry *entry = &roster->entries[i];
        if (entry->standing == STANDING_SOUND)
            continue;
        struct dropped_gpu *dropped = &exclusions->dropped[exclusions->count++];
        dropped->gpu = entry->gpu;
        memcpy(dropped->cause, entry->cause, sizeof dropped->cause);
    }
}

static int ordinal_among(const struct gpu_identity shown[], int count, int number) {
    int ordinal = 0;
    while (ordinal < count && shown[ordinal].number != number)
        ordinal++;
    return ordinal;
}

// Writes the user's list of devices again, in CUDA's new ordinals and without the unused entries.
static void translate_list(const struct roster *roster, const struct gpu_identity shown[],
                           int count, const char *list, char *translated) {
    for (char *end = translated; *list;) {
        int number = *list == 'c' ? ROSTER_CPU : (int)strtol(list, NULL, 10);
        const struct roster_entry *entry = find_own(roster, number);
        struct label ordinal = label_format("%d", ordinal_among(shown, count, number));
        if (entry && roster_is_in_use(entry))
            end = stpcpy(stpcpy(end, end == translated ? "" : ","),
                         number == ROSTER_CPU ? "cpu" : ordinal.text);
        list += strcspn(list, ",");
        list += *list == ',';
    }
}

enum status roster_apply(const struct roster *roster, struct roster_view *view,
                         struct settings *settings, struct error *error) {
    if (roster->count == 0)
        return STATUS_OK;
    struct gpu_identity shown[MAX_GPUS];
    int count = 0;
    bool holds_back = false;
    memset(view->idle_ranks, true, (size_t)ranks_count());
    for (int i = 0; i < roster->count; i++) {
        const struct roster_entry *entry = &roster->entries[i];
        holds_back |= entry->held_back;
        view->idle_ranks[entry->rank] &= !roster_is_in_use(entry);
        if (entry->rank == ranks_own() && roster_is_sound_gpu(entry) && !entry->held_back)
            shown[count++] = entry->gpu;
    }
    list_dropped(roster, &view->exclusions);
    view->exclusions.idle_ranks = view->idle_ranks;
    settings->exclusions = &view->exclusions;
    if (count == 0) {
        settings->devices = "cpu";
    } else if (!settings_name_all_gpus(settings)) {
        translate_list(roster, shown, count, settings->devices, view->devices);
        settings->devices = view->devices;
    } else if (holds_back) {
        settings->devices = "gpu"; // a trial must not fall back to the CPU
    }
    return device_show_only(shown, count, error);
}
