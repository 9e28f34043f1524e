// The options are what the user gave after the command's name, and in the config files named there.
// Their strings live in their arena, or are borrowed from the program's arguments.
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

struct options {
    struct arena arena;
    struct settings settings;
    const char **operands;  // the arguments that are not flags
    const char **overrides; // the values of --set, each "name=value"
    size_t operand_count, override_count;
    const char *html, *junit; // the files to write the report to, or NULL
    double since;             // the report covers the last so many hours; negative if not given
    const char *night;        // the date of the night to report on, or NULL
    const char *encoding;     // of the text files to inspect, or NULL
    bool json, check, all, strict, help;
};

// Reads a command's arguments into `options`, which need not be initialised. Flags override config
// files. Call options_free whether or not this fails.
enum status options_parse(struct options *options, enum command_id command, int count,
                          char *const arguments[], struct error *error);
// Appends the lines of --help that list the command's options.
void options_describe(enum command_id command, struct text *help);
void options_free(struct options *options);

#endif
