// These functions read the value of an option from its text. `name` is the option, for messages.
// Their errors have no place: for a value from a config file, the caller adds it.
#ifndef GPUBATCH_CLI_OPTION_VALUES_H
#define GPUBATCH_CLI_OPTION_VALUES_H

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

// Reads a size of at least one byte, such as "64MiB", "1.5GB", "4096" or "1e6". KB to TB are
// decimal; KiB to TiB, and K to T, are binary.
enum status option_parse_size(const char *name, const char *text, int64_t *bytes,
                              struct error *error);
// Reads an integer from 1 to `most`.
enum status option_parse_count(const char *name, const char *text, int most, int *count,
                               struct error *error);
// Reads a number from 0 to 10^9, which may have decimals.
enum status option_parse_number(const char *name, const char *text, double *number,
                                struct error *error);
// Checks the syntax of a list of devices, and copies it to `arena` without its spaces.
enum status option_parse_devices(const char *name, const char *text, struct arena *arena,
                                 const char **devices, struct error *error);

#endif
