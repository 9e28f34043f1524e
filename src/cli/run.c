// `gpubatch run` hands its jobs to the batch engine, which prints through the request's callbacks.
#include "batch/run.h"
#include "cli/commands.h"

enum status command_run(const struct options *options) {
    const struct batch_request request = command_request(options);
    return batch_run(&request);
}
