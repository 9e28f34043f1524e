// This is the protocol by which ranks share an epoch (run/epoch.h). Only this folder includes it.
//
// 1. The leader broadcasts an order, the stored arrays that the others lack, the rows that are
//    left, and each rank's share of those.
// 2. Every rank runs its share. Followers send their results to the leader in messages, and a
//    report when they have ended.
// 3. The leader sends each follower one stop: when a checkpoint is due, when the run fails, or when
//    a rank has run out of rows, so that the rest can be shared out again by speed.
// 4. The states merge into the leader's, by a reduction.
#ifndef GPUBATCH_RUN_RANKS_PROTOCOL_H
#define GPUBATCH_RUN_RANKS_PROTOCOL_H

#include "machine/ranks.h"
#include "run/epoch.h"

// A message has at most this many bytes, unless one block of a selection is larger.
#define MESSAGE_BYTES (4 << 20)

struct epoch_order {
    bool dismisses;    // the run is over
    int pass_index;    // one past the last pass asks only whether the rank is well
    size_t span_count; // of the rows that are left
};

enum message_kind {
    MESSAGE_OUTPUT,   // `span` of the elements of output `index` follows
    MESSAGE_ARRAY,    // `span` of the elements of the stored array of node `index` follows
    MESSAGE_PROGRESS, // `span.count` more rows are done
    MESSAGE_ROWS,     // `span` of the pass's rows is done
    MESSAGE_REPORT,   // a rank_report follows, and then its workers' statistics
};

// This is a message's heading. Its `bytes` follow in a send of their own.
struct message {
    enum message_kind kind;
    int index;
    struct span span;
    size_t bytes;
};

// A follower ends each epoch with a report.
struct rank_report {
    struct error error;
    bool signalled;                    // the rank has had a signal to stop
    double seconds;                    // that its share of this epoch took
    double stage_seconds[STAGE_COUNT]; // of its whole run so far
    int worker_count;
};

// Every rank has its own copy of this. It starts zeroed.
struct shared_state {
    int shared_passes;   // all ranks have the stored arrays of the passes before this one
    struct row_set left; // the rows of the current pass that are not done
    struct span *shares; // each rank's positions in `left`, as row_set_part takes them
};

// Does step 1 after the order, and leaves this rank's share in `epoch->rows`.
void protocol_share(struct shared_state *shared, struct epoch *epoch, struct epoch_order order);
// Does step 4.
void protocol_merge(const struct current_pass *current);
void protocol_free(struct shared_state *shared);

// Starts the thread that attends to messages during an epoch. The caller joins it.
pthread_t protocol_start_thread(void *(*attend)(void *context), void *context);

#endif
