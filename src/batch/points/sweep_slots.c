#include "batch/points/sweep_slots.h"

void sweep_slots_start(struct sweep_slots *slots, const struct machine *machine,
                       const struct settings *settings, size_t points) {
    struct error ignored = {0};
    if (partition_create(machine, points, &slots->partition, &ignored) != STATUS_OK ||
        slots->partition.slots < 2 ||
        pool_create(&slots->pool, slots->partition.slots, &ignored) != STATUS_OK) {
        partition_free(&slots->partition);
        return;
    }
    pthread_mutex_init(&slots->lock, NULL);
    slots->settings = *settings;
    slots->settings.price_per_hour /= slots->partition.slots;
}

void sweep_slots_stop(struct sweep_slots *slots) {
    if (!slots->pool)
        return;
    pool_destroy(slots->pool);
    slots->pool = NULL;
    pthread_mutex_destroy(&slots->lock);
    partition_free(&slots->partition);
}

int sweep_slots_max_open_points(const struct sweep_slots *slots) {
    return slots->pool ? OPEN_POINTS_PER_SLOT * slots->partition.slots : 1;
}

const struct machine *sweep_slots_take_machine(struct sweep_slots *slots) {
    int count = slots->partition.machine_count;
    pthread_mutex_lock(&slots->lock);
    int best = slots->next;
    for (int i = 1; i < count; i++) {
        int other = (slots->next + i) % count;
        best = slots->busy[other] < slots->busy[best] ? other : best;
    }
    slots->busy[best]++;
    slots->next = (best + 1) % count;
    pthread_mutex_unlock(&slots->lock);
    return &slots->partition.machines[best];
}

void sweep_slots_release_machine(struct sweep_slots *slots, const struct machine *machine) {
    pthread_mutex_lock(&slots->lock);
    slots->busy[machine - slots->partition.machines]--;
    pthread_mutex_unlock(&slots->lock);
}
