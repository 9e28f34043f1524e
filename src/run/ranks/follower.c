#include "run/ranks/follower.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "base/threads/interrupt.h"
#include "run/inputs.h"
#include "run/ranks/protocol.h"
#include "run/workers/team.h"

#define POLL_MICROSECONDS 2000
#define POLLS_PER_PROGRESS 250

// This lock keeps another thread's message from coming between a heading and its bytes.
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

// This is what the thread that waits for the leader's stop shares with the one that runs the epoch.
struct messenger {
    struct epoch *epoch;
    // The lock `sending` guards these two.
    int64_t told_rows; // rows that the leader knows to be done
    bool ended;        // the last progress has been sent, and none may follow the report
};

static void send_progress(struct messenger *messenger, bool last) {
    pthread_mutex_lock(&sending);
    int64_t rows = atomic_load(&messenger->epoch->current->run->progress->rows);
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
    epoch_close(messenger->epoch);
    // Users never see this error: the leader's own outranks it, or came first.
    if (cancels)
        failure_report(messenger->epoch->current->run->failure,
                       &(struct error){STATUS_INTERRUPTED, .message = "stopped by rank 0"});
    return NULL;
}

static enum status send_piece(void *context, struct span span, const char *elements,
                              struct error *error) {
    (void)error;
    const struct node *node = context;
    size_t bytes = (size_t)span.count * dtypes[node->dtype].size;
    send_message((struct message){MESSAGE_ARRAY, node->id, span, bytes}, elements);
    return STATUS_OK;
}

// Sends what finished rows have put into stored arrays, and then says that the rows are done.
static void send_rows(const struct current_pass *current, struct span rows, struct span spans[]) {
    const struct pass_program *program = &current->pass->program;
    program_spans(program, rows, spans);
    for (int i = 0; i < program->sink_count; i++) {
        const struct sink *sink = &program->sinks[i];
        if (sink->kind != SINK_ARRAY)
            continue;
        struct error error = {0};
        array_store_read(current->run->arrays, sink->node,
                         spans[program->buffers[sink->buffer].window], send_piece,
                         (void *)sink->node, &error);
        failure_report(current->run->failure, &error);
    }
    send_message((struct message){MESSAGE_ROWS, .span = rows}, NULL);
}

static void send_report(const struct run_context *run, double seconds) {
    const struct machine *machine = run->machine;
    struct rank_report report = {.signalled = interrupt_is_requested(),
                                 .seconds = seconds,
                                 .worker_count = machine->entry_count};
    struct worker_statistics workers[MAX_DEVICE_ENTRIES];
    // The inputs are checked in every epoch, because this rank may read copies of which a
    // checkpoint knows nothing. A changed input explains any other failure, so it comes first.
    if (inputs_check_unchanged(run->plan->job, &report.error) == STATUS_OK)
        report.error = failure_error(run->failure);
    statistics_copy_times(run->statistics, report.stage_seconds);
    for (int i = 0; i < machine->entry_count; i++)
        workers[i] = statistics_describe_worker(run->statistics, machine, i);
    send_message((struct message){MESSAGE_REPORT, .bytes = sizeof report}, &report);
    ranks_send(LEADER, workers, (size_t)machine->entry_count * sizeof *workers);
}

static void serve_epoch(struct epoch *epoch) {
    const struct current_pass *current = epoch->current;
    struct messenger messenger = {.epoch = epoch,
                                  .told_rows = atomic_load(&current->run->progress->rows)};
    double start = system_seconds();
    pthread_t thread = protocol_start_thread(await_stop, &messenger);
    team_run(epoch);
    double seconds = system_seconds() - start;
    send_progress(&messenger, true);
    if (current->pass) {
        size_t windows = (size_t)current->pass->program.window_count;
        struct span *spans = ranks_require_memory(calloc(windows + 1, sizeof *spans));
        for (size_t i = 0; i < epoch->done.count; i++)
            send_rows(current, epoch->done.spans[i], spans);
        free(spans);
    }
    send_report(current->run, seconds);
    pthread_join(thread, NULL);
    protocol_merge(current);
}

void follower_serve(struct current_pass *current, struct arena *arena) {
    const struct run_context *run = current->run;
    struct shared_state shared = {0};
    struct error error = {0};
    if (outputs_open_forwarding(run->outputs, run->plan->job, forward_output, arena, &error) !=
            STATUS_OK ||
        array_store_choose_place(run->arrays, &error) != STATUS_OK)
        ranks_abort(&error);
    for (;;) {
        struct epoch_order order;
        ranks_broadcast(&order, sizeof order);
        if (order.dismisses)
            break;
        // Each epoch's states start from nothing, since the leader has those of the last.
        if (current_pass_enter(current, order.pass_index, &error) != STATUS_OK)
            ranks_abort(&error);
        struct epoch epoch;
        epoch_start(&epoch, current, INFINITY);
        protocol_share(&shared, &epoch, order);
        struct error loading = {0};
        if (current->pass && !failure_poll(run->failure))
            inputs_load_large(run, &loading);
        failure_report(run->failure, &loading);
        serve_epoch(&epoch);
        epoch_free(&epoch);
    }
    protocol_free(&shared);
}
