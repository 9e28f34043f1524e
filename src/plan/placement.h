// Placement is the planner's first stage. It decides which arrays stream and which are stored, and
// how each view gets its input. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_PLACEMENT_H
#define GPUBATCH_PLAN_PLACEMENT_H

#include "plan/planner.h"

// A smaller array is simplest to load at once, and to give to every device as a whole.
#define LARGE_ARRAY_BYTES ((size_t)64 << 20)

// Marks the nodes that are used and those that are cut, and fills the array table's placements.
void placement_decide(struct planner *planner);
// Has a node's array stored, if it is not yet, and raises its residency to `residency`.
void placement_store(struct planner *planner, const struct node *node, enum residency residency);
// Has a stored array come to the devices chunk by chunk, instead of as a whole.
void placement_end_residency(struct planner *planner, const struct node *node);
// Has the host gather a view's elements: from its file if that pays, or else from the store.
void placement_gather(struct planner *planner, const struct node *view);

// Returns whether a node's value comes straight from its inputs' values at the same element.
bool placement_node_fuses(const struct node *node);
// Returns whether a node's elements are known only when a pass has ended, as a reduction's are.
bool placement_node_folds(const struct node *node);
// Returns whether each device has all of a node's array in the pass that is being planned.
bool placement_is_resident(const struct planner *planner, const struct node *node);
// Returns whether the host gathers a node's elements in that pass.
bool placement_is_gathered(const struct planner *planner, const struct node *node);

#endif
