#include "report/watch.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "base/system.h"
#include "report/status_line.h"

#define TICK_NANOSECONDS 200000000
// These are in seconds, and the FIRST_ ones count from a run's start. Lines in a log come at ever
// longer intervals, up to the longest.
#define FIRST_BAR 1.0
#define FIRST_LINE 10.0
#define LONGEST_LINE_INTERVAL 60.0
#define FIRST_READING 2.0
#define READING_INTERVAL 0.5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards these variables and all watches
static struct watch *watches;                            // a list, oldest first
static bool ticking;

static void show_bar(const struct watch *watch, int columns) {
    struct text bar = {0};
    pace_write_bar(&watch->pace, columns, status_line_has_colour(), &bar);
    if (!bar.failed)
        status_line_show(text_string(&bar));
    text_free(&bar);
}

static void show_line(struct watch *watch, double elapsed) {
    struct text line = {0};
    pace_write_line(&watch->pace, &line);
    status_line_hold();
    if (!line.failed)
        fprintf(stderr, "gpubatch: %s\n", text_string(&line));
    status_line_release();
    text_free(&line);
    watch->next_line = elapsed + fmin(elapsed, LONGEST_LINE_INTERVAL);
}

static void read_energy(struct watch *watch, double elapsed) {
    struct energy_reading reading;
    // An earlier run may have left the latest reading.
    if (energy_poll(watch->machine, &reading) && reading.time > watch->start) {
        watch->last = reading;
        if (watch->first.time == 0)
            watch->first = reading;
    }
    watch->next_reading = elapsed + READING_INTERVAL;
}

static void update_watch(struct watch *watch, double now) {
    double elapsed = now - watch->start;
    if (elapsed >= watch->next_reading)
        read_energy(watch, elapsed);
    if (watch->pace.plan->pass_count == 0)
        return;
    pace_observe(&watch->pace, watch->progress, now);
    int columns = elapsed >= FIRST_BAR ? status_line_columns() : 0;
    if (columns > 0 && watch == watches)
        show_bar(watch, columns);
    else if (columns == 0 && elapsed >= watch->next_line)
        show_line(watch, elapsed);
}

static void *tick(void *unused) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&lock);
        for (struct watch *watch = watches; watch; watch = watch->next)
            update_watch(watch, system_seconds());
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

// Returns the link of the list that leads to a watch, or for NULL the link at the list's end.
static struct watch **link_to(const struct watch *watch) {
    struct watch **link = &watches;
    while (*link && *link != watch)
        link = &(*link)->next;
    return link;
}

void watch_start(struct watch *watch, const struct run_request *request,
                 const struct outcome *outcome) {
    double now = system_seconds();
    *watch = (struct watch){.machine = request->machine,
                            .progress = &outcome->progress,
                            .pace = {.plan = request->plan, .first_time = now},
                            .start = now,
                            .next_line = FIRST_LINE,
                            .next_reading = FIRST_READING};
    pthread_mutex_lock(&lock);
    *link_to(NULL) = watch;
    pthread_t thread;
    if (!ticking && pthread_create(&thread, NULL, tick, NULL) == 0) {
        ticking = true;
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&lock);
}

struct energy watch_stop(struct watch *watch) {
    pthread_mutex_lock(&lock);
    if (watch == watches) {
        status_line_hold();
        status_line_release();
    }
    *link_to(watch) = watch->next;
    pthread_mutex_unlock(&lock);
    if (watch->last.time <= watch->first.time)
        return (struct energy){0};
    return (struct energy){(double)(watch->last.millijoules - watch->first.millijoules) / 1000,
                           watch->last.time - watch->first.time};
}
