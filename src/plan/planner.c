#include "plan/planner.h"

#include <string.h>

#include "base/array.h"

void *planner_append(struct planner *planner, void *items, int *count, size_t size) {
    if (planner->failed || !array_grow(&planner->plan->arena, items, (size_t)*count, size)) {
        planner->failed = true;
        return NULL;
    }
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    return array + (size_t)(*count)++ * size;
}
