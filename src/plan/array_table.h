// The array table says, for each node of the graph, whether its array is stored, where, and for how
// long. The planner fills it, and store/arrays/array_store.h holds the elements during a run.
#ifndef GPUBATCH_PLAN_ARRAY_TABLE_H
#define GPUBATCH_PLAN_ARRAY_TABLE_H

#include "graph/graph.h"

enum placement {
    PLACEMENT_STREAMED, // not stored: a pass computes or reads each span that it needs
    PLACEMENT_HOST,     // stored in host memory
    PLACEMENT_SCRATCH,  // stored in a file in the scratch folder
};

// An array in scratch is taken as rows of `row` elements, and lies there as blocks of `width`
// columns, one block after the other. So one pass can write it by rows and another can read it by
// columns, both in long runs. An array with `row` 0 lies in its own order.
struct column_blocks {
    int64_t row, width;
};

struct planned_array {
    const struct node *node;
    enum placement placement;
    struct column_blocks blocks;
    // The pass that fills a stored array. It is -1 for one that is loaded: a file, or values
    // written in the job.
    int writing_pass;
    // A stored array exists from the start of its first pass to the end of its last. One that the
    // outputs need afterwards has the number of passes as its last.
    int first_pass, last_pass;
    // The last pass that would gain if a GPU still had the array, streamed or stored; or 0.
    int last_reading_pass;
};

// The table lives in the plan's arena.
struct array_table {
    struct planned_array *entries; // by node id
    int count;
    // These are the ids, in ascending order, of the stored arrays that are large enough to come and
    // go with their passes. All others exist for the whole run.
    int *large;
    int large_count;
    // The most that is taken at once. The first counts the sources' cache too.
    double host_bytes, scratch_bytes;
};

static inline bool array_table_stores(const struct array_table *table, const struct node *node) {
    return table->entries[node->id].placement != PLACEMENT_STREAMED;
}

static inline bool planned_array_exists(const struct planned_array *array, int pass) {
    return array->placement != PLACEMENT_STREAMED && array->first_pass <= pass &&
           pass <= array->last_pass;
}

#endif
