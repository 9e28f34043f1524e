// The command line after the command's name, and the config files that it names.
#ifndef GPUBATCH_CLI_OPTIONS_H
#define GPUBATCH_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"
#include "machine/settings.h"

enum command_id {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_DEVICES,
    COMMAND_INSPECT,
    COMMAND_OPS,
    COMMAND_REPLAY,
    COMMAND_REPORT,
};

// Strings live in the arena or are borrowed from the arguments.
struct options {
    struct arena arena;
    struct settings settings;
    const char **operands, **overrides; // overrides: "name=value", from --set
    size_t operand_count, override_count;
    const char *html, *junit; // files for a report, or NULL
    double since;             // hours back that a report's latest runs reach; negative if not given
    const char *night;        // the date of the night to report on, or NULL
    bool json, check, all, strict, help;
};

// Fills `options`, which need not be initialised. Call options_free whether or not it fails.
enum status options_parse(struct options *options, enum command_id command, int count,
                          char *const arguments[], struct error *error);
// Appends the lines of --help that list the command's options.
void options_describe(enum command_id command, struct text *help);
void options_free(struct options *options);

#endif
