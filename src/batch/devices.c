#include "batch/devices.h"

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

enum status devices_test_gpu(const struct gpu *gpu, struct settings settings, struct error *error) {
    struct label ordinal = label_format("%d", gpu->ordinal);
    struct validation full = {VALIDATE_SHARE, 1};
    settings.devices = ordinal.text;
    settings.chunk_size = 4 << 20;
    struct machine machine;
    struct job job;
    struct plan plan = {0};
    struct outcome outcome = {0};
    if (job_parse(&job, "self-test", self_test, &outcome.result.error) == STATUS_OK &&
        machine_resolve(&machine, &settings, &outcome.result.error) == STATUS_OK &&
        machine_plan(&machine, &job, full, &plan, &outcome.result.error) == STATUS_OK)
        run_plan(&(struct run_request){.plan = &plan, .machine = &machine, .validation = full},
                 &outcome);
    *error = outcome.result.error;
    outcome_free(&outcome);
    plan_free(&plan);
    job_close(&job);
    return error->status;
}

static bool is_selected(const struct machine *machine, int ordinal) {
    for (int i = 0; i < machine->entry_count; i++)
        if (machine->entries[i].gpu && machine->entries[i].gpu->ordinal == ordinal)
            return true;
    return false;
}

enum status devices_list(struct devices *devices, const struct settings *settings, bool only_usable,
                         struct error *error) {
    struct machine *machine = &devices->machine;
    devices->gpu_count = 0;
    TRY(machine_resolve(machine, settings, error));
    if (!machine->surveyed)
        device_survey(&machine->survey);
    for (int i = 0; i < machine->survey.count; i++)
        if (is_selected(machine, i) ||
            (machine->fell_back && !only_usable && !machine->survey.gpus[i].problem[0]))
            devices->gpus[devices->gpu_count++] = &machine->survey.gpus[i];
    return STATUS_OK;
}
