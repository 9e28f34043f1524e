#include "base/system.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/system/cgroup.h"

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Returns what follows `prefix` on the first line of a file that starts with it, or "".
static struct label read_field(const char *path, const char *prefix) {
    struct label line, field = {""};
    FILE *file = fopen(path, "re");
    while (file && fgets(line.text, sizeof line.text, file)) {
        if (strncmp(line.text, prefix, strlen(prefix)) == 0) {
            const char *value = line.text + strlen(prefix);
            value += strspn(value, " \t:");
            field = label_format("%.*s", (int)strcspn(value, "\n"), value);
            break;
        }
    }
    if (file)
        fclose(file);
    return field;
}

struct label system_processor_name(void) {
    struct label name = read_field("/proc/cpuinfo", "model name");
    return name.text[0] ? name : label_format("unknown processor");
}

static struct cgroup_limits limits;

static void read_limits(void) {
    limits = cgroup_read_limits();
}

// Reads the limits only once: that opens many files, and callers ask for each input and each run.
static struct cgroup_limits cached_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_limits);
    return limits;
}

int system_usable_cores(void) {
    return (int)fmin(omp_get_num_procs(), ceil(cached_limits().cores));
}

int64_t system_usable_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (int64_t)fmin(installed, cached_limits().bytes);
}

int64_t system_peak_resident_bytes(void) {
    // getrusage would not do: its peak includes that of the process that started this one.
    return 1024 * strtoll(read_field("/proc/self/status", "VmHWM").text, NULL, 10);
}

void *system_allocate_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), huge_page = (size_t)2 << 20;
    size_t rounded = (bytes / page + 1) * page;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes >= huge_page ? huge_page : page, rounded) != 0)
        return NULL;
    if (bytes >= huge_page)
        madvise(memory, rounded, MADV_HUGEPAGE); // only a hint, so a failure is harmless
    return memory;
}

uint64_t system_random_word(void) {
    uint64_t word = 0;
    if (getrandom(&word, sizeof word, GRND_NONBLOCK) != (ssize_t)sizeof word)
        word = (uint64_t)(system_seconds() * 1e9) * 0x9e3779b97f4a7c15U + (uint64_t)getpid();
    return word;
}
