// What a simulated cubin and the simulated runtime know of each other. Compiles as C, and as C++
// without system headers.
#ifndef GPUBATCH_SIM_MODULE_ABI_H
#define GPUBATCH_SIM_MODULE_ABI_H

#define SIM_MAX_PARAMETERS 64
#define SIM_BALLOT (-1)
// Simulated PTX is this line, then the cubin with each byte as two letters from `a` to `p`.
#define SIM_PTX_HEADER "// Not PTX: the simulator compiles for the host.\n"

struct sim_index {
    unsigned x, y, z;
};

// Where a kernel's source calls a barrier, a shuffle or a trap.
struct sim_site {
    const char *file;
    int line;
};

// Exported as `sim_module`. The runtime fills all but the first three fields.
struct sim_module {
    int architecture; // 90 for sm_90
    char *shared_start, *shared_end;
    struct sim_index thread, block, block_size, grid_size;
    // Waits for the whole block. Returns how many of its threads passed a true `predicate`.
    int (*barrier)(int predicate, struct sim_site site);
    // Waits for the lanes in `mask`. Returns the `value` of lane `source`, or for SIM_BALLOT one
    // bit for each lane whose value is not zero.
    unsigned long (*exchange)(unsigned mask, unsigned long value, int source, struct sim_site site);
    void (*trap)(void);
};

// Exported as `sim_kernel_NAME`.
struct sim_kernel {
    void (*call)(void **arguments);
    int max_block_size;
    int parameter_count;
    unsigned parameter_sizes[SIM_MAX_PARAMETERS];
};

#endif
