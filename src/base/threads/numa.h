// These functions find the cores that lie near a PCI device, on a machine with several NUMA nodes.
// Linux gives a page to the node of the thread that first touches it, so binding a thread places
// its new memory too.
#ifndef GPUBATCH_BASE_THREADS_NUMA_H
#define GPUBATCH_BASE_THREADS_NUMA_H

#include <sched.h>
#include <stdbool.h>

#define MAX_NUMA_NODES 64

struct numa_node {
    int id;
    cpu_set_t cores; // empty if the node is not known
};

// Returns the node of a PCI device. `address` is spelt as in sysfs: "0000:3b:00.0".
struct numa_node numa_node_of(const char *address);

// Sets `near` to those of the `allowed` cores that belong to the node. Returns false if that is
// none or all of them, since binding a thread would then gain nothing.
bool numa_near_cores(const struct numa_node *node, const cpu_set_t *allowed, cpu_set_t *near);

#endif
