// Placement is the planner's first stage: it decides which arrays stream and which are stored. Only
// src/plan includes this.
#ifndef GPUBATCH_PLAN_PLACEMENT_H
#define GPUBATCH_PLAN_PLACEMENT_H

#include "plan/planner.h"

// Marks the nodes that are used and those that are cut, and fills the array table's placements.
void placement_decide(struct planner *planner);

// Returns whether a node's value comes straight from its inputs' values at the same element.
bool placement_node_fuses(const struct node *node);
// Returns whether a node's elements are known only when a pass has ended, as a reduction's are.
bool placement_node_folds(const struct node *node);
// Returns what a streamed view needs of its input. `parent` is the view's own window.
struct window placement_window_of_view(const struct node *view, int parent);

#endif
