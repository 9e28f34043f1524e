// This routine gives the position of every element of an array, in C order; argwhere selects from
// those.
#ifndef GPUBATCH_KERNELS_SELECTION_POSITIONS_H
#define GPUBATCH_KERNELS_SELECTION_POSITIONS_H

#include "base/shape.h"
#include "kernels/routine.h"

// Returns the routine. A row is one position, an int64 per axis. There are no inputs.
struct routine positions_routine(const struct shape *shape);

#endif
