// SIGINT, SIGTERM and SIGHUP interrupt the run. A second one kills the process, which leaves the
// old outputs too.
#ifndef GPUBATCH_CLI_SIGNALS_H
#define GPUBATCH_CLI_SIGNALS_H

#include "base/error.h"

// Call it before any other thread starts.
enum status catch_signals(struct error *error);

#endif
