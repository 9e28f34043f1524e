#include "machine/machine.h"

#include <stdlib.h>

#include "base/system.h"
#include "machine/gpu_selection.h"

// This is enough for one chunk each in reading, upload, computing, download and writing, and one to
// spare.
#define DEFAULT_STREAMS 6

static enum status refuse_ordinal(const struct gpu_survey *survey, const struct settings *settings,
                                  long ordinal, struct error *error) {
    struct text present = {0};
    for (int i = 0; i < survey->count; i++)
        text_format(&present, "%d (%s), ", i,
                    survey->gpus[i].problem[0] ? "left out" : survey->gpus[i].name);
    if (survey->problem[0])
        fail_at(error, settings->devices_place,
                "there is no device %ld; the devices are: %scpu\n%s", ordinal,
                text_string(&present), survey->problem);
    else
        fail_at(error, settings->devices_place, "there is no device %ld; the devices are: %scpu",
                ordinal, text_string(&present));
    text_free(&present);
    return error->status;
}

static enum status refuse_unusable(const struct gpu_survey *survey, struct error *error) {
    return fail(error, STATUS_FAILED, "no GPU can be used: %s", survey->problem);
}

static enum status find_listed(const struct gpu_survey *survey, const struct settings *settings,
                               int ordinal, const struct gpu **gpu, struct error *error) {
    if (ordinal >= survey->count && !settings->exclusions && !survey->driver_failed)
        return refuse_ordinal(survey, settings, ordinal, error);
    if (survey->problem[0])
        return refuse_unusable(survey, error);
    if (ordinal >= survey->count)
        return fail(error, STATUS_FAILED, "device %d is gone", device_number(ordinal));
    *gpu = &survey->gpus[ordinal];
    if ((*gpu)->problem[0])
        return fail(error, STATUS_FAILED, "%s; take it off --devices", (*gpu)->problem);
    return STATUS_OK;
}

static enum status take_listed(struct machine *machine, const struct settings *settings,
                               struct error *error) {
    for (const char *entry = settings->devices; entry;) {
        const struct gpu *gpu = NULL;
        if (*entry != 'c')
            TRY(find_listed(&machine->survey, settings, (int)strtol(entry, NULL, 10), &gpu, error));
        machine->entries[machine->entry_count++].gpu = gpu;
        entry = strchr(entry, ',');
        entry = entry ? entry + 1 : NULL;
    }
    return STATUS_OK;
}

bool settings_name_all_gpus(const struct settings *settings) {
    return strcmp(settings->devices, "auto") == 0 || strcmp(settings->devices, "gpu") == 0;
}

bool settings_name_gpus(const struct settings *settings) {
    return settings_name_all_gpus(settings) || strpbrk(settings->devices, "0123456789");
}

static int count_usable(const struct gpu_survey *survey) {
    int count = 0;
    for (int i = 0; i < survey->count; i++)
        count += !survey->gpus[i].problem[0];
    return count;
}

static enum status take_all(struct machine *machine, const struct settings *settings,
                            struct peers peers, struct error *error) {
    const struct gpu_survey *survey = &machine->survey;
    if (survey->problem[0]) {
        machine->fell_back = strcmp(settings->devices, "auto") == 0;
        machine->entry_count = machine->fell_back;
        return machine->fell_back ? STATUS_OK : refuse_unusable(survey, error);
    }
    int usable = count_usable(survey);
    for (int i = 0, place = 0; i < survey->count; i++)
        if (!survey->gpus[i].problem[0] && gpu_selection_takes(peers, place++, usable))
            machine->entries[machine->entry_count++].gpu = &survey->gpus[i];
    return STATUS_OK;
}

// Starting CUDA takes a good part of a second, which a CPU run is spared.
static enum status survey_if_needed(struct machine *machine, const struct settings *settings,
                                    struct error *error) {
    machine->surveyed = settings_name_gpus(settings);
    if (!machine->surveyed)
        return STATUS_OK;
    double start = system_seconds();
    TRY(gpu_selection_survey(&machine->survey, settings->gpu_timeout, error));
    machine->survey_seconds = system_seconds() - start;
    return STATUS_OK;
}

// A GPU's worker is one thread. The rest compute, or serve the GPUs, or half each.
static void share_threads(struct machine *machine) {
    struct concurrency *at_once = &machine->limits.concurrency;
    for (int i = 0; i < machine->entry_count; i++)
        at_once->gpus += machine->entries[i].gpu != NULL;
    int cpu_entries = machine->entry_count - at_once->gpus, left = machine->threads - at_once->gpus;
    int computing = at_once->gpus ? left / 2 : left;
    for (int i = 0, seen = 0; i < machine->entry_count; i++) {
        struct machine_entry *entry = &machine->entries[i];
        entry->threads = 1;
        if (!entry->gpu) {
            entry->threads = (int)max_int64((computing + seen++) / cpu_entries, 1);
            at_once->cpu_workers += entry->threads;
        }
    }
    if (at_once->gpus)
        machine->pool_threads = (int)max_int64(left - at_once->cpu_workers, 1);
}

static void share_memory(struct machine *machine, const struct settings *settings,
                         const struct neighbours *neighbours) {
    int ranks_per_gpu =
        (int)divide_up(neighbours->gpus.count, max_int64(count_usable(&machine->survey), 1));
    struct plan_limits *limits = &machine->limits;
    limits->host_memory = settings->host_memory ? settings->host_memory
                                                : system_usable_memory() / neighbours->memory.count;
    limits->device_memory = settings->device_memory ? settings->device_memory : INT64_MAX;
    for (int i = 0; i < machine->entry_count; i++) {
        const struct gpu *gpu = machine->entries[i].gpu;
        int sharing = 0;
        for (int j = 0; gpu && j < machine->entry_count; j++)
            sharing += machine->entries[j].gpu == gpu;
        limits->gpus_use_host_memory |= gpu && gpu->integrated;
        limits->workers_per_gpu = (int)max_int64(limits->workers_per_gpu, sharing);
        // The driver and the context keep some of a GPU's memory.
        if (gpu)
            limits->device_memory =
                min_int64(limits->device_memory, gpu->memory / 8 * 7 / ranks_per_gpu);
    }
}

// Returns the most blocks that all the GPUs can launch at once, or 0 if there is no GPU.
static int64_t smallest_grid(const struct machine *machine) {
    int64_t blocks = 0;
    for (int i = 0; i < machine->entry_count; i++) {
        const struct gpu *gpu = machine->entries[i].gpu;
        if (gpu && (blocks == 0 || gpu->grid_limits[0] < blocks))
            blocks = gpu->grid_limits[0];
    }
    return blocks;
}

enum status machine_resolve(struct machine *machine, const struct settings *settings,
                            struct error *error) {
    memset(machine, 0, sizeof *machine);
    enum status surveyed = survey_if_needed(machine, settings, error);
    struct neighbours neighbours = gpu_selection_find_neighbours(&machine->survey);
    TRY(surveyed);
    machine->threads = settings->threads
                           ? settings->threads
                           : (int)max_int64(system_usable_cores() / neighbours.cores.count, 1);
    TRY(settings_name_all_gpus(settings) ? take_all(machine, settings, neighbours.gpus, error)
                                         : take_listed(machine, settings, error));
    machine->idle_ranks = settings->exclusions ? settings->exclusions->idle_ranks : NULL;
    machine->limits.chunk_size = settings->chunk_size;
    machine->limits.concurrency.streams = settings->streams ? settings->streams : DEFAULT_STREAMS;
    machine->limits.grid_blocks = smallest_grid(machine);
    share_threads(machine);
    share_memory(machine, settings, &neighbours);
    return STATUS_OK;
}

void machine_write_notices(const struct machine *machine, struct text *lines) {
    const struct gpu_survey *survey = &machine->survey;
    if (machine->fell_back && (survey->driver_version > 0 || survey->driver_failed))
        text_format(lines, "using the CPU: %s\n", survey->problem);
    for (int i = 0; i < survey->count; i++)
        if (survey->gpus[i].problem[0])
            text_format(lines, "%s\n", survey->gpus[i].problem);
}

struct label machine_entry_name(const struct machine_entry *entry) {
    return entry->gpu ? label_format("%d", device_number(entry->gpu->ordinal))
                      : label_format("cpu");
}

enum status machine_plan(const struct machine *machine, const struct job *job,
                         struct validation validation, struct plan *plan, struct error *error) {
    struct plan_limits limits = machine->limits;
    struct concurrency *at_once = &limits.concurrency;
    // A few checks should end soon, and many should keep all threads busy. Each GPU can have one,
    // so that none waits for another's first.
    if (validation.mode != VALIDATE_OFF && at_once->gpus > 0) {
        int threads = (int)max_int64(machine->pool_threads, at_once->gpus);
        at_once->checks = validation.mode == VALIDATE_AUTO ? at_once->gpus : threads;
        at_once->checking_threads = threads / at_once->checks;
    }
    return plan_make(plan, job, &limits, error);
}

enum status machine_kernels(const struct machine *machine, const struct plan *plan,
                            const char *keep, struct device_plan **kernels, struct error *error) {
    int architectures[MAX_DEVICE_ENTRIES], count = 0;
    for (int i = 0; i < machine->entry_count; i++)
        if (machine->entries[i].gpu)
            architectures[count++] = machine->entries[i].gpu->architecture;
    struct compile_options options = {
        .architectures = architectures, .architecture_count = count, .keep = keep};
    return device_plan_create(kernels, plan, options, error);
}
