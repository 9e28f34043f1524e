// The planner is the state that the stages of planning share. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_PLANNER_H
#define GPUBATCH_PLAN_PLANNER_H

#include "plan/plan.h"

// An expression with more nodes than this is cut, which bounds a kernel's arguments, its compile
// time and the planner's recursion.
#define MAX_FUSED_NODES 64

// A device may have all of a stored array for a pass. Otherwise each chunk gets its own part.
enum residency {
    RESIDENCY_NONE,
    RESIDENCY_WANTED, // it is resident unless the budgets forbid
    RESIDENCY_NEEDED, // a kernel may read any of its elements
};

// These are the planner's notes on one node.
struct node_notes {
    // Placement decides these.
    bool used;     // an output or an expectation depends on it
    bool cut;      // it goes through a buffer instead of fusing into its users
    bool uniform;  // its one element is broadcast
    bool awaited;  // it is stored, and something else is computed from it
    bool gathered; // the host gathers this view's or take's elements, unless input 0 is resident
    enum residency residency;

    bool done; // it is stored, and loaded or filled by an earlier pass
    int visit; // the walk or launch that last came by it
    int value; // its instruction in that launch
};

struct planner {
    struct plan *plan;
    const struct plan_limits *limits;
    struct error *error;
    const struct graph *graph;
    struct node_notes *notes; // by node id
    int visit;                // counts walks and launches
    struct error over_budget; // the error of the pass that is furthest from fitting its budgets
    double over_budget_bytes; // the memory that that pass needs
    double cache_bytes;       // host memory for the sources' cache, for the whole run
    double stored_bytes;      // that and all stored arrays together
    bool releases_all; // memory is short, so even small arrays exist only while they are needed
    bool revised;      // a placement has changed, so the passes must be planned again
    bool failed;       // memory ran out; the stages go on harmlessly, and plan_make reports it
};

// Appends a zeroed item to an array in the plan's arena and returns it, or NULL after a failure.
// `items` is the address of the array's pointer.
void *planner_append(struct planner *planner, void *items, int *count, size_t size);

#endif
