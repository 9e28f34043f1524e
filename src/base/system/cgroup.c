// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
// where each hierarchy is mounted. See cgroups(7) and proc(5).
#include "base/system/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

// The strings point into a line of mountinfo.
struct mount {
    const char *root; // the group that shows at the mount point: in a container, often its own
    const char *point, *type;
    const char *options; // for cgroup v1, these include the hierarchy's controllers
};

// Returns the number after `prefix` on the first line that starts with it, and sets `*second`, if
// that is not NULL, to the next one. Returns infinity for no limit: "max", -1 or a missing file.
static double read_number(const char *folder, const char *name, const char *prefix,
                          double *second) {
    char path[PATH_MAX + 32], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    double number = 0;
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        char *rest = NULL;
        number = strtod(line + strlen(prefix), &rest);
        if (second)
            *second = strtod(rest, NULL);
        break;
    }
    if (file)
        fclose(file);
    return number > 0 ? number : INFINITY;
}

static void limit_cores(struct cgroup_limits *limits, double quota, double period) {
    if (period > 0 && isfinite(period))
        limits->cores = fmin(limits->cores, quota / period);
}

static void read_v2(const char *folder, struct cgroup_limits *limits) {
    double period = 0, quota = read_number(folder, "cpu.max", "", &period);
    limit_cores(limits, quota, period);
    limits->bytes = fmin(limits->bytes, read_number(folder, "memory.max", "", NULL));
    limits->bytes = fmin(limits->bytes, read_number(folder, "memory.high", "", NULL));
}

static void read_v1_cpu(const char *folder, struct cgroup_limits *limits) {
    limit_cores(limits, read_number(folder, "cpu.cfs_quota_us", "", NULL),
                read_number(folder, "cpu.cfs_period_us", "", NULL));
}

static void read_v1_memory(const char *folder, struct cgroup_limits *limits) {
    double own = read_number(folder, "memory.limit_in_bytes", "", NULL);
    double inherited = read_number(folder, "memory.stat", "hierarchical_memory_limit ", NULL);
    limits->bytes = fmin(limits->bytes, fmin(own, inherited));
}

static const struct controller {
    const char *name; // as a cgroup v1 hierarchy lists it; "" stands for v2, which lists none
    void (*read)(const char *folder, struct cgroup_limits *limits);
    bool visits_ancestors;
} controllers[] = {
    {.name = "", .read = read_v2, .visits_ancestors = true},
    {.name = "cpu", .read = read_v1_cpu, .visits_ancestors = true},
    // The kernel works out which ancestors' limits apply, even those that a container hides.
    {.name = "memory", .read = read_v1_memory},
};

// Returns whether a list with commas has the item. An empty list has only "".
static bool list_has(const char *list, const char *item) {
    for (;; list++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

// Undoes mountinfo's escapes, such as \040 for a space, in place.
static const char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        if (is_escape)
            *to = (char)strtol((char[]){from[1], from[2], from[3], '\0'}, NULL, 8);
        else
            *to = *from;
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

// Splits a line such as "36 27 0:32 /root /point rw shared:9 - cgroup cgroup rw,memory" in place.
static bool parse_mount(char *line, struct mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *root = strsep(&line, " "), *point = strsep(&line, " ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " "); // the mount's source
    const char *options = strsep(&tail, "\n");
    if (!root || !point || !options)
        return false;
    *mount = (struct mount){
        .root = unescape(root), .point = unescape(point), .type = type, .options = options};
    return true;
}

static bool has_controller(const struct mount *mount, const struct controller *controller) {
    if (!*controller->name)
        return strcmp(mount->type, "cgroup2") == 0;
    return strcmp(mount->type, "cgroup") == 0 && list_has(mount->options, controller->name);
}

// Reads the limits of `group` and of those ancestors that the mount shows, if it shows the group.
static void read_group(const struct mount *mount, const char *group,
                       const struct controller *controller, struct cgroup_limits *limits) {
    size_t hidden = strcmp(mount->root, "/") == 0 ? 0 : strlen(mount->root);
    if (strncmp(group, mount->root, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount->point, group + hidden) >= PATH_MAX)
        return;
    for (;;) {
        controller->read(folder, limits);
        char *slash = strrchr(folder + strlen(mount->point), '/');
        if (!slash || !controller->visits_ancestors)
            return;
        *slash = '\0';
    }
}

// Finds the process's group among lines such as "4:cpu,cpuacct:/job/step", and reads its limits.
static void read_hierarchy(const struct mount *mount, const struct controller *controller,
                           struct cgroup_limits *limits) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":"); // the hierarchy's number
        const char *names = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && list_has(names, controller->name))
            read_group(mount, group, controller, limits);
    }
    free(line);
    fclose(file);
}

struct cgroup_limits cgroup_read_limits(void) {
    struct cgroup_limits limits = {.cores = INFINITY, .bytes = INFINITY};
    FILE *file = fopen("/proc/self/mountinfo", "re");
    if (!file)
        return limits;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        struct mount mount;
        if (!parse_mount(line, &mount))
            continue;
        for (size_t i = 0; i < COUNT_OF(controllers); i++)
            if (has_controller(&mount, &controllers[i]))
                read_hierarchy(&mount, &controllers[i], &limits);
    }
    free(line);
    fclose(file);
    return limits;
}
