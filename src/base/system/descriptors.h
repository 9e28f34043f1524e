// A job may have more files than the process may have open. So once descriptors are scarce, a
// module parks a file that it would keep open: it closes the descriptor, and opens the file for
// each use.
#ifndef GPUBATCH_BASE_SYSTEM_DESCRIPTORS_H
#define GPUBATCH_BASE_SYSTEM_DESCRIPTORS_H

#include <stdbool.h>

// Raises the limit on open files as far as it goes. It also fills a standard stream that the
// process was started without, so that writes to it fail and do not land in the next file that is
// opened.
void descriptors_set_up(void);

// Returns whether half of the limit was in use when `newest` was opened. The other half is for
// short uses, CUDA and MPI.
bool descriptors_are_scarce(int newest);

#endif
