#include "device/trace.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

// Starts NVTX explicitly. Otherwise it looks for a profiler in its first range, and races with
// other threads that begin theirs.
static void find_profiler(void) {
    nvtxInitialize(NULL);
}

void trace_begin(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_profiler);
    nvtxRangePushA(name);
}

void trace_end(void) {
    nvtxRangePop();
}
#else
void trace_begin(const char *name) {
    (void)name;
}

void trace_end(void) {
}
#endif
