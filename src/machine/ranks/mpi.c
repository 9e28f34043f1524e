// This is machine/ranks.h over MPI. Every MPI call is one that returns at once, under one lock. So
// threads can share an MPI that is only serialised, and a wait can sleep.
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/ranks.h"

enum {
    TAG = 0,
    ALARM_TAG = 1,
    ALARM_SECONDS = 20,        // that a follower gives the leader to act on an alarm
    LARGEST_MESSAGE = 1 << 30, // MPI counts in ints
    YIELDS = 50,               // before a wait starts to sleep
    LONGEST_SLEEP = 1000,      // microseconds
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int count = 1, own = LEADER;
static MPI_Comm node;
static MPI_Op merging;
static const struct accumulator *merged; // by the reduction that is going on

bool ranks_are_launched(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

// An item is all of an accumulator's states, so MPI never splits one.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the type
static void merge(void *states, void *totals, int *items, MPI_Datatype *type) {
    (void)type;
    size_t words = accumulator_bytes(merged) / sizeof(uint64_t);
    for (size_t i = 0; i < (size_t)*items; i++)
        accumulator_merge(merged, (uint64_t *)totals + i * words, (uint64_t *)states + i * words);
}

enum status ranks_start(struct error *error) {
    int level = MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED) {
        MPI_Finalize();
        return fail(error, STATUS_FAILED, "this MPI cannot be used from threads");
    }
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, own, MPI_INFO_NULL, &node);
    MPI_Op_create(merge, true, &merging);
    return STATUS_OK;
}

void ranks_stop(void) {
    MPI_Op_free(&merging);
    MPI_Comm_free(&node);
    MPI_Finalize();
}

void ranks_abort(const struct error *error) {
    fprintf(stderr, "gpubatch: rank %d ends all ranks: %s\n", own, error->message);
    pthread_mutex_lock(&lock);
    MPI_Abort(MPI_COMM_WORLD, (int)error->status);
    _exit((int)error->status);
}

int ranks_count(void) {
    return count;
}

int ranks_own(void) {
    return own;
}

// Waits for a request. The caller holds the lock, which this releases.
static void await(MPI_Request *request) {
    for (int tries = 0;; tries += tries < LONGEST_SLEEP) {
        int done = 0;
        MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
        if (done)
            break;
        pthread_mutex_unlock(&lock);
        if (tries < YIELDS)
            sched_yield();
        else
            usleep((useconds_t)tries);
        pthread_mutex_lock(&lock);
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&lock);
}

static int next_piece(size_t size, size_t done) {
    return size - done < LARGEST_MESSAGE ? (int)(size - done) : LARGEST_MESSAGE;
}

void ranks_broadcast(void *data, size_t size) {
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Request request;
        pthread_mutex_lock(&lock);
        MPI_Ibcast((char *)data + done, next_piece(size, done), MPI_BYTE, LEADER, MPI_COMM_WORLD,
                   &request);
        await(&request);
    }
}

void ranks_gather(const void *part, void *all, size_t size) {
    MPI_Request request;
    pthread_mutex_lock(&lock);
    MPI_Igather(part, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, LEADER, MPI_COMM_WORLD,
                &request);
    await(&request);
}

void ranks_merge(const struct accumulator *accumulator, uint64_t *states) {
    size_t words = accumulator_bytes(accumulator) / sizeof *states;
    if (words == 0)
        return;
    if (words > INT_MAX)
        ranks_abort(&(struct error){STATUS_FAILED, .message = "a reduction's states pass 16 GiB"});
    MPI_Datatype item;
    MPI_Request request;
    pthread_mutex_lock(&lock);
    merged = accumulator;
    MPI_Type_contiguous((int)words, MPI_UINT64_T, &item);
    MPI_Type_commit(&item);
    MPI_Ireduce(own == LEADER ? MPI_IN_PLACE : states, own == LEADER ? states : NULL, 1, item,
                merging, LEADER, MPI_COMM_WORLD, &request);
    await(&request);
    pthread_mutex_lock(&lock);
    MPI_Type_free(&item);
    pthread_mutex_unlock(&lock);
}

struct peers ranks_find_peers(uint64_t kind) {
    struct peers peers = {1, 0};
    if (count == 1)
        return peers;
    MPI_Comm alike;
    MPI_Comm_split(node, (int)(kind % INT_MAX), own, &alike);
    MPI_Comm_size(alike, &peers.count);
    MPI_Comm_rank(alike, &peers.place);
    MPI_Comm_free(&alike);
    return peers;
}

void ranks_send(int to, const void *data, size_t size) {
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Request request;
        pthread_mutex_lock(&lock);
        MPI_Isend((const char *)data + done, next_piece(size, done), MPI_BYTE, to, TAG,
                  MPI_COMM_WORLD, &request);
        await(&request);
    }
}

void ranks_receive(int from, void *data, size_t size) {
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Request request;
        pthread_mutex_lock(&lock);
        MPI_Irecv((char *)data + done, next_piece(size, done), MPI_BYTE, from, TAG, MPI_COMM_WORLD,
                  &request);
        await(&request);
    }
}

int ranks_poll(void) {
    int waiting = 0;
    MPI_Status status;
    pthread_mutex_lock(&lock);
    MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &waiting, &status);
    pthread_mutex_unlock(&lock);
    return waiting ? status.MPI_SOURCE : -1;
}

void ranks_raise_alarm(const struct error *error) {
    MPI_Request request;
    pthread_mutex_lock(&lock);
    MPI_Isend(error, sizeof *error, MPI_BYTE, LEADER, ALARM_TAG, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    pthread_mutex_unlock(&lock);
    // MPI moves a message along only while it is being called.
    for (int polls = 0; polls < ALARM_SECONDS * 1000000 / LONGEST_SLEEP; polls++) {
        ranks_poll();
        usleep(LONGEST_SLEEP);
    }
    ranks_abort(error);
}

bool ranks_poll_alarm(struct error *error) {
    int waiting = 0;
    MPI_Status status;
    pthread_mutex_lock(&lock);
    MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, MPI_COMM_WORLD, &waiting, &status);
    if (!waiting) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    MPI_Request request;
    MPI_Irecv(error, sizeof *error, MPI_BYTE, status.MPI_SOURCE, ALARM_TAG, MPI_COMM_WORLD,
              &request);
    await(&request);
    return true;
}
