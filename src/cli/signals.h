// This module turns SIGINT, SIGTERM and SIGHUP into an interruption of the run, and into a shutdown
// if the process has not ended a few seconds later. A second signal, half a second or more after
// the first, kills the process, which leaves the old outputs and the last checkpoint.
#ifndef GPUBATCH_CLI_SIGNALS_H
#define GPUBATCH_CLI_SIGNALS_H

#include <signal.h>

#include "base/error.h"

// Fills `set` with those three signals, less any that the process was started to ignore.
void signals_fill_stopping_set(sigset_t *set);

// Starts the thread that waits for the signals. Call this before any other thread starts, so that
// all others inherit the blocked signals.
enum status signals_catch(struct error *error);

#endif
