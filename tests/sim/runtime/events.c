// Events: each marks a position in a stream.
#include "streams.h"

// A host that only polls never lets a paced clock advance, so this many polls count as a wait.
#define POLLS_PER_WAIT 1000

// Stays known after cudaEventDestroy.
struct CUevent_st {
    struct CUevent_st *next;
    struct device *device;
    cudaStream_t stream; // NULL until recorded
    uint64_t position;
    double time;
    int polls;
    bool timed, destroyed;
};

static cudaEvent_t events;

static void require_live(cudaEvent_t event) {
    cudaEvent_t each = events;
    while (each && each != event)
        each = each->next;
    if (!each || each->destroyed)
        sim_violation("%s was given an event that does not exist", sim_call_name());
}

static bool has_happened(cudaEvent_t event) {
    return !event->stream || event->stream->finished >= event->position;
}

static cudaError_t wait_for(cudaEvent_t event) {
    return event->stream ? sim_synchronize(event->stream, event->position, event->time)
                         : sim_outcome(event->device);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags) {
    sim_enter("cudaEventCreateWithFlags");
    struct device *device = sim_current_device();
    cudaError_t error = sim_outcome(device);
    if (!error) {
        *event = sim_allocate(sizeof **event);
        **event = (struct CUevent_st){
            .next = events, .device = device, .timed = !(flags & cudaEventDisableTiming)};
        events = *event;
    }
    return sim_leave(error);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    sim_enter("cudaEventRecord");
    require_live(event);
    cudaError_t error = sim_outcome(sim_require_stream(stream));
    sim_require_current(event->device, "an event");
    if (!error) {
        event->stream = stream;
        event->position = stream->enqueued;
        event->time = stream->ends_at > sim_now() ? stream->ends_at : sim_now();
        event->polls = 0;
    }
    return sim_leave(error);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    sim_enter("cudaEventSynchronize");
    require_live(event);
    return sim_leave(wait_for(event));
}

static bool poll_succeeds(cudaEvent_t event) {
    if (sim.paced)
        return event->time <= sim_now() || ++event->polls >= POLLS_PER_WAIT;
    return has_happened(event) || sim_random(2);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    sim_enter("cudaEventQuery");
    require_live(event);
    if (!event->stream || sim_outcome(event->device))
        return sim_leave(wait_for(event));
    if (!poll_succeeds(event))
        return sim_leave(cudaErrorNotReady);
    sim_advance(event->stream, event->position);
    return sim_leave(has_happened(event) ? wait_for(event) : cudaErrorNotReady);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    sim_enter("cudaEventElapsedTime");
    require_live(start);
    require_live(end);
    if (start->device != end->device)
        sim_violation("cudaEventElapsedTime was given events of devices %d and %d",
                      start->device->ordinal, end->device->ordinal);
    cudaError_t error = sim_outcome(end->device);
    if (!error && !(start->stream && start->timed && end->stream && end->timed))
        error = cudaErrorInvalidResourceHandle;
    if (!error && !(has_happened(start) && has_happened(end)))
        error = cudaErrorNotReady;
    if (!error)
        *ms = (float)((end->time - start->time) * 1e3);
    return sim_leave(error);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    sim_enter("cudaEventDestroy");
    require_live(event);
    event->destroyed = true;
    return sim_leave(sim_outcome(event->device));
}

void sim_check_event_leaks(void) {
    for (cudaEvent_t each = events; each; each = each->next) {
        if (!each->destroyed)
            sim_violation("leak: an event of device %d", each->device->ordinal);
    }
}
