// Selections: x[mask] and argwhere(mask), whose length only the run finds out. The graph never has
// such an array. A selection is a dense one with a mask of its leading axes, and whatever uses it
// computes on all elements and then leaves out those that the mask does.
#ifndef GPUBATCH_JOB_LANGUAGE_SELECTION_H
#define GPUBATCH_JOB_LANGUAGE_SELECTION_H

#include "job/language/call.h"

// x[mask], where x is an array, or both are selections by one mask.
struct value selection_by_mask(struct builder *builder, struct value x, struct value mask);

// The selection's shape if its mask were true everywhere; an array's own.
struct shape selection_shape(struct value value);
struct label selection_format_shape(const struct shape *shape); // "(?, 3)"

// The mask, repeated to the shape of the dense array. NULL for an array.
const struct node *selection_spread(struct builder *builder, struct value value);
// The dense array with `number`, cast to its type, in place of what is left out; an array itself.
const struct node *selection_fill(struct builder *builder, struct value value, double number);

// Runs the operation's builder. An elementwise one sees dense arrays in place of selections.
struct value selection_build_call(struct call *call);

#endif
