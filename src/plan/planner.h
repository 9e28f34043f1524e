// The planner is the state that the stages of planning share. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_PLANNER_H
#define GPUBATCH_PLAN_PLANNER_H

#include "plan/plan.h"

// An expression with more nodes than this is cut, which bounds a kernel's arguments, its compile
// time and the planner's recursion.
#define MAX_FUSED_NODES 64

// These are the planner's notes on one node.
struct node_notes {
    bool used;                 // an output or an expectation depends on it
    bool cut;                  // it goes through a buffer instead of fusing into its users
    bool uniform;              // its one element is broadcast
    bool done;                 // it is stored, and loaded or filled by an earlier pass
    bool ready;                // all the stored arrays that computing it takes are done
    bool awaited;              // it is stored, and something else is computed from it
    const struct node *source; // a streamed file that it is computed from, or NULL
    int64_t most_elements;     // the size of the largest streamed array that it is computed from
    int visit;                 // the walk or launch that last came by it
    int value;                 // its instruction in that launch
};

struct planner {
    struct plan *plan;
    struct error *error;
    const struct graph *graph;
    struct node_notes *notes; // by node id
    int visit;                // counts walks and launches
    struct error over_budget; // the error of the pass that is furthest from fitting its budgets
    double over_budget_bytes; // the memory that that pass needs
    // Arrays that could stream may be stored while all stored arrays take no more than this.
    double spare_bytes;
    bool revised; // one more array is to be stored, so the passes must be planned again
    bool failed;  // memory ran out; the stages go on harmlessly, and plan_make reports it
};

// Appends a zeroed item to an array in the plan's arena and returns it, or NULL after a failure.
// `items` is the address of the array's pointer.
void *planner_append(struct planner *planner, void *items, int *count, size_t size);

#endif
