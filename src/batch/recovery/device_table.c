#include "batch/recovery/device_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/ranks.h"

// Returns this rank's entry for a GPU's number or DEVICE_TABLE_CPU, or NULL if it has none.
static const struct device_table_entry *find_own(const struct device_table *table, int number) {
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].rank == ranks_own() && table->entries[i].gpu.number == number)
            return &table->entries[i];
    return NULL;
}

void device_table_fill(struct device_table *table, const struct machine *machine) {
    for (int i = 0; i < machine->entry_count; i++) {
        const struct gpu *gpu = machine->entries[i].gpu;
        struct device_table_entry entry = {.rank = ranks_own(), .gpu.number = DEVICE_TABLE_CPU};
        if (gpu)
            entry.gpu = device_identify(gpu);
        if (!find_own(table, entry.gpu.number))
            table->entries[table->count++] = entry;
    }
}

int device_table_count(const struct device_table *table, enum health health) {
    int count = 0;
    for (int i = 0; i < table->count; i++)
        count += table->entries[i].health == health;
    return count;
}

void device_table_change(struct device_table *table, enum health from, enum health to) {
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].health == from)
            table->entries[i].health = to;
}

static void list_dropped(const struct device_table *table, struct exclusions *exclusions) {
    for (int i = 0; i < table->count && exclusions->count < MAX_GPUS; i++) {
        const struct device_table_entry *entry = &table->entries[i];
        if (entry->health == HEALTH_SOUND)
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
static void translate_list(const struct device_table *table, const struct gpu_identity shown[],
                           int count, const char *list, char *translated) {
    for (char *end = translated; *list;) {
        int number = *list == 'c' ? DEVICE_TABLE_CPU : (int)strtol(list, NULL, 10);
        const struct device_table_entry *entry = find_own(table, number);
        struct label ordinal = label_format("%d", ordinal_among(shown, count, number));
        if (entry && device_table_is_in_use(entry))
            end = stpcpy(stpcpy(end, end == translated ? "" : ","),
                         number == DEVICE_TABLE_CPU ? "cpu" : ordinal.text);
        list += strcspn(list, ",");
        list += *list == ',';
    }
}

enum status device_table_apply(const struct device_table *table, struct device_table_view *view,
                               struct settings *settings, struct error *error) {
    if (table->count == 0)
        return STATUS_OK;
    struct gpu_identity shown[MAX_GPUS];
    int count = 0;
    bool holds_back = false;
    memset(view->idle_ranks, true, (size_t)ranks_count());
    for (int i = 0; i < table->count; i++) {
        const struct device_table_entry *entry = &table->entries[i];
        holds_back |= entry->held_back;
        view->idle_ranks[entry->rank] &= !device_table_is_in_use(entry);
        if (entry->rank == ranks_own() && device_table_is_sound_gpu(entry) && !entry->held_back)
            shown[count++] = entry->gpu;
    }
    list_dropped(table, &view->exclusions);
    view->exclusions.idle_ranks = view->idle_ranks;
    settings->exclusions = &view->exclusions;
    if (count == 0) {
        settings->devices = "cpu";
    } else if (!settings_name_all_gpus(settings)) {
        translate_list(table, shown, count, settings->devices, view->devices);
        settings->devices = view->devices;
    } else if (holds_back) {
        settings->devices = "gpu"; // a retry must not fall back to the CPU
    }
    return device_show_only(shown, count, error);
}
