// Suggestions for misspelt names: "did you mean ...?".
#ifndef GPUBATCH_BASE_SUGGESTION_H
#define GPUBATCH_BASE_SUGGESTION_H

#include <stddef.h>

#include "base/label.h"

// Finds the known name nearest to a wrong one. Set `wrong`, offer every known name, take the hint.
struct suggestion {
    const char *wrong, *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
// "; did you mean 'x'?", or "" if no name is near.
struct label suggestion_hint(const struct suggestion *suggestion);

#endif
