// gpubatch devices
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/report.h"

// Uses the integer, float32 and float64 units, shared memory, atomics and copies in both
// directions, in two passes, with enough elements to reach every multiprocessor.
static const char self_test[] =
    "datasets:\n"
    "  single: {generate: normal, shape: [1000003], dtype: float32, seed: 1}\n"
    "  double: {generate: uniform, shape: [1000003], dtype: float64, seed: 2}\n"
    "  whole: {generate: integers, shape: [1000003], low: -100000, high: 100000, seed: 3}\n"
    "operations:\n"
    "  mixed: exp(single) / (1 + abs(single)) + sqrt(double) * (whole // 7)\n"
    "  centred: mixed - mean(mixed)\n"
    "  spread: std(single)\n"
    "  peak: argmax(double)\n"
    "  total: sum(whole * whole)\n"
    "  sample: centred[::101]\n"
    "outputs: {sample: print, spread: print, peak: print, total: print}\n";

static enum status test_gpu(const struct gpu *gpu, struct settings settings, struct error *error) {
    struct label ordinal = label_format("%d", gpu->ordinal);
    struct validation full = {VALIDATE_SHARE, 1};
    settings.devices = ordinal.text;
    settings.chunk_size = 4 << 20;
    struct machine machine;
    struct job job;
    struct plan plan = {0};
    struct outcome outcome = {0};
    if (job_parse(&job, "self-test", self_test, &outcome.error) == STATUS_OK &&
        machine_resolve(&machine, &settings, &outcome.error) == STATUS_OK &&
        machine_plan(&machine, &job, full, &plan, &outcome.error) == STATUS_OK)
        run_plan(&(struct run_request){.plan = &plan, .machine = &machine, .validation = full},
                 &outcome);
    *error = outcome.error;
    outcome_free(&outcome);
    plan_free(&plan);
    job_close(&job);
    return error->status;
}

// Both forms are written, and one is printed.
struct listing {
    const struct options *options;
    struct text text;
    struct json gpus;
    enum status tests; // the worst result so far
};

static enum status list_gpu(struct listing *listing, const struct gpu *gpu, struct error *error) {
    int core = 0, memory = 0;
    TRY(device_read_clocks(gpu, &core, &memory, error));
    struct json object = json_add_object(listing->gpus, NULL);
    write_gpu(gpu, core, memory, &listing->text);
    add_gpu(object, gpu, core, memory);
    if (!listing->options->check)
        return STATUS_OK;
    struct error fault = {0};
    bool passed = test_gpu(gpu, listing->options->settings, &fault) == STATUS_OK;
    text_format(&listing->text, "  check               %s\n",
                passed ? "passed: the same bits as the CPU" : "FAILED");
    json_add_text(object, "check", passed ? "passed" : "failed");
    json_add_text(object, "error", passed ? NULL : fault.message);
    if (terminal_print_failure(&fault) != STATUS_OK && listing->tests != STATUS_MISMATCH)
        listing->tests = fault.status;
    return STATUS_OK;
}

static bool is_selected(const struct machine *machine, int ordinal) {
    for (int i = 0; i < machine->entry_count; i++)
        if (machine->entries[i].gpu && machine->entries[i].gpu->ordinal == ordinal)
            return true;
    return false;
}

static enum status list_machine(struct listing *listing, struct json root, struct error *error) {
    struct machine machine;
    TRY(machine_resolve(&machine, &listing->options->settings, error));
    struct gpu_survey *survey = &machine.survey;
    if (!machine.surveyed)
        TRY(device_survey(survey, error));
    write_host(survey, &listing->text);
    add_host(root, survey);
    listing->gpus = json_add_list(root, "gpus");
    // GPUs that cannot be used are shown too, but not tested.
    for (int i = 0; i < survey->count; i++)
        if (is_selected(&machine, i) || (machine.fell_back && !listing->options->check))
            TRY(list_gpu(listing, &survey->gpus[i], error));
    if (listing->options->check && machine.limits.concurrency.gpus == 0)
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
