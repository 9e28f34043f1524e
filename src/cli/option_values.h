// The text of an option's value, read. Errors have no place; `name` is the option, for messages.
#ifndef GPUBATCH_CLI_OPTION_VALUES_H
#define GPUBATCH_CLI_OPTION_VALUES_H

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

// "64MiB", "1.5GB", "4096", "1e6": at least one byte. KB to TB are decimal; KiB and K are binary.
enum status option_parse_size(const char *name, const char *text, int64_t *bytes,
                              struct error *error);
// From 1 to `most`.
enum status option_parse_count(const char *name, const char *text, int most, int *count,
                               struct error *error);
// From 0 to 10^9, with decimals or not.
enum status option_parse_number(const char *name, const char *text, double *number,
                                struct error *error);
// Checks the syntax and gives the form that struct settings describes.
enum status option_parse_devices(const char *name, const char *text, struct arena *arena,
                                 const char **devices, struct error *error);

#endif
