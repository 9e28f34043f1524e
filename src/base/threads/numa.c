#include "base/threads/numa.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/label.h"
#include "base/text.h"

// A line is long enough to list the cores of a node that has every second one.
struct line {
    char text[4096];
};

static struct line first_line(struct label path) {
    struct line line = {""};
    FILE *file = fopen(path.text, "re");
    if (file && !fgets(line.text, sizeof line.text, file))
        line.text[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

// Adds the cores of a list such as "0-15,32-47" to `cores`.
static void parse_cores(const char *list, cpu_set_t *cores) {
    for (char *rest = NULL; *list >= '0' && *list <= '9'; list = rest + (*rest == ',')) {
        unsigned long core = strtoul(list, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : core;
        for (; core <= last && core < CPU_SETSIZE; core++)
            CPU_SET(core, cores);
    }
}

struct numa_node numa_node_of(const char *address) {
    struct numa_node node = {0};
    struct line line = first_line(label_format("/sys/bus/pci/devices/%s/numa_node", address));
    char *rest = NULL;
    long id = strtol(line.text, &rest, 10);
    if (rest == line.text || id < 0 || id >= MAX_NUMA_NODES)
        return node;
    node.id = (int)id;
    line = first_line(label_format("/sys/devices/system/node/node%ld/cpulist", id));
    parse_cores(line.text, &node.cores);
    return node;
}

bool numa_near_cores(const struct numa_node *node, const cpu_set_t *allowed, cpu_set_t *near) {
    CPU_AND(near, &node->cores, allowed);
    return CPU_COUNT(near) > 0 && !CPU_EQUAL(near, allowed);
}
