// These functions mark named ranges of a thread's time, which Nsight Systems shows. They do nothing
// without a profiler, or in a build whose toolkit has no NVTX. cuda/trace.c implements them, or
// else no_cuda.c.
#ifndef GPUBATCH_DEVICE_TRACE_H
#define GPUBATCH_DEVICE_TRACE_H

// Begins a range. Ranges nest, and each must end on the thread that began it.
void trace_begin(const char *name);
void trace_end(void);

#endif
