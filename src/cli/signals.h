// SIGINT, SIGTERM and SIGHUP interrupt the run. Another, half a second or more later, kills the
// process, which leaves the old outputs and the last checkpoint.
#ifndef GPUBATCH_CLI_SIGNALS_H
#define GPUBATCH_CLI_SIGNALS_H

#include <signal.h>

#include "base/error.h"

// Those of the three that the process was not started to ignore.
void signals_fill_stopping_set(sigset_t *set);

// Call it before any other thread starts.
enum status signals_catch(struct error *error);

#endif
