#include "machine/partition.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "job/language/user_kernels.h"

// A small run mostly waits for its GPU's answers, so several fill each other's gaps.
#define SLOTS_PER_GPU 8
// This is four default chunks. A smaller array cannot keep several GPUs busy.
#define SMALL_ARRAY_BYTES ((size_t)64 << 20)

// Every GPU has a worker and the pool a thread, even where --threads is lower.
static int threads_in_all(const struct machine *machine) {
    const struct concurrency *at_once = &machine->limits.concurrency;
    return at_once->gpus + at_once->cpu_workers + machine->pool_threads;
}

// A run on a GPU takes two threads: its worker, and one to read, check and write.
static int count_slots(const struct machine *machine, size_t runs) {
    int64_t gpus = machine->limits.concurrency.gpus, slots = threads_in_all(machine);
    if (gpus > 0)
        slots = min_int64(slots / 2, gpus * SLOTS_PER_GPU);
    return (int)min_int64(min_int64(slots, MAX_SWEEP_SLOTS), (int64_t)runs);
}

static void make_part(struct machine *part, const struct machine *whole, const struct gpu *gpu,
                      int slots) {
    int threads = threads_in_all(whole) / slots;
    *part = *whole;
    part->entry_count = 1;
    part->entries[0] = (struct machine_entry){.gpu = gpu, .threads = gpu ? 1 : threads};
    part->threads = threads;
    part->pool_threads = gpu ? threads - 1 : 0;
    struct plan_limits *limits = &part->limits;
    limits->host_memory /= slots;
    if (gpu)
        limits->workers_per_gpu *= (int)divide_up(slots, limits->concurrency.gpus);
    limits->concurrency.gpus = gpu ? 1 : 0;
    limits->concurrency.cpu_workers = gpu ? 0 : threads;
}

enum status partition_create(const struct machine *machine, size_t runs,
                             struct partition *partition, struct error *error) {
    *partition = (struct partition){0};
    int gpus = machine->limits.concurrency.gpus, slots = count_slots(machine, runs);
    if (slots < 2)
        return STATUS_OK;
    partition->machines = calloc((size_t)max_int64(gpus, 1), sizeof *partition->machines);
    if (!partition->machines)
        return fail_memory(error);
    partition->slots = slots;
    for (int i = 0; i < machine->entry_count; i++)
        if (gpus > 0 ? machine->entries[i].gpu != NULL : i == 0)
            make_part(&partition->machines[partition->machine_count++], machine,
                      machine->entries[i].gpu, slots);
    return STATUS_OK;
}

void partition_free(struct partition *partition) {
    free(partition->machines);
    *partition = (struct partition){0};
}

// Returns the most files that a run has open: its inputs, its twins, a record, and for each output
// the file, its folder and its lock.
static size_t descriptors_of(const struct job *job) {
    size_t count = 2 + 3 * job->file_count + (job->kernels ? job->kernels->function_count : 0);
    for (size_t i = 0; i < job->input_count; i++)
        count += job->inputs[i].source->file_count;
    return count;
}

bool partition_suits_job(const struct job *job, int open_jobs) {
    for (int id = 0; id < job->graph.node_count; id++)
        if (node_bytes(job->graph.nodes[id]) > SMALL_ARRAY_BYTES)
            return false;
    // A quarter of the descriptors is left to CUDA and the rest of the process.
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           descriptors_of(job) * (size_t)open_jobs <= limit.rlim_cur / 4 * 3;
}
