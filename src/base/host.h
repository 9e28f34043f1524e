// This machine's name, for records and messages, and its other processes.
#ifndef GPUBATCH_BASE_HOST_H
#define GPUBATCH_BASE_HOST_H

#include <sys/types.h>

#include "base/label.h"

struct label host_name(void); // "" if it has none

// Whether it has ended or has been killed. Freeing much memory keeps it in being for seconds.
bool host_process_is_ending(pid_t process);

#endif
