#include "streams.h"

#include <stdlib.h>
#include <unistd.h>

#include "driver.h"
#include "memory.h"

#define CULPRIT_DELAY_MICROSECONDS 5000

static cudaStream_t streams;

static void require_live(cudaStream_t stream) {
    cudaStream_t each = streams;
    while (each && each != stream)
        each = each->next;
    if (!each || each->destroyed)
        sim_violation("%s was given %s", sim_call_name(),
                      stream ? "a stream that does not exist" : "the default stream");
}

struct device *sim_require_stream(cudaStream_t stream) {
    require_live(stream);
    sim_require_current(stream->device, "a stream");
    return stream->device;
}

void sim_enqueue(cudaStream_t stream, struct operation *operation, double seconds) {
    *(stream->first ? &stream->last->next : &stream->first) = operation;
    stream->last = operation;
    stream->enqueued++;
    sim_note_cores(&stream->device->cores);
    stream->ends_at = sim_book(stream->device, seconds);
}

static void drop_first(cudaStream_t stream) {
    struct operation *operation = stream->first;
    stream->first = operation->next;
    stream->finished++;
    free(operation);
}

void sim_fail_device(struct device *device, cudaError_t error) {
    for (struct device *each = sim.devices; each < sim.devices + sim.device_count; each++) {
        if (!each->sticky_error && (each == device || sim.spreads))
            each->sticky_error = error;
    }
    for (cudaStream_t each = streams; each; each = each->next) {
        while (each->device->sticky_error && each->first)
            drop_first(each);
    }
}

static void run_first(cudaStream_t stream) {
    struct device *device = stream->device;
    device->hung = device->hung || sim_fault_strikes(device, device->hang);
    if (device->hung)
        return;
    cudaError_t error = sim_fault_strikes(device, device->lose)
                            ? cudaErrorLaunchFailure
                            : stream->first->run(stream->first, device);
    device->operations++;
    drop_first(stream);
    if (error)
        sim_fail_device(device, error);
}

// Any stream of the device that has work, or NULL.
static cudaStream_t pick_busy_stream(const struct device *device) {
    cudaStream_t picked = NULL;
    uint32_t seen = 0;
    for (cudaStream_t each = streams; each; each = each->next) {
        if (each->device == device && each->first && sim_random(++seen) == 0)
            picked = each;
    }
    return picked;
}

void sim_advance(cudaStream_t stream, uint64_t count) {
    struct device *device = stream->device;
    if (stream->finished >= count)
        return;
    sim_set_memory_open(device, true);
    // Other streams cut in often enough to interleave, and seldom enough that most work is late.
    while (stream->finished < count && !device->hung)
        run_first(sim_random(3) ? stream : pick_busy_stream(device));
    sim_set_memory_open(device, false);
}

static void finish(cudaStream_t stream, uint64_t count) {
    bool was_sound = !stream->device->sticky_error;
    sim_advance(stream, count);
    if (stream->finished < count) {
        sim.stalled = sim.spreads;
        sim_hang();
    }
    // The thread of the device that failed is slow to hear of it, so a sound one's reports first.
    if (was_sound && stream->device->sticky_error && sim.spreads) {
        pthread_mutex_unlock(&sim.lock);
        usleep(CULPRIT_DELAY_MICROSECONDS);
        pthread_mutex_lock(&sim.lock);
    }
}

cudaError_t sim_synchronize(cudaStream_t stream, uint64_t count, double time) {
    cudaError_t error = sim_outcome(stream->device);
    if (error) {
        // A wait fails only when the device has, so no work is left running behind it.
        sim_fail_device(stream->device, error);
        return error;
    }
    sim_wait_until(time);
    finish(stream, count);
    return stream->device->sticky_error;
}

void sim_finish_device(struct device *device) {
    for (cudaStream_t stream; (stream = pick_busy_stream(device));)
        finish(stream, stream->finished + 1);
}

bool sim_stream_uses(cudaStream_t stream, const void *host, size_t size) {
    for (const struct operation *each = stream->first; each; each = each->next) {
        if (each->host && ranges_overlap(each->host, each->host_size, host, size))
            return true;
    }
    return false;
}

bool sim_copy_is_pending(const void *host, size_t size) {
    for (cudaStream_t each = streams; each; each = each->next) {
        if (sim_stream_uses(each, host, size))
            return true;
    }
    return false;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    (void)flags; // they relate a stream to the default stream, which is not simulated
    sim_enter("cudaStreamCreateWithFlags");
    struct device *device = sim_current_device();
    cudaError_t error = sim_outcome(device);
    if (!error) {
        *pStream = sim_allocate(sizeof **pStream);
        **pStream = (struct CUstream_st){.next = streams, .device = device};
        streams = *pStream;
    }
    return sim_leave(error);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    sim_enter("cudaStreamSynchronize");
    require_live(stream);
    return sim_leave(sim_synchronize(stream, stream->enqueued, stream->ends_at));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    sim_enter("cudaStreamDestroy");
    require_live(stream);
    stream->destroyed = true;
    return sim_leave(sim_outcome(stream->device));
}

void sim_check_stream_leaks(void) {
    for (cudaStream_t each = streams; each; each = each->next) {
        if (!each->destroyed)
            sim_violation("leak: a stream of device %d", each->device->ordinal);
    }
}
