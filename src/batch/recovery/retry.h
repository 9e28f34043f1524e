// A retry deals with a fault that no probe shows. That may have been chance, a GPU that fails only
// under load, or the job's own kernel, and only running the job tells which. So the run is tried
// again on these GPUs in turn, as far as they differ, until it gets through:
//
//   all; all but the one that reported the fault; one half; the other; each half of the first half
//
// Even with two bad GPUs among three or more, one of these sets has neither. If the run fails on
// all, the job is at fault. The CPU takes no part, since it would hide a kernel that crashes.
#ifndef GPUBATCH_BATCH_RECOVERY_RETRY_H
#define GPUBATCH_BATCH_RECOVERY_RETRY_H

#include "batch/recovery/device_table.h"

// A retry starts zeroed.
struct retry {
    int tries;   // how many of the sets above are used up
    int suspect; // a position among the sound GPUs; the sets are cut with this GPU last
};

// Holds back all devices but the next set, after a fault that the GPU with the UUID `reporter`
// reported. Returns false if no set is left. The same GPUs must be sound throughout a retry.
bool retry_advance(struct retry *retry, struct device_table *table, const char *reporter);
// Ends the retry, and returns whether it was holding a device back.
bool retry_end(struct retry *retry, struct device_table *table);

#endif
