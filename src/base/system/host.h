// These functions tell this machine's name, for records and messages, the state of its other
// processes, and this one's privileges.
#ifndef GPUBATCH_BASE_SYSTEM_HOST_H
#define GPUBATCH_BASE_SYSTEM_HOST_H

#include <sys/types.h>

#include "base/label.h"

// Returns "" if the machine has no name.
struct label host_name(void);

// Tells whether a process has ended, is exiting or has been killed. A killed process still exists
// for seconds while the kernel frees a large memory.
bool host_process_is_ending(pid_t process);
// Returns whether this process may treat any file as its own, as root usually may.
bool host_overrides_owners(void);

#endif
