// Simulated time. A device does one thing at a time, and the host takes no time at all.
//
// In a paced run a wait ends only when its time has come, and time moves to the earliest wait only
// when every other thread of the process sleeps. A thread that merely lacks a core is not asleep,
// so the load on the machine changes nothing.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sim.h"

struct waiter {
    struct waiter *next;
    double time;
    pthread_cond_t woken;
};

static double now;
static struct waiter *waiters; // earliest first

double sim_now(void) {
    return now;
}

double sim_book(struct device *device, double seconds) {
    double duration = seconds / device->speed;
    device->busy_seconds += duration;
    device->busy_until = (device->busy_until > now ? device->busy_until : now) + duration;
    return device->busy_until;
}

// Adds the number of times that the thread has gone to sleep to `sleeps`.
static bool thread_sleeps(long thread, uint64_t *sleeps) {
    static const char counter[] = "\nvoluntary_ctxt_switches:";
    char path[64], status[8192];
    snprintf(path, sizeof path, "/proc/self/task/%ld/status", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);
    const char *count = strstr(status, counter);
    if (count)
        *sleeps += strtoull(count + strlen(counter), NULL, 10);
    return strstr(status, "\nState:\tS") != NULL;
}

static bool other_threads_sleep(uint64_t *sleeps) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        sim_violation("a paced run needs /proc");
    bool asleep = true;
    long self = syscall(SYS_gettid);
    for (const struct dirent *entry; asleep && (entry = readdir(folder));) {
        long thread = strtol(entry->d_name, NULL, 10);
        asleep = !thread || thread == self || thread_sleeps(thread, sleeps);
    }
    closedir(folder);
    return asleep;
}

// A thread that waits for the compiler sleeps, but is not done.
static bool has_child(void) {
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// One scan can miss a thread that is woken behind it; two that agree cannot.
static bool host_is_idle(void) {
    uint64_t first = 0, second = 0;
    return other_threads_sleep(&first) && !has_child() && other_threads_sleep(&second) &&
           first == second;
}

// Returns whether the host stayed idle while the lock was released.
static bool watch_host(void) {
    uint64_t calls = sim.calls;
    pthread_mutex_unlock(&sim.lock);
    bool idle = host_is_idle();
    if (!idle)
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    pthread_mutex_lock(&sim.lock);
    return idle && calls == sim.calls;
}

static void wait_in_turn(double time) {
    struct waiter self = {.time = time, .woken = PTHREAD_COND_INITIALIZER}, **link = &waiters;
    while (*link && (*link)->time <= time)
        link = &(*link)->next;
    self.next = *link;
    *link = &self;
    do {
        while (waiters != &self)
            pthread_cond_wait(&self.woken, &sim.lock);
    } while (!watch_host() || waiters != &self);
    waiters = self.next;
    if (waiters)
        pthread_cond_signal(&waiters->woken);
    pthread_cond_destroy(&self.woken);
}

void sim_wait_until(double time) {
    if (time <= now)
        return;
    if (sim.paced)
        wait_in_turn(time);
    now = time;
}
