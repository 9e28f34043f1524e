#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "run/epoch.h"
#include "run/ranks/protocol.h"
#include "run/ranks/roles.h"

// A rank that runs out of rows stops the others no sooner, since a round has costs of its own.
#define SHORTEST_ROUND_SECONDS 0.05
#define POLL_MICROSECONDS 500

struct leader {
    struct execution *execution;
    struct meeting meeting;
    double *speeds;          // rows a second, by rank
    const struct pass *pass; // that those were measured in
    char *buffer;
    size_t buffer_bytes;
    // The current round. The courier has these until it is joined.
    double started, deadline;
    atomic_bool leader_ended;
    bool one_ran_dry;
    int followers_left;
    int64_t *rows; // done, by rank
    struct row_set others_done;
};

void leader_start(struct execution *execution) {
    size_t ranks = (size_t)ranks_count();
    struct outcome *outcome = execution->outcome;
    struct leader *leader = execution->leader = require_memory(calloc(1, sizeof *leader));
    leader->execution = execution;
    leader->speeds = require_memory(calloc(ranks, sizeof *leader->speeds));
    leader->rows = require_memory(calloc(ranks, sizeof *leader->rows));
    leader->meeting.shares = require_memory(calloc(ranks, sizeof(struct span)));
    outcome->followers =
        require_memory(arena_allocate(&outcome->arena, ranks - 1, sizeof *outcome->followers));
    outcome->follower_count = (int)ranks - 1;
}

// By speed, in whole chunks. A rank whose speed is not known counts as average.
static void share_rows(struct leader *leader) {
    const struct pass *pass = leader->execution->pass;
    double sum = 0;
    int known = 0;
    for (int rank = 0; rank < ranks_count(); rank++) {
        leader->speeds[rank] = leader->pass == pass ? leader->speeds[rank] : 0;
        sum += leader->speeds[rank];
        known += leader->speeds[rank] > 0;
    }
    leader->pass = pass;
    double average = known ? sum / known : 1, so_far = 0;
    int64_t rows = row_set_size(&leader->meeting.left), first = 0;
    double chunks = (double)divide_up(rows, pass->chunk_rows);
    for (int rank = 0; rank < ranks_count(); rank++) {
        so_far += leader->speeds[rank] > 0 ? leader->speeds[rank] : average;
        int64_t end = (int64_t)ceil(chunks * so_far / (average * ranks_count())) * pass->chunk_rows;
        end = rank == ranks_count() - 1 ? rows : min_int64(end, rows);
        leader->meeting.shares[rank] = (struct span){first, end - first};
        first = end;
    }
}

static void take_output(struct leader *leader, int rank, const struct parcel *parcel) {
    struct execution *execution = leader->execution;
    if (parcel->bytes > leader->buffer_bytes) {
        free(leader->buffer);
        leader->buffer = require_memory(malloc(parcel->bytes));
        leader->buffer_bytes = parcel->bytes;
    }
    ranks_receive(rank, leader->buffer, parcel->bytes);
    struct error error = {0};
    double start = system_seconds();
    if (!atomic_load(&execution->spoiled))
        output_write(&execution->outputs.arrays[parcel->index], parcel->span.first,
                     parcel->span.count, leader->buffer, &error);
    execution_report(execution, &error);
    execution_time(execution, STAGE_WRITE, start);
}

static void report_failure(struct execution *execution, int rank, const char *host,
                           const struct error *theirs) {
    struct error error = {.of_gpu = theirs->of_gpu};
    if (theirs->status == STATUS_INTERRUPTED)
        error = *theirs;
    else if (theirs->status != STATUS_OK)
        fail(&error, theirs->status, "rank %d on %s: %.1800s", rank, host, theirs->message);
    execution_report(execution, &error);
}

static void take_ending(struct leader *leader, int rank) {
    struct execution *execution = leader->execution;
    struct outcome *outcome = execution->outcome;
    struct follower_outcome *follower = &outcome->followers[rank - 1];
    struct rank_ending ending;
    ranks_receive(rank, &ending, sizeof ending);
    size_t count = (size_t)ending.worker_count;
    // Nothing else takes from the arena during a round.
    if (!follower->workers)
        follower->workers =
            require_memory(arena_allocate(&outcome->arena, count, sizeof *follower->workers));
    follower->worker_count = ending.worker_count;
    ranks_receive(rank, follower->workers, count * sizeof *follower->workers);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        follower->stage_seconds[stage] = ending.stage_seconds[stage];
    // It stops the whole command, not only this run.
    if (ending.signalled)
        run_interrupt();
    report_failure(execution, rank, follower->workers[0].host.text, &ending.error);
    if (leader->rows[rank] > 0) {
        leader->speeds[rank] = (double)leader->rows[rank] / fmax(ending.seconds, 1e-9);
        leader->one_ran_dry = true;
    }
    leader->followers_left--;
}

static void take_parcel(struct leader *leader, int rank) {
    struct execution *execution = leader->execution;
    struct parcel parcel;
    ranks_receive(rank, &parcel, sizeof parcel);
    switch (parcel.kind) {
    case PARCEL_OUTPUT:
        take_output(leader, rank, &parcel);
        break;
    case PARCEL_WHOLE:
        ranks_receive(rank, execution->wholes[parcel.index] + parcel.span.first, parcel.bytes);
        break;
    case PARCEL_PROGRESS:
        atomic_fetch_add(&execution->outcome->progress.rows, parcel.span.count);
        break;
    case PARCEL_ROWS:
        leader->rows[rank] += parcel.span.count;
        if (!row_set_add(&leader->others_done, parcel.span))
            abort_for_memory();
        break;
    case PARCEL_ENDING:
        take_ending(leader, rank);
        break;
    }
}

static bool should_stop(struct leader *leader) {
    double now = system_seconds();
    bool leader_ended = atomic_load(&leader->leader_ended);
    bool one_is_idle =
        leader->one_ran_dry || (leader_ended && leader->execution->round_rows.count > 0);
    return execution_is_cancelled(leader->execution) || now >= leader->deadline ||
           (leader_ended && leader->followers_left == 0) ||
           (one_is_idle && now >= leader->started + SHORTEST_ROUND_SECONDS);
}

static void *attend(void *context) {
    struct leader *leader = context;
    for (bool stopped = false; !stopped || leader->followers_left > 0;) {
        if (!stopped && should_stop(leader)) {
            stopped = true;
            close_round(leader->execution);
            bool cancels = atomic_load(&leader->execution->cancelled);
            for (int rank = 1; rank < ranks_count(); rank++)
                ranks_send(rank, &cancels, sizeof cancels);
        }
        int sender = ranks_poll();
        if (sender >= 0)
            take_parcel(leader, sender);
        else
            usleep(POLL_MICROSECONDS);
    }
    return NULL;
}

static void give_order(struct leader *leader) {
    struct execution *execution = leader->execution;
    struct row_set *left = &leader->meeting.left;
    row_set_free(left);
    *left = execution->round_rows;
    execution->round_rows = (struct row_set){0};
    if (execution->pass)
        share_rows(leader);
    struct order order = {.pass_index = execution->pass_index, .span_count = left->count};
    ranks_broadcast(&order, sizeof order);
    meeting_share(&leader->meeting, execution, order);
}

void lead_round(struct execution *execution) {
    struct leader *leader = execution->leader;
    give_order(leader);
    leader->started = system_seconds();
    leader->deadline = execution->round_deadline;
    atomic_store(&leader->leader_ended, false);
    leader->one_ran_dry = false;
    leader->followers_left = ranks_count() - 1;
    leader->others_done.count = 0;
    memset(leader->rows, 0, (size_t)ranks_count() * sizeof *leader->rows);
    pthread_t courier = start_courier(attend, leader);
    run_round(execution);
    double seconds = fmax(system_seconds() - leader->started, 1e-9);
    atomic_store(&leader->leader_ended, true);
    pthread_join(courier, NULL);
    if (execution->round_done.count > 0)
        leader->speeds[LEADER] = (double)row_set_size(&execution->round_done) / seconds;
    meeting_merge(execution);
    if (!row_set_include(&execution->round_done, &leader->others_done))
        abort_for_memory();
}

void leader_dismiss(struct execution *execution) {
    struct leader *leader = execution->leader;
    if (!leader)
        return;
    ranks_broadcast(&(struct order){.dismisses = true}, sizeof(struct order));
    meeting_free(&leader->meeting);
    row_set_free(&leader->others_done);
    free(leader->speeds);
    free(leader->rows);
    free(leader->buffer);
    free(leader);
}
