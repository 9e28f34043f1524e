// This module finds the limits that Linux's control groups put on the process, as containers, Slurm
// and systemd set them. It knows cgroup v1 and v2, and keeps nothing.
#ifndef GPUBATCH_BASE_SYSTEM_CGROUP_H
#define GPUBATCH_BASE_SYSTEM_CGROUP_H

// Each is the tightest limit of the process's groups and their ancestors, or infinity.
struct cgroup_limits {
    double cores; // CPU time per unit of time on the clock, so it may be a fraction
    double bytes; // the memory above which the kernel throttles or kills the process
};

// Reads the limits. A file that is missing or cannot be read sets no limit.
struct cgroup_limits cgroup_read_limits(void);

#endif
