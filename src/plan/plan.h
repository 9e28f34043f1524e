// A plan runs a job's graph as passes over chunks of rows. This is the entrance to src/plan.
//
// An array is either stored (array_table.h), or streamed: any span of it can be computed on demand.
// A pass streams all the arrays and reductions whose stored inputs exist by then. Every chunk of a
// pass runs the same program (program.h) in a block of memory of its own (chunk_layout.h), so
// chunks may go to any worker in any order.
//
// The planner's stages come in this order: placement.c chooses what is stored, grouping.c groups
// sinks into passes, lower.c and fuse.c write each program, lifetime.c finds when each array
// exists, size.c and layout.c size the chunks, and reuse.c chooses what the GPUs keep between
// passes. If a pass does not fit its budgets, relief.c changes a placement, and the stages run
// again.
#ifndef GPUBATCH_PLAN_PLAN_H
#define GPUBATCH_PLAN_PLAN_H

#include "job/job.h"
#include "plan/array_table.h"
#include "plan/chunk_layout.h"

// Concurrency says how many chunks are in memory at once.
struct concurrency {
    int gpus;    // workers that drive a GPU
    int streams; // chunks that each of those keeps in flight
    int cpu_workers;
    int checks;           // chunks that are checked at once
    int checking_threads; // threads that share each check
};

struct pass {
    struct pass_program program;
    struct chunk_layout layout;       // for the workers' chunks
    struct chunk_layout check_layout; // for the parts of a chunk that a check's threads share out
    struct concurrency concurrency;
    double host_bytes, device_bytes; // peak memory on the host, and on each GPU
    double read_bytes, result_bytes; // what all chunks together read, and hand back
    double store_read_bytes;         // the part of `read_bytes` that comes from stored arrays
    double stored_bytes; // host memory that the stored arrays and the sources' cache take meanwhile
};

struct memory_sizes {
    double host, device; // bytes on the host, and on each GPU
};

// A plan borrows its job. All else lives in its arena, until plan_free.
struct plan {
    struct arena arena;
    const struct job *job;
    struct array_table arrays;
    struct pass *passes;
    int pass_count;
    // Slots that earlier passes and runs left on the GPUs may stay if they take no more than this.
    struct memory_sizes keep;
    int workers_per_gpu; // as in its limits
    double device_bytes; // the most that any pass takes of each GPU
    double hold_bytes;   // what each GPU may use beside that, to hold arrays for later passes
};

struct plan_limits {
    int64_t chunk_size;                 // bytes; 0 lets the planner choose
    int64_t host_memory, device_memory; // budgets that the plan must keep
    bool gpus_use_host_memory;          // what the GPUs take also counts against `host_memory`
    int64_t grid_blocks;                // the most blocks in one launch; 0 is no limit
    int workers_per_gpu;                // the most workers that share one GPU's memory
    struct concurrency concurrency;     // what is wanted; the budgets may lower it
};

// Plans a job. Fails with STATUS_INVALID if it cannot fit the limits. Call plan_free either way.
enum status plan_make(struct plan *plan, const struct job *job, const struct plan_limits *limits,
                      struct error *error);
void plan_free(struct plan *plan);

// Returns whether a GPU should keep each chunk's part of a buffer's array for a later pass.
bool plan_holds_buffer(const struct plan *plan, const struct pass_program *program, int buffer);
// Lays a pass out for chunks of `rows` rows, in `arena`. Returns false if memory runs out.
bool plan_lay_out_pass(const struct pass *pass, int64_t rows, struct arena *arena,
                       struct chunk_layout *layout);
// Returns how much of a GPU's memory a block of `bytes` really takes.
double plan_in_device_pages(size_t bytes);

#endif
