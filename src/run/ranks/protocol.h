// How ranks share an epoch (run/epoch.h). Only this folder includes it.
//
// 1. The leader broadcasts an order, the whole arrays that the others lack, the rows that are left,
//    and each rank's share of those.
// 2. Every rank runs its share. Followers send their results to the leader in messages, and a last
//    message when they have ended.
// 3. The leader sends each follower one stop: when a checkpoint is due, when the run fails, or when
//    a rank has run out of rows, so that the rest can be shared out again by speed.
// 4. The states merge into the leader's, by a reduction.
#ifndef GPUBATCH_RUN_RANKS_PROTOCOL_H
#define GPUBATCH_RUN_RANKS_PROTOCOL_H

#include "machine/ranks.h"
#include "run/execution.h"

#define MESSAGE_BYTES (4 << 20) // unless one block of a selection is larger

struct order {
    bool dismisses; // the run is over
    // One past the last asks only whether the rank is well.
    int pass_index;
    size_t span_count;
};

enum message_kind {
    MESSAGE_OUTPUT,   // `span` of the elements of output `index`
    MESSAGE_ARRAY,    // `span` of the bytes of whole array `index`
    MESSAGE_PROGRESS, // `span.count` more rows are done
    MESSAGE_ROWS,     // `span` of the pass's rows is done
    MESSAGE_REPORT,   // a rank_report, and then its workers
};

// The heading of a message. Its `bytes` follow as a message of their own.
struct message {
    enum message_kind kind;
    int index;
    struct span span;
    size_t bytes;
};

struct rank_report {
    struct error error;
    bool signalled;
    double seconds;
    double stage_seconds[STAGE_COUNT]; // so far
    int worker_count;
};

// What all ranks keep. Starts zeroed.
struct shared_state {
    int shared_passes; // whose whole arrays all ranks have
    struct row_set left;
    struct span *shares; // by rank, as row_set_part counts
};

_Noreturn void ranks_abort_for_memory(void);

// Step 1 after the order, and step 4. The first leaves this rank's rows in `epoch_rows`.
void protocol_share(struct shared_state *shared, struct execution *execution, struct order order);
void protocol_merge(struct execution *execution);
void protocol_free(struct shared_state *shared);

// Starts the thread that attends to messages during an epoch.
pthread_t protocol_start_thread(void *(*attend)(void *context), void *context);
void close_epoch(struct execution *execution);

#endif
