// Compares what a device and the CPU path made of one chunk, byte for byte.
#ifndef GPUBATCH_RUN_COMPARE_H
#define GPUBATCH_RUN_COMPARE_H

#include "plan/plan.h"

// Both blocks start at the chunk's states, which this normalises. A difference is STATUS_MISMATCH,
// and names the device, the step, the element and both values.
enum status compare_chunk(const struct pass *pass, const struct span spans[], char *theirs,
                          char *ours, const char *device, struct error *error);

// The same for the output of one launch of a user's kernel. Within an inexact kernel's tolerance,
// `ours` then takes the device's values, so that the later steps can still be compared exactly.
enum status compare_user_output(const struct pass *pass, const struct launch *launch,
                                const struct span spans[], const char *theirs, char *ours,
                                const char *device, struct error *error);

#endif
