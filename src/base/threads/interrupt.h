// The interrupt flag tells all threads that a signal has asked the process to stop. Long steps poll
// it. Once it is set it stays set.
#ifndef GPUBATCH_BASE_THREADS_INTERRUPT_H
#define GPUBATCH_BASE_THREADS_INTERRUPT_H

#include "base/error.h"

// Sets the flag. This is safe in a signal handler.
void interrupt_request(void);
bool interrupt_is_requested(void);
// Fails with STATUS_INTERRUPTED if the flag is set.
enum status interrupt_check(struct error *error);

#endif
