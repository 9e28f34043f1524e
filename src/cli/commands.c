#include "cli/commands.h"

#include "cli/signals.h"
#include "cli/supervisor.h"
#include "cli/terminal.h"

static const struct batch_callbacks callbacks = {
    .notice = terminal_print_notice,
    .warning = terminal_print_warning,
    .failure = terminal_print_failure_at,
    .output = terminal_print_text,
    .request_restart = supervisor_request_restart,
    .announce_exit = supervisor_announce_exit,
    .supervise = supervisor_start,
    .catch_signals = signals_catch,
};

struct batch_request command_request(const struct options *options) {
    return (struct batch_request){.paths = options->operands,
                                  .path_count = options->operand_count,
                                  .overrides = options->overrides,
                                  .override_count = options->override_count,
                                  .settings = options->settings,
                                  .json = options->json,
                                  .callbacks = &callbacks};
}
