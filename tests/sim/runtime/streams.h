// Streams, and the work that waits in them. Nothing runs until the host waits for it or for other
// work on its device, so a host that does not wait meets poison.
#ifndef GPUBATCH_SIM_RUNTIME_STREAMS_H
#define GPUBATCH_SIM_RUNTIME_STREAMS_H

#include "sim.h"

// The head of a larger struct from sim_allocate, which its stream frees.
struct operation {
    struct operation *next;
    // Runs with the device's memory open. An error becomes the device's sticky error.
    cudaError_t (*run)(struct operation *operation, struct device *device);
    // The pinned memory that it reads or writes, if any.
    const void *host;
    size_t host_size;
};

// Stays known after cudaStreamDestroy, which leaves its work to finish.
struct CUstream_st {
    struct CUstream_st *next;
    struct device *device;
    struct operation *first, *last;
    uint64_t enqueued, finished;
    double ends_at; // simulated seconds
    bool destroyed;
};

// It is a violation unless `stream` is a live stream of the current device, which is returned.
struct device *sim_require_stream(cudaStream_t stream);
// `seconds` is the simulated time that the operation takes at speed 1.
void sim_enqueue(cudaStream_t stream, struct operation *operation, double seconds);
// Runs a stream until `count` of its operations have finished, or its device fails or hangs.
void sim_advance(cudaStream_t stream, uint64_t count);
// The same as the host sees it: lets simulated time reach `time`, and on a hung device never
// returns. Returns the call's outcome.
cudaError_t sim_synchronize(cudaStream_t stream, uint64_t count, double time);
// Ends a device, and all others if errors spread: the waiting work is dropped, and calls return
// `error` from now on.
void sim_fail_device(struct device *device, cudaError_t error);
void sim_finish_device(struct device *device);

bool sim_stream_uses(cudaStream_t stream, const void *host, size_t size);
bool sim_copy_is_pending(const void *host, size_t size);

void sim_check_stream_leaks(void);
void sim_check_event_leaks(void);

#endif
