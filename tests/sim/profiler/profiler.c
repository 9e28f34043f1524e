// Stands in for Nsight Systems: NVTX loads it from NVTX_INJECTION64_PATH. Each start or end of a
// range is a line of the file GPUSIM_RANGES: the thread, the time, and for a start the name.
#include <stdio.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static FILE *ranges;

static int push(const char *name) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    fprintf(ranges, "%d %ld.%09ld %s\n", (int)syscall(SYS_gettid), now.tv_sec, now.tv_nsec, name);
    return 0;
}

static int pop(void) {
    return push("");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    const char *path = getenv("GPUSIM_RANGES");
    NvtxFunctionTable functions = NULL;
    unsigned count = 0;
    ranges = path ? fopen(path, "we") : NULL;
    if (!ranges || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count))
        return 0;
    *functions[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *functions[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
#endif
