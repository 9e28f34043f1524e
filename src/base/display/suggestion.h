// A suggestion finds the known name that is nearest to a misspelt one, for "did you mean ...?". It
// borrows the names.
#ifndef GPUBATCH_BASE_DISPLAY_SUGGESTION_H
#define GPUBATCH_BASE_DISPLAY_SUGGESTION_H

#include <stddef.h>

#include "base/label.h"

// Set `wrong` and zero the rest. Then offer every known name, and take the hint.
struct suggestion {
    const char *wrong, *best;
    size_t distance;
};

// Makes `name` the best so far, if it is near enough and nearer than those offered before.
void suggestion_offer(struct suggestion *suggestion, const char *name);
// Returns "; did you mean 'x'?", or "" if no name was near.
struct label suggestion_hint(const struct suggestion *suggestion);

#endif
