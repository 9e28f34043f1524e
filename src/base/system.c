#include "base/system.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// What follows `prefix` on the first line of a file that starts with it, or "".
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

// The tightest limit of this process's control group and those above it. A limit is a number, or a
// quota and its period.
static double control_group_limit(const char *name) {
    struct label group = read_field("/proc/self/cgroup", "0::");
    double tightest = INFINITY;
    for (;;) {
        struct label limit =
            read_field(label_format("/sys/fs/cgroup%s/%s", group.text, name).text, "");
        char *rest = NULL;
        double amount = strtod(limit.text, &rest), period = strtod(rest, NULL);
        if (amount > 0)
            tightest = fmin(tightest, period > 0 ? amount / period : amount);
        char *slash = strrchr(group.text, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}

int system_usable_cores(void) {
    return (int)fmin(omp_get_num_procs(), ceil(control_group_limit("cpu.max")));
}

int64_t system_usable_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (int64_t)fmin(installed, control_group_limit("memory.max"));
}

int64_t system_peak_resident_bytes(void) {
    // Not getrusage: its peak includes that of the process that started this one.
    return 1024 * strtoll(read_field("/proc/self/status", "VmHWM").text, NULL, 10);
}

void *system_allocate_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), huge_page = (size_t)2 << 20;
    size_t rounded = (bytes / page + 1) * page;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes >= huge_page ? huge_page : page, rounded) != 0)
        return NULL;
    if (bytes >= huge_page)
        madvise(memory, rounded, MADV_HUGEPAGE); // a hint: failure costs only time
    return memory;
}

uint64_t system_random_word(void) {
    uint64_t word = 0;
    if (getrandom(&word, sizeof word, GRND_NONBLOCK) != (ssize_t)sizeof word)
        word = (uint64_t)(system_seconds() * 1e9) * 0x9e3779b97f4a7c15U + (uint64_t)getpid();
    return word;
}
