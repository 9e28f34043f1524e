// A selection is the result of x[mask] or argwhere(mask), whose length only the run finds out. The
// graph never has such an array. A selection is kept as the whole, dense array and a mask of its
// leading axes. Whatever uses it computes on all elements, and then leaves out those where the mask
// is false.
#ifndef GPUBATCH_JOB_LANGUAGE_SELECTION_H
#define GPUBATCH_JOB_LANGUAGE_SELECTION_H

#include "job/language/call.h"

// Returns x[mask]. Either both are arrays, or both are selections by one mask.
struct value selection_by_mask(struct builder *builder, struct value x, struct value mask);

// Returns the shape that a selection would have if its mask were true everywhere, or an array's own
// shape.
struct shape selection_shape(struct value value);
// Spells such a shape with its unknown length: "(?, 3)".
struct label selection_format_shape(const struct shape *shape);

// Returns the mask, repeated to the shape of the dense array. Returns NULL if the value is an
// array.
const struct node *selection_spread(struct builder *builder, struct value value);
// Returns the dense array with `number`, cast to its type, in place of what is left out. An array
// is returned as it is.
const struct node *selection_fill(struct builder *builder, struct value value, double number);

// Runs the operation's builder. An elementwise operation sees dense arrays in place of selections,
// and its result gets their mask.
struct value selection_build_call(struct call *call);

#endif
