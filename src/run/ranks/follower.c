#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "run/epoch.h"
#include "run/ranks/protocol.h"
#include "run/ranks/roles.h"

#define POLL_MICROSECONDS 2000
#define POLLS_PER_PROGRESS 250

// A heading and its bytes must not be parted by another thread's.
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

static void send_message(struct message message, const void *bytes) {
    pthread_mutex_lock(&sending);
    ranks_send(LEADER, &message, sizeof message);
    ranks_send(LEADER, bytes, message.bytes);
    pthread_mutex_unlock(&sending);
}

static void forward_output(const struct job_output *wanted, size_t index, struct span span,
                           const char *elements) {
    int64_t size = (int64_t)dtypes[wanted->node->dtype].size;
    int64_t unit = wanted->is_selection ? wanted->node->shape.lengths[1] : 1;
    int64_t step = max_int64(MESSAGE_BYTES / size / max_int64(unit, 1), 1) * unit;
    for (int64_t done = 0; done < span.count; done += step) {
        struct span piece = {span.first + done, min_int64(step, span.count - done)};
        send_message(
            (struct message){MESSAGE_OUTPUT, (int)index, piece, (size_t)(piece.count * size)},
            elements + done * size);
    }
}

struct messenger {
    struct execution *execution;
    int64_t told_rows; // guarded by `sending`
    bool ended;        // likewise; nothing may follow the last message
};

static void send_progress(struct messenger *messenger, bool last) {
    pthread_mutex_lock(&sending);
    int64_t rows = atomic_load(&messenger->execution->outcome->progress.rows);
    struct message message = {MESSAGE_PROGRESS, .span.count = rows - messenger->told_rows};
    if (!messenger->ended && message.span.count > 0)
        ranks_send(LEADER, &message, sizeof message);
    messenger->told_rows = rows;
    messenger->ended |= last;
    pthread_mutex_unlock(&sending);
}

static void *await_stop(void *context) {
    struct messenger *messenger = context;
    for (int64_t polls = 1; ranks_poll() < 0; polls++) {
        usleep(POLL_MICROSECONDS);
        if (polls % POLLS_PER_PROGRESS == 0)
            send_progress(messenger, false);
    }
    bool cancels = false;
    ranks_receive(LEADER, &cancels, sizeof cancels);
    close_epoch(messenger->execution);
    // The leader has the cause. Its own error outranks this one, or came first.
    if (cancels)
        execution_report(messenger->execution,
                         &(struct error){STATUS_INTERRUPTED, .message = "stopped by rank 0"});
    return NULL;
}

static void send_rows(const struct execution *execution, struct span rows, struct span spans[]) {
    const struct pass *pass = execution->pass;
    pass_spans(pass, rows, spans);
    for (int i = 0; i < pass->sink_count; i++) {
        const struct sink *sink = &pass->sinks[i];
        if (sink->kind != SINK_WHOLE)
            continue;
        struct span bytes = sink_bytes(pass, sink, spans);
        send_message((struct message){MESSAGE_ARRAY, sink->node->id, bytes, (size_t)bytes.count},
                     execution->wholes[sink->node->id] + bytes.first);
    }
    send_message((struct message){MESSAGE_ROWS, .span = rows}, NULL);
}

static void send_report(struct execution *execution, double seconds) {
    const struct machine *machine = execution->machine;
    struct outcome *outcome = execution->outcome;
    struct rank_report report = {.signalled = interrupt_is_requested(),
                                 .seconds = seconds,
                                 .worker_count = machine->entry_count};
    struct worker_outcome workers[MAX_DEVICE_ENTRIES];
    // In every epoch: this rank may read copies, of which a checkpoint knows nothing. A change
    // explains any other failure.
    check_inputs(execution->plan->job, &report.error);
    pthread_mutex_lock(&execution->lock);
    if (report.error.status == STATUS_OK)
        report.error = outcome->error;
    memcpy(report.stage_seconds, outcome->stage_seconds, sizeof report.stage_seconds);
    for (int i = 0; i < machine->entry_count; i++)
        workers[i] = describe_worker(machine, outcome, i);
    pthread_mutex_unlock(&execution->lock);
    send_message((struct message){MESSAGE_REPORT, .bytes = sizeof report}, &report);
    ranks_send(LEADER, workers, (size_t)machine->entry_count * sizeof *workers);
}

static void serve_epoch(struct execution *execution) {
    const struct pass *pass = execution->pass;
    struct messenger messenger = {execution, atomic_load(&execution->outcome->progress.rows),
                                  false};
    double start = system_seconds();
    execution->epoch_deadline = INFINITY;
    pthread_t thread = protocol_start_thread(await_stop, &messenger);
    run_epoch(execution);
    double seconds = system_seconds() - start;
    send_progress(&messenger, true);
    if (pass) {
        struct span *spans =
            ranks_require_memory(calloc((size_t)pass->window_count + 1, sizeof *spans));
        for (size_t i = 0; i < execution->epoch_done.count; i++)
            send_rows(execution, execution->epoch_done.spans[i], spans);
        free(spans);
    }
    send_report(execution, seconds);
    pthread_join(thread, NULL);
    protocol_merge(execution);
}

void follower_serve(struct execution *execution) {
    struct shared_state shared = {0};
    struct error error = {0};
    if (outputs_open_forwarding(&execution->outputs, execution->plan->job, forward_output,
                                &execution->outcome->arena, &error) != STATUS_OK)
        ranks_abort(&error);
    for (;;) {
        struct order order;
        ranks_broadcast(&order, sizeof order);
        if (order.dismisses)
            break;
        // Each epoch's states start from nothing: the leader has those of the last.
        if (execution_enter_pass(execution, order.pass_index, &error) != STATUS_OK)
            ranks_abort(&error);
        protocol_share(&shared, execution, order);
        serve_epoch(execution);
    }
    protocol_free(&shared);
}
