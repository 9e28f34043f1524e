// What the planner's stages share. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_PLANNER_H
#define GPUBATCH_PLAN_PLANNER_H

#include "plan/plan.h"

// An expression with more nodes than this is cut, which bounds a kernel's arguments, its compile
// time and the planner's recursion.
#define MAX_FUSED_NODES 64

struct node_notes {
    bool used;
    bool cut;     // it goes through a buffer instead of fusing into its users
    bool uniform; // its one element is broadcast
    bool done;    // whole, and filled by an earlier pass
    bool ready;   // all the whole arrays that computing it takes are done
    bool awaited; // whole, and something else is computed from it
    // Of the streamed arrays that it is computed from: a file's node or NULL, and the most
    // elements.
    const struct node *source;
    int64_t most_elements;
    int visit; // the walk or launch that `value` belongs to
    int value; // its instruction
};

struct planner {
    struct plan *plan;
    struct error *error;
    const struct graph *graph;
    struct node_notes *notes; // by node id
    int visit;
    struct error over_budget; // of the pass that is furthest from fitting, which needs
    double over_budget_bytes;
    double spare_bytes; // up to which arrays that could stream may be made whole
    bool revised;       // one was, so the passes must be planned again
    bool failed;        // memory ran out; stages go on harmlessly, and plan_make reports it
};

// Decides which nodes are used, whole and cut.
void placement_decide(struct planner *planner);
// Whether a node's value comes straight from its inputs' values at the same element.
bool node_fuses(const struct node *node);
// Whether a node's elements are known only when a pass has ended.
bool node_folds(const struct node *node);
// What a streamed view needs of its input, with the view's own window as parent.
struct window placement_window_of_view(const struct node *view, int parent);

// Builds the windows, buffers, states and launches for the sinks of a pass.
void lower_pass(struct planner *planner, struct pass *pass);

// Chooses a pass's chunks and concurrency, and lays out its memory; or notes a over_budget.
enum status size_pass(struct planner *planner, struct pass *pass, const struct plan_limits *limits);
// Decides what may outlive a pass on the GPUs, once all passes are sized.
enum status plan_reuse(struct plan *plan, const struct plan_limits *limits, struct error *error);

// Appends a zeroed item to an array in the plan's arena and returns it, or NULL after a failure.
// `items` is the address of the array's pointer.
void *planner_append(struct planner *planner, void *items, int *count, size_t size);

#endif
