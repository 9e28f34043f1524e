// Fusion turns expressions into the instructions of one launch. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_LOWERING_FUSE_H
#define GPUBATCH_PLAN_LOWERING_FUSE_H

#include "plan/planner.h"

// A fusion is a launch that is being written.
struct fusion {
    struct planner *planner;
    struct pass_program *program;
    struct launch launch;
};

// These two return an index into the program, and add the item if it has none like it. After a
// failed allocation they return 0, which is then never used.
int fusion_find_window(struct planner *planner, struct pass_program *program, struct window window);
// The buffer holds at least `window` of a node. lower_program adds the launch that fills it.
int fusion_find_buffer(struct planner *planner, struct pass_program *program,
                       const struct node *node, int window);

// Starts a launch over a window. `cells` is as in struct launch.
void fusion_begin(struct fusion *fusion, int window, int64_t cells);
// Returns whether one more expression is sure to fit the launch.
bool fusion_has_room(const struct fusion *fusion);
// Computes `node` into a buffer, even if other launches would load it.
void fusion_store(struct fusion *fusion, const struct node *node, int buffer);
// Computes a state's operand, and adds it to the state.
void fusion_accumulate(struct fusion *fusion, int state);

#endif
