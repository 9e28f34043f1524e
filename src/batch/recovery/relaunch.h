// A relaunch is failover under MPI, where no single rank can be started again. The leader stores
// the failover's memory in LOGS/.resume, and all ranks end. The next launch of the same command
// takes that file over and removes it.
//
// The file serves only a launch within a day, whose ranks have the same hosts and choice of GPUs.
#ifndef GPUBATCH_BATCH_RECOVERY_RELAUNCH_H
#define GPUBATCH_BATCH_RECOVERY_RELAUNCH_H

#include "batch/recovery/failover.h"

// All ranks make these two calls together, one before and one after they find their devices.
//
// Loads what an earlier launch left, if anything, and then does as failover_probe and
// failover_take_over do.
enum status relaunch_take_over(struct failover *failover, struct error *error);
// Fills the device table with all ranks' devices, unless an earlier launch did.
void relaunch_list_devices(struct failover *failover, const struct machine *machine);

// Stores the file, on the leader, and asks for the next launch: of the script that has set
// GPUBATCH_RELAUNCH, by writing to the file that this names, and otherwise of the user.
void relaunch_request(const struct failover *failover);

#endif
