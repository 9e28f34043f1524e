// These functions lay a pass out for a given size of chunk, and count what it then takes of memory
// and moves. size.c tries one size after another with them. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZING_LAYOUT_H
#define GPUBATCH_PLAN_SIZING_LAYOUT_H

#include "plan/plan.h"

#define MIB (1024.0 * 1024.0)
// Unless a budget says otherwise, chunks shrink to keep the process near this size.
#define MODEST_HOST_BYTES (1536 * MIB)

// A sizing is a pass whose chunk size is being chosen.
struct sizing {
    struct pass *pass;
    const struct plan_limits *limits;

    // layout_try fills these four for the size that it tries.
    int64_t *counts;              // the most elements of each window
    double work_bytes;            // the chunk's memory, or its widest value if that were stored
    bool carries_fit;             // no state takes more than MAX_UNCARRIED_ELEMENTS
    const struct node *over_grid; // a routine that needs more blocks than a grid has, or NULL

    // The rest is size.c's. Its goals are in bytes beyond those of a chunk of one row.
    double link_goal, work_goal;
    double least_link, least_work; // the bytes of a chunk of one row
    int64_t worthwhile_rows;       // the fewest rows that a chunk should have
    int64_t least_part_rows;       // the fewest rows that a part of a check should have
};

// Places the states, and allocates what the layouts need. Returns false if memory runs out.
bool layout_start(struct sizing *sizing, struct arena *arena);
// Lays the pass out for chunks of `rows` rows, and counts the memory of all that are in flight.
void layout_try(struct sizing *sizing, int64_t rows);
// Does the same for the size that was chosen, and also counts the bytes to move.
void layout_settle(struct sizing *sizing, int64_t rows);

// Returns what a budget leaves for arrays. The rest is for the program's code, stacks and small
// allocations.
double layout_allowance(int64_t budget);
// Returns the budget whose allowance is `bytes`.
double layout_budget_for(double bytes);
bool layout_fits_budgets(const struct sizing *sizing);

#endif
