#include "run/ranks/leader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "base/threads/interrupt.h"
#include "run/ranks/protocol.h"
#include "run/workers/team.h"

// A rank that runs out of rows stops the others no sooner than this, since an epoch has costs of
// its own.
#define SHORTEST_EPOCH_SECONDS 0.05
#define POLL_MICROSECONDS 500

struct leader {
    const struct run_context *run;
    struct arena *arena;
    struct shared_state shared;
    double *speeds;          // rows a second, by rank
    const struct pass *pass; // the pass in which the speeds were measured
    char *buffer;            // receives a follower's elements
    size_t buffer_bytes;
    // The rest describes the current epoch. The thread that attends to messages has it until it is
    // joined.
    struct epoch *epoch;
    double started, deadline;
    atomic_bool leader_ended; // this rank has finished its own share
    bool one_ran_dry;         // a follower has finished its share
    int followers_left;       // followers whose report has not come yet
    int64_t *rows;            // rows done, by rank
    struct row_set others_done;
};

struct leader *leader_create(const struct run_context *run, struct arena *arena) {
    size_t ranks = (size_t)ranks_count();
    struct statistics *statistics = run->statistics;
    struct leader *leader = ranks_require_memory(calloc(1, sizeof *leader));
    leader->run = run;
    leader->arena = arena;
    leader->speeds = ranks_require_memory(calloc(ranks, sizeof *leader->speeds));
    leader->rows = ranks_require_memory(calloc(ranks, sizeof *leader->rows));
    leader->shared.shares = ranks_require_memory(calloc(ranks, sizeof(struct span)));
    statistics->followers =
        ranks_require_memory(arena_allocate(arena, ranks - 1, sizeof *statistics->followers));
    statistics->follower_count = (int)ranks - 1;
    return leader;
}

static bool is_idle(const struct leader *leader, int rank) {
    const bool *idle_ranks = leader->run->machine->idle_ranks;
    return idle_ranks && idle_ranks[rank];
}

// Shares out the rows by speed, in whole chunks. A rank whose speed is not known counts as average.
static void share_rows(struct leader *leader) {
    const struct pass *pass = leader->epoch->current->pass;
    double sum = 0;
    int known = 0, working = 0, last = 0;
    for (int rank = 0; rank < ranks_count(); rank++) {
        leader->speeds[rank] = leader->pass == pass ? leader->speeds[rank] : 0;
        sum += leader->speeds[rank];
        known += leader->speeds[rank] > 0;
        working += !is_idle(leader, rank);
        last = is_idle(leader, rank) ? last : rank;
    }
    leader->pass = pass;
    double average = known ? sum / known : 1, so_far = 0;
    int64_t rows = row_set_size(&leader->shared.left), first = 0;
    double chunks = (double)divide_up(rows, pass->layout.chunk_rows);
    for (int rank = 0; rank < ranks_count(); rank++) {
        leader->shared.shares[rank] = (struct span){first, 0};
        if (is_idle(leader, rank))
            continue;
        so_far += leader->speeds[rank] > 0 ? leader->speeds[rank] : average;
        int64_t end =
            (int64_t)ceil(chunks * so_far / (average * working)) * pass->layout.chunk_rows;
        end = rank == last ? rows : min_int64(end, rows);
        leader->shared.shares[rank] = (struct span){first, end - first};
        first = end;
    }
}

// Takes elements of an output or of a stored array.
static void take_elements(struct leader *leader, int rank, const struct message *message) {
    const struct run_context *run = leader->run;
    if (message->bytes > leader->buffer_bytes) {
        free(leader->buffer);
        leader->buffer = ranks_require_memory(malloc(message->bytes));
        leader->buffer_bytes = message->bytes;
    }
    ranks_receive(rank, leader->buffer, message->bytes);
    struct error error = {0};
    double start = system_seconds();
    bool is_wanted = !atomic_load(&run->failure->spoiled);
    if (is_wanted && message->kind == MESSAGE_ARRAY)
        array_store_write(run->arrays, run->plan->arrays.entries[message->index].node,
                          message->span, leader->buffer, &error);
    else if (is_wanted)
        output_write(&run->outputs->arrays[message->index], message->span.first,
                     message->span.count, leader->buffer, &error);
    failure_report(run->failure, &error);
    statistics_add_time(run->statistics, STAGE_WRITE, start);
}

static void report_failure(const struct run_context *run, int rank, const char *host,
                           const struct error *theirs) {
    struct error error = *theirs;
    if (theirs->status != STATUS_INTERRUPTED)
        snprintf(error.message, sizeof error.message, "rank %d on %.191s: %.1800s", rank, host,
                 theirs->message);
    error.located = false;
    failure_report(run->failure, &error);
}

static void take_report(struct leader *leader, int rank) {
    const struct run_context *run = leader->run;
    struct rank_statistics *follower = &run->statistics->followers[rank - 1];
    struct rank_report report;
    ranks_receive(rank, &report, sizeof report);
    size_t count = (size_t)report.worker_count;
    // Nothing else takes from the arena during an epoch.
    if (!follower->workers)
        follower->workers =
            ranks_require_memory(arena_allocate(leader->arena, count, sizeof *follower->workers));
    follower->worker_count = report.worker_count;
    ranks_receive(rank, follower->workers, count * sizeof *follower->workers);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        follower->stage_seconds[stage] = report.stage_seconds[stage];
    // A signal to any rank stops the whole command, not only this run.
    if (report.signalled)
        interrupt_request();
    report_failure(run, rank, follower->workers[0].host.text, &report.error);
    if (leader->rows[rank] > 0) {
        leader->speeds[rank] = (double)leader->rows[rank] / fmax(report.seconds, 1e-9);
        leader->one_ran_dry = true;
    }
    leader->followers_left--;
}

static void take_message(struct leader *leader, int rank) {
    const struct run_context *run = leader->run;
    struct message message;
    ranks_receive(rank, &message, sizeof message);
    switch (message.kind) {
    case MESSAGE_OUTPUT:
    case MESSAGE_ARRAY:
        take_elements(leader, rank, &message);
        break;
    case MESSAGE_PROGRESS:
        atomic_fetch_add(&run->progress->rows, message.span.count);
        break;
    case MESSAGE_ROWS:
        leader->rows[rank] += message.span.count;
        if (!row_set_add(&leader->others_done, message.span))
            ranks_abort_for_memory();
        break;
    case MESSAGE_REPORT:
        take_report(leader, rank);
        break;
    }
}

static bool should_stop(struct leader *leader) {
    double now = system_seconds();
    bool leader_ended = atomic_load(&leader->leader_ended);
    bool one_is_idle = leader->one_ran_dry || (leader_ended && leader->epoch->rows.count > 0);
    return failure_poll(leader->run->failure) || now >= leader->deadline ||
           (leader_ended && leader->followers_left == 0) ||
           (one_is_idle && now >= leader->started + SHORTEST_EPOCH_SECONDS);
}

static void *attend(void *context) {
    struct leader *leader = context;
    for (bool stopped = false; !stopped || leader->followers_left > 0;) {
        if (!stopped && should_stop(leader)) {
            stopped = true;
            epoch_close(leader->epoch);
            bool cancels = atomic_load(&leader->run->failure->cancelled);
            for (int rank = 1; rank < ranks_count(); rank++)
                ranks_send(rank, &cancels, sizeof cancels);
        }
        int sender = ranks_poll();
        if (sender >= 0)
            take_message(leader, sender);
        else
            usleep(POLL_MICROSECONDS);
    }
    return NULL;
}

static void give_order(struct leader *leader, struct epoch *epoch) {
    struct row_set *left = &leader->shared.left;
    row_set_free(left);
    *left = epoch->rows;
    epoch->rows = (struct row_set){0};
    if (epoch->current->pass)
        share_rows(leader);
    struct epoch_order order = {.pass_index = epoch->current->index, .span_count = left->count};
    ranks_broadcast(&order, sizeof order);
    protocol_share(&leader->shared, epoch, order);
}

void leader_run_epoch(struct leader *leader, struct epoch *epoch) {
    leader->epoch = epoch;
    give_order(leader, epoch);
    leader->started = system_seconds();
    leader->deadline = epoch->deadline;
    atomic_store(&leader->leader_ended, false);
    leader->one_ran_dry = false;
    leader->followers_left = ranks_count() - 1;
    leader->others_done.count = 0;
    memset(leader->rows, 0, (size_t)ranks_count() * sizeof *leader->rows);
    pthread_t thread = protocol_start_thread(attend, leader);
    team_run(epoch);
    double seconds = fmax(system_seconds() - leader->started, 1e-9);
    atomic_store(&leader->leader_ended, true);
    pthread_join(thread, NULL);
    if (epoch->done.count > 0)
        leader->speeds[LEADER] = (double)row_set_size(&epoch->done) / seconds;
    protocol_merge(epoch->current);
    if (!row_set_include(&epoch->done, &leader->others_done))
        ranks_abort_for_memory();
}

void leader_dismiss(struct leader *leader) {
    if (!leader)
        return;
    ranks_broadcast(&(struct epoch_order){.dismisses = true}, sizeof(struct epoch_order));
    protocol_free(&leader->shared);
    row_set_free(&leader->others_done);
    free(leader->speeds);
    free(leader->rows);
    free(leader->buffer);
    free(leader);
}
