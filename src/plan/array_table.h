// The array table says, for each node of the graph, whether its array is stored, where, and for how
// long. The planner fills it, and store/array_store.h holds the elements during a run.
#ifndef GPUBATCH_PLAN_ARRAY_TABLE_H
#define GPUBATCH_PLAN_ARRAY_TABLE_H

#include "graph/graph.h"

enum placement {
    PLACEMENT_STREAMED, // not stored: a pass computes or reads each span that it needs
    PLACEMENT_HOST,     // stored in host memory for the whole run
};

struct planned_array {
    const struct node *node;
    enum placement placement;
    // The pass that fills a stored array. It is -1 for one that is loaded before the passes.
    int writing_pass;
    // The last pass that would gain if a GPU still had the array, streamed or stored; or 0.
    int last_reading_pass;
};

// The table lives in the plan's arena.
struct array_table {
    struct planned_array *entries; // by node id
    int count;
    // Host memory that is taken for the whole run: the stored arrays and the sources' cache.
    double host_bytes;
};

static inline bool array_table_stores(const struct array_table *table, const struct node *node) {
    return table->entries[node->id].placement != PLACEMENT_STREAMED;
}

#endif
