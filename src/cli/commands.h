// These are the program's commands, each in a file of its name, with a row in the table of main.c.
// A command borrows the options, prints its own errors and returns the program's exit status.
#ifndef GPUBATCH_CLI_COMMANDS_H
#define GPUBATCH_CLI_COMMANDS_H

#include "batch/request.h"
#include "cli/options.h"

enum status command_run(const struct options *options);
enum status command_check(const struct options *options);
enum status command_devices(const struct options *options);
enum status command_inspect(const struct options *options);
enum status command_ops(const struct options *options);
enum status command_replay(const struct options *options);
enum status command_report(const struct options *options);

// Returns a request for the batch engine whose callbacks lead to the terminal, the signals and the
// supervisor. It borrows the options' strings.
struct batch_request command_request(const struct options *options);

#endif
