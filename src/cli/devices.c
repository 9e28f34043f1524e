// `gpubatch devices` prints the host and its GPUs, and with --check the result of a test of each.
#include "batch/devices.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/report.h"

// The listing is built both as text and as JSON, and one of the two is printed.
struct listing {
    const struct options *options;
    struct text text;
    struct json gpus;
    enum status tests; // the worst result of a GPU's test so far
};

static void list_gpu(struct listing *listing, const struct listed_gpu *listed) {
    struct json object = json_add_object(listing->gpus, NULL);
    report_write_gpu(listed->gpu, listed->core_clock, listed->memory_clock, &listing->text);
    report_add_gpu(object, listed->gpu, listed->core_clock, listed->memory_clock);
    if (!listing->options->check)
        return;
    const struct error *fault = &listed->test;
    bool passed = fault->status == STATUS_OK;
    text_format(&listing->text, "  check               %s\n",
                passed ? "passed: the same bits as the CPU" : "FAILED");
    json_add_text(object, "check", passed ? "passed" : "failed");
    json_add_text(object, "error", passed ? NULL : fault->message);
    if (terminal_print_failure(fault) != STATUS_OK && listing->tests != STATUS_MISMATCH)
        listing->tests = fault->status;
}

static enum status list_machine(struct listing *listing, struct json root, struct error *error) {
    const struct options *options = listing->options;
    const struct batch_request request = command_request(options);
    const struct devices *devices = NULL;
    TRY(devices_list(&devices, &request, options->check, error));
    report_write_host(&devices->machine.survey, &listing->text);
    report_add_host(root, &devices->machine.survey);
    listing->gpus = json_add_list(root, "gpus");
    for (int i = 0; i < devices->gpu_count; i++)
        list_gpu(listing, &devices->gpus[i]);
    if (options->check && devices->gpu_count == 0)
        return fail(error, STATUS_FAILED, "there is no GPU to check");
    return STATUS_OK;
}

enum status command_devices(const struct options *options) {
    struct error error = {0};
    bool failed = false;
    struct json root = json_start(&failed);
    struct listing listing = {.options = options};
    list_machine(&listing, root, &error);
    struct text json = {0};
    json_finish(root, false, &json, &error);
    terminal_print_text(options->json ? &json : &listing.text, &error);
    text_free(&json);
    text_free(&listing.text);
    terminal_print_failure(&error);
    return listing.tests != STATUS_OK ? listing.tests : error.status;
}
