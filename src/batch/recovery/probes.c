#include "batch/recovery/probes.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/host.h"
#include "base/threads/interrupt.h"
#include "machine/ranks.h"

// A probe has little more to do than to start CUDA, so it needs less time than a job's call may.
#define LONGEST_SECONDS 120.0
// A killed probe that is stuck in the driver is left behind after this long.
#define DYING_SECONDS 5.0
#define TICK_SECONDS 0.002

// This lies in memory that the probe's process shares.
struct probe {
    struct device_table_entry *entry;
    pid_t process; // 0 unless it is running
    bool answered; // `error` is the probe's result
    struct error error;
};

// The probe gives up the command's output, so that a reader of that never waits for a stuck one.
static _Noreturn void be_probe(struct probe *probe, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    if (getppid() == parent && device_show_only(&probe->entry->gpu, 1, &probe->error) == STATUS_OK)
        device_probe(0, &probe->error);
    probe->answered = true;
    _exit(0);
}

static void start(struct probe *probe) {
    *probe = (struct probe){.entry = probe->entry};
    pid_t parent = getpid(), process = fork();
    if (process == 0)
        be_probe(probe, parent);
    if (process > 0)
        probe->process = process;
    else
        probe->answered = true;
}

// A signal is still pending if the thread that waits for signals has yet to start.
static bool is_signalled(void) {
    sigset_t pending;
    return interrupt_is_requested() || (sigpending(&pending) == 0 && !sigisemptyset(&pending));
}

// Waits for the probes' processes to end, since only then are their GPUs free. It counts ticks, so
// that time spent suspended does not count.
static void await(struct probe probes[], int count, double seconds) {
    for (int64_t ticks = llround(seconds / TICK_SECONDS); ticks > 0 && !is_signalled(); ticks--) {
        bool running = false;
        for (struct probe *probe = probes; probe < probes + count; probe++) {
            if (probe->process && waitpid(probe->process, NULL, WNOHANG) != 0)
                probe->process = 0;
            running |= probe->process != 0;
        }
        if (!running)
            return;
        usleep((useconds_t)(TICK_SECONDS * 1e6));
    }
}

// Runs probes side by side, and returns how many of them hung.
static int run_together(struct probe probes[], int count, double limit) {
    for (int i = 0; i < count; i++)
        start(&probes[i]);
    await(probes, count, limit);
    int hung = 0;
    for (struct probe *probe = probes; probe < probes + count; probe++) {
        int number = probe->entry->gpu.number;
        if (probe->process) {
            kill(probe->process, SIGKILL);
            fail_because(&probe->error, CAUSE_GPU_HANG,
                         "device %d: hung: no answer for %g s to a probe", number, limit);
            hung++;
        } else if (!probe->answered) {
            fail_because(&probe->error, CAUSE_GPU_FAULT, "device %d: a probe of it crashed",
                         number);
        }
    }
    await(probes, count, DYING_SECONDS);
    return hung;
}

static void accuse(const struct probe *probe) {
    struct device_table_entry *entry = probe->entry;
    struct label rank = label_format("rank %d on %.64s: ", ranks_own(), host_name().text);
    entry->health = HEALTH_SUSPECT;
    entry->is_full = probe->error.cause == CAUSE_GPU_MEMORY;
    snprintf(entry->cause, sizeof entry->cause, "%.100s%.400s", ranks_count() > 1 ? rank.text : "",
             probe->error.message);
}

bool probes_run(struct device_table *table, double gpu_timeout) {
    size_t size = MAX_GPUS * sizeof(struct probe);
    struct probe *probes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (probes == MAP_FAILED)
        return true;
    int count = 0;
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].rank == ranks_own() && device_table_is_sound_gpu(&table->entries[i]))
            probes[count++].entry = &table->entries[i];
    double limit = gpu_timeout > 0 ? fmin(gpu_timeout, LONGEST_SECONDS) : LONGEST_SECONDS;
    // The probe of a hung GPU can hold a lock of the driver, for which the others then wait. So if
    // several hang, each of those gets another turn, alone.
    bool in_doubt = run_together(probes, count, limit) > 1;
    for (int i = 0; i < count; i++) {
        if (in_doubt && probes[i].error.cause == CAUSE_GPU_HANG && !is_signalled())
            run_together(&probes[i], 1, limit);
        if (error_is_of_gpu(&probes[i].error) && !is_signalled())
            accuse(&probes[i]);
    }
    munmap(probes, size);
    return !is_signalled();
}
