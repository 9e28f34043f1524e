// Turns expressions into the instructions of one launch. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_FUSE_H
#define GPUBATCH_PLAN_FUSE_H

#include "plan/planner.h"

struct fusion {
    struct planner *planner;
    struct pass *pass;
    struct launch launch;
};

// After a failed allocation these return 0, which is never used as an index.

int fusion_find_window(struct planner *planner, struct pass *pass, struct window window);
// The buffer that holds at least `window` of a node. lower_pass adds what fills it.
int fusion_find_buffer(struct planner *planner, struct pass *pass, const struct node *node,
                       int window);

void fusion_begin(struct fusion *fusion, int window, int64_t cells);
// Whether one more expression is sure to fit the launch.
bool fusion_has_room(const struct fusion *fusion);
// Computes `node`, even if others would load it, into a buffer.
void fusion_store(struct fusion *fusion, const struct node *node, int buffer);
void fusion_accumulate(struct fusion *fusion, int state);

#endif
