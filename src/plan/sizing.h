// A pass whose chunk size is being chosen. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZING_H
#define GPUBATCH_PLAN_SIZING_H

#include "plan/planner.h"

#define MIB (1024.0 * 1024.0)
// Unless a budget says otherwise, chunks shrink to keep the process near this size.
#define MODEST_HOST_BYTES (1536 * MIB)

struct sizing {
    struct pass *pass;
    const struct plan_limits *limits;
    int64_t *counts;    // per window, for the current chunk_rows
    double whole_bytes; // of the plan
    double work_bytes;  // the chunk's memory, or its widest value if that were stored
    bool carries_fit;   // no state takes more than MAX_UNCARRIED_ELEMENTS
    // Goals, in bytes beyond those of a chunk of one row.
    double link_goal, work_goal, least_link, least_work;
    int64_t worthwhile_rows; // the fewest that a chunk should have
    int64_t least_part_rows; // the same for a part of a check
};

void layout_place_residents(struct sizing *sizing);
// Places the buffers for chunks of `rows` rows, and counts the memory of all that are in flight.
void layout_try(struct sizing *sizing, int64_t rows);
// The same for good, with the layout of a check's parts and the bytes to move. Returns false if
// memory runs out.
bool layout_settle(struct sizing *sizing, int64_t rows, struct arena *arena);

// What a budget leaves for arrays; the rest is for the program's code, stacks and small
// allocations. And the inverse.
double layout_allowance(int64_t budget);
double layout_budget_for(double bytes);
bool layout_fits_budgets(const struct sizing *sizing);

// For a pass that does not fit. The planner keeps the over_budget of the pass that needs the most,
// so that a budget of the size that it names is enough for the whole job.
void over_budget_note(struct planner *planner, const struct sizing *sizing);

#endif
