#include "device/cuda/kernel_usage.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/shape.h"

// These hold for every compute capability from 7.0 on. A multiprocessor's registers lie in four
// partitions, and a warp takes them from one partition, in units of 256 (cuda_occupancy.h).
#define PARTITIONS 4
#define REGISTERS_PER_PARTITION 16384
#define REGISTER_UNIT 256
#define WARP_THREADS 32
#define MOST_BLOCK_THREADS 1024
#define MOST_LOCAL_BYTES (512 << 10)
// A context starts with this much local memory for each thread.
#define FIRST_STACK_BYTES 1024

static int64_t threads_for_registers(int64_t registers) {
    int64_t per_warp =
        divide_up(max_int64(registers, 1) * WARP_THREADS, REGISTER_UNIT) * REGISTER_UNIT;
    return min_int64(REGISTERS_PER_PARTITION / per_warp * PARTITIONS * WARP_THREADS,
                     MOST_BLOCK_THREADS);
}

// Returns the text that follows the first `name` between `before` and `after`, or "".
static const char *find_entry(const char *text, const char *before, const char *name, char after) {
    size_t length = strlen(name);
    while ((text = strstr(text, before))) {
        text += strlen(before);
        if (strncmp(text, name, length) == 0 && text[length] == after)
            return text + length;
    }
    return "";
}

// __launch_bounds__(n) becomes ".maxntid n, 1, 1", between the kernel's parameters and its body.
static int64_t launch_bound(const char *ptx, const char *name) {
    static const char directive[] = ".maxntid";
    const char *entry = find_entry(ptx, ".entry ", name, '(');
    const char *bound = memmem(entry, strcspn(entry, "{"), directive, strlen(directive));
    return bound ? strtol(bound + strlen(directive), NULL, 10) : MOST_BLOCK_THREADS;
}

struct kernel_usage kernel_usage_from_report(const struct compiler_output *compiled,
                                             const char *name) {
    const char *report = find_entry(text_string(&compiled->log), COMPILER_REPORT_ENTRY, name, '\'');
    int64_t registers = max_int64(compiler_reported(report, " registers"), 0);
    return (struct kernel_usage){
        .registers = (int)registers,
        .local_bytes = (int)max_int64(compiler_reported(report, " bytes stack frame"), 0),
        .most_threads = (int)min_int64(threads_for_registers(registers),
                                       launch_bound(text_string(&compiled->ptx), name))};
}

enum status kernel_usage_from_driver(CUfunction function, int ordinal, struct kernel_usage *usage,
                                     struct error *error) {
    TRY(DRIVER(ordinal, error, cuFuncGetAttribute, &usage->registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
               function));
    TRY(DRIVER(ordinal, error, cuFuncGetAttribute, &usage->local_bytes,
               CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
    return DRIVER(ordinal, error, cuFuncGetAttribute, &usage->most_threads,
                  CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
}

enum status kernel_usage_check(struct kernel_usage usage, const struct routine_kernel *kernel,
                               const struct gpu *gpu, struct place place, struct error *error) {
    if (kernel->threads > usage.most_threads) {
        struct label reason = usage.most_threads < threads_for_registers(usage.registers)
                                  ? label_format("its __launch_bounds__")
                                  : label_format("its %d registers a thread", usage.registers);
        return fail_at(error, place,
                       "the kernel '%s' cannot launch blocks of %d threads on device %d: %s allow "
                       "%d; set `block: %d`, or declare it with __launch_bounds__(%d)",
                       kernel->name, kernel->threads, device_number(gpu->ordinal), reason.text,
                       usage.most_threads, usage.most_threads, kernel->threads);
    }
    // CUDA sets local memory aside for as many threads as the GPU can hold at once.
    int64_t resident_threads = (int64_t)gpu->multiprocessors * gpu->threads_per_multiprocessor;
    int64_t most_local = min_int64(gpu->memory / resident_threads, MOST_LOCAL_BYTES);
    if (usage.local_bytes > most_local)
        return fail_at(error, place,
                       "the kernel '%s' cannot launch on device %d: a thread takes %s of local "
                       "memory, and %s is the most; make its local arrays smaller",
                       kernel->name, device_number(gpu->ordinal),
                       label_format_bytes(usage.local_bytes).text,
                       label_format_bytes((double)most_local).text);
    return STATUS_OK;
}

enum status kernel_usage_reserve(struct kernel_usage usage, int ordinal, struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // so that the limit only rises
    if (usage.local_bytes <= FIRST_STACK_BYTES)
        return STATUS_OK;
    struct error failure = {0};
    size_t limit = 0, wanted = (size_t)usage.local_bytes;
    pthread_mutex_lock(&lock);
    if (CUDA(ordinal, &failure, cudaDeviceGetLimit, &limit, cudaLimitStackSize) == STATUS_OK &&
        limit < wanted)
        CUDA(ordinal, &failure, cudaDeviceSetLimit, cudaLimitStackSize, wanted);
    pthread_mutex_unlock(&lock);
    // Whatever else went wrong, the launch either overcomes it or meets it again.
    return failure.cause == CAUSE_GPU_MEMORY ? fail_like(error, &failure) : STATUS_OK;
}
