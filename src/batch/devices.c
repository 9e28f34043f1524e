#include "batch/devices.h"

#include "base/threads/timed_call.h"
#include "machine/gpu_selection.h"
#include "run/run.h"

// This job uses the integer, float32 and float64 units, shared memory, atomics and copies in both
// directions. It has two passes, and enough elements to reach every multiprocessor.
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

struct test {
    const struct batch_request *request;
    struct devices *devices;
};

// Notes the result of the current test. After a GPU's failure CUDA would fail the others too, so a
// new process goes on with them.
static void end_test(void *context, const struct outcome *outcome) {
    const struct test *test = context;
    test->devices->gpus[test->devices->tested++].test = outcome->result.error;
    if (!outcome->result.gpu_failed)
        return;
    test->request->callbacks->request_restart();
    request_end_process(test->request, outcome->result.error.status);
}

static void test_gpu(struct test *test, int ordinal) {
    struct settings settings = test->request->settings;
    struct label entry = label_format("%d", ordinal);
    struct validation full = {VALIDATE_SHARE, 1};
    settings.devices = entry.text;
    settings.chunk_size = 4 << 20;
    struct machine machine;
    struct job job;
    struct plan plan = {0};
    struct outcome outcome = {0};
    if (job_parse(&job, "self-test", self_test, &outcome.result.error) == STATUS_OK &&
        machine_resolve(&machine, &settings, &outcome.result.error) == STATUS_OK &&
        machine_plan(&machine, &job, full, &plan, &outcome.result.error) == STATUS_OK)
        run_plan(&(struct run_request){.plan = &plan,
                                       .machine = &machine,
                                       .validation = full,
                                       .gpu_timeout = settings.gpu_timeout,
                                       .abandon = end_test,
                                       .context = test},
                 &outcome);
    end_test(test, &outcome);
    outcome_free(&outcome);
    plan_free(&plan);
    job_close(&job);
}

static bool is_selected(const struct machine *machine, int ordinal) {
    for (int i = 0; i < machine->entry_count; i++)
        if (machine->entries[i].gpu && machine->entries[i].gpu->ordinal == ordinal)
            return true;
    return false;
}

struct clocks_call {
    struct listed_gpu listed;
    struct error error;
};

static void read_clocks(void *data) {
    struct clocks_call *call = data;
    device_read_clocks(call->listed.gpu, &call->listed.core_clock, &call->listed.memory_clock,
                       &call->error);
}

static enum status add_gpu(struct devices *devices, const struct gpu *gpu, double gpu_timeout,
                           struct error *error) {
    struct clocks_call call = {.listed.gpu = gpu};
    struct timed_call timed = {
        .function = read_clocks, .data = &call, .size = sizeof call, .seconds = gpu_timeout};
    bool returned = false;
    TRY(timed_call_make(timed, &returned, error));
    if (!returned)
        return fail_because(error, CAUSE_GPU_HANG,
                            "device %d: hung: no answer for %g s (--gpu-timeout)", gpu->ordinal,
                            gpu_timeout);
    if (call.error.status != STATUS_OK)
        *error = call.error;
    else
        devices->gpus[devices->gpu_count++] = call.listed;
    return error->status;
}

static enum status find_gpus(struct devices *devices, const struct settings *settings,
                             bool only_usable, struct error *error) {
    struct machine *machine = &devices->machine;
    TRY(machine_resolve(machine, settings, error));
    if (!machine->surveyed)
        TRY(gpu_selection_survey(&machine->survey, settings->gpu_timeout, error));
    for (int i = 0; i < machine->survey.count; i++)
        if (is_selected(machine, i) ||
            (machine->fell_back && !only_usable && !machine->survey.gpus[i].problem[0]))
            TRY(add_gpu(devices, &machine->survey.gpus[i], settings->gpu_timeout, error));
    return STATUS_OK;
}

static enum status show_only_untested(const struct devices *devices, struct error *error) {
    struct gpu_identity untested[MAX_GPUS];
    for (int i = devices->tested; i < devices->gpu_count; i++)
        untested[i - devices->tested] = device_identify(devices->gpus[i].gpu);
    return device_show_only(untested, devices->gpu_count - devices->tested, error);
}

enum status devices_list(const struct devices **listing, const struct batch_request *request,
                         bool tests, struct error *error) {
    struct supervision supervision = {.shared_bytes = sizeof **listing,
                                      .gpu_timeout = request->settings.gpu_timeout};
    void *memory = NULL;
    TRY(request->callbacks->supervise(supervision, &memory, error));
    struct devices *devices = memory;
    *listing = devices;
    int earlier = devices->tested;
    TRY(earlier ? show_only_untested(devices, error)
                : find_gpus(devices, &request->settings, tests, error));
    struct test test = {.request = request, .devices = devices};
    for (int i = earlier; tests && i < devices->gpu_count; i++)
        test_gpu(&test, earlier ? i - earlier : devices->gpus[i].gpu->ordinal);
    return STATUS_OK;
}
