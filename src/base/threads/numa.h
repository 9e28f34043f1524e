// Which cores lie near a PCI device, on a machine with several NUMA nodes. Linux gives a page to
// the node of the thread that first touches it, so binding a thread places its new memory too.
#ifndef GPUBATCH_BASE_THREADS_NUMA_H
#define GPUBATCH_BASE_THREADS_NUMA_H

#include <sched.h>
#include <stdbool.h>

#define MAX_NUMA_NODES 64

struct numa_node {
    int id;
    cpu_set_t cores; // none if the node is not known
};

// `address` is as sysfs writes it: "0000:3b:00.0".
struct numa_node numa_node_of(const char *address);

// Those of the `allowed` cores that are the node's. False if they are none or all, so that there
// is nothing to gain by binding a thread to them.
bool numa_near_cores(const struct numa_node *node, const cpu_set_t *allowed, cpu_set_t *near);

#endif
