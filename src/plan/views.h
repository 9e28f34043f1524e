// These functions say what a view needs of its input, and what it costs to get that. Only src/plan
// includes this.
//
// A chunk usually has a window of the view's input, from which its kernel picks the elements. Where
// no small window holds them, as with a transposition, a device has all of the input, or else the
// host gathers the elements for each chunk.
#ifndef GPUBATCH_PLAN_VIEWS_H
#define GPUBATCH_PLAN_VIEWS_H

#include "plan/plan.h"

// Returns the window that a view needs of its input. `parent` is the view's own window.
struct window view_window(const struct node *view, int parent);
// Returns whether every chunk would need most of the view's input again, as with a transposition or
// a broadcast along axis 0.
bool view_needs_all(const struct node *view);
// Returns whether the view's window would hold far more than a chunk should: its rows are very
// long, or lie far apart.
bool view_has_poor_window(const struct node *view);
// Returns whether gathering a view straight from its file costs less than storing that file first.
bool view_gathers_cheaply(const struct node *view, const struct plan_limits *limits);

// Returns how many bytes of a buffer a chunk should have, so that the host reads or writes it in
// long runs. That is 0 for most buffers.
double view_least_bytes(const struct plan *plan, const struct buffer *buffer,
                        const struct plan_limits *limits);
// Returns the blocks in which an array should lie in scratch, for chunks that each gather
// `elements` of this view of it.
struct column_blocks view_column_blocks(const struct node *view, int64_t elements);

#endif
