#include "base/display/suggestion.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 64
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Counts the insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. A
// difference of case alone costs nothing.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *name) {
    size_t distance = edit_distance(suggestion->wrong, name);
    size_t longer =
        strlen(name) > strlen(suggestion->wrong) ? strlen(name) : strlen(suggestion->wrong);
    if (distance <= (longer + 1) / 2 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

struct label suggestion_hint(const struct suggestion *suggestion) {
    if (!suggestion->best)
        return (struct label){""};
    return label_format("; did you mean '%s'?", suggestion->best);
}
