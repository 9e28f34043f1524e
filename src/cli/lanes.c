#include "cli/lanes.h"

void lanes_start(struct lanes *lanes, const struct machine *machine,
                 const struct settings *settings, size_t points) {
    struct error ignored = {0};
    if (partition_create(machine, points, &lanes->partition, &ignored) != STATUS_OK ||
        lanes->partition.slots < 2 ||
        pool_create(&lanes->pool, lanes->partition.slots, &ignored) != STATUS_OK) {
        partition_free(&lanes->partition);
        return;
    }
    pthread_mutex_init(&lanes->lock, NULL);
    lanes->settings = *settings;
    lanes->settings.price_per_hour /= lanes->partition.slots;
}

void lanes_stop(struct lanes *lanes) {
    if (!lanes->pool)
        return;
    pool_destroy(lanes->pool);
    lanes->pool = NULL;
    pthread_mutex_destroy(&lanes->lock);
    partition_free(&lanes->partition);
}

const struct machine *lanes_take_machine(struct lanes *lanes) {
    int count = lanes->partition.machine_count;
    pthread_mutex_lock(&lanes->lock);
    int best = lanes->next;
    for (int i = 1; i < count; i++) {
        int other = (lanes->next + i) % count;
        best = lanes->busy[other] < lanes->busy[best] ? other : best;
    }
    lanes->busy[best]++;
    lanes->next = (best + 1) % count;
    pthread_mutex_unlock(&lanes->lock);
    return &lanes->partition.machines[best];
}

void lanes_leave_machine(struct lanes *lanes, const struct machine *machine) {
    pthread_mutex_lock(&lanes->lock);
    lanes->busy[machine - lanes->partition.machines]--;
    pthread_mutex_unlock(&lanes->lock);
}
