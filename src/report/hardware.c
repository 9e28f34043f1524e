// This file describes the host and its GPUs for `gpubatch devices`, as text and as JSON.
#include "base/system.h"
#include "base/version.h"
#include "kernels/simd.h"
#include "report/report.h"

static struct label format_version(int version) {
    return version ? format_cuda_version(version) : label_format("none");
}

static void add_version(struct json object, const char *key, int version) {
    json_add_text(object, key, version ? format_cuda_version(version).text : NULL);
}

void report_add_versions(struct json object, const struct gpu_survey *survey) {
    json_add_text(object, "gpubatch", GPUBATCH_VERSION);
    add_version(object, "driver", survey->driver_version);
    add_version(object, "cuda", survey->runtime_version);
    add_version(object, "nvrtc", survey->compiler_version);
}

void report_write_host(const struct gpu_survey *survey, struct text *text) {
    text_format(text, "CPU:     %s, %d cores, %s\n", system_processor_name().text,
                system_usable_cores(), simd_level_name(simd_level()));
    text_format(text, "memory:  %s\n", label_format_bytes((double)system_usable_memory()).text);
    text_format(text, "CUDA:    driver %s, runtime %s, NVRTC %s\n",
                format_version(survey->driver_version).text,
                format_version(survey->runtime_version).text,
                format_version(survey->compiler_version).text);
    if (survey->problem[0])
        text_format(text, "No GPU can be used: %s\n", survey->problem);
    for (int i = 0; i < survey->count; i++)
        if (survey->gpus[i].problem[0])
            text_format(text, "\n%s\n", survey->gpus[i].problem);
}

void report_add_host(struct json object, const struct gpu_survey *survey) {
    struct json cpu = json_add_object(object, "cpu");
    json_add_text(cpu, "name", system_processor_name().text);
    json_add_integer(cpu, "cores", system_usable_cores());
    json_add_text(cpu, "simd", simd_level_name(simd_level()));
    json_add_integer(object, "memory", system_usable_memory());
    report_add_versions(json_add_object(object, "versions"), survey);
    json_add_text(object, "problem", survey->problem[0] ? survey->problem : NULL);
    struct json left_out = json_add_list(object, "left_out");
    for (const struct gpu *gpu = survey->gpus; gpu < survey->gpus + survey->count; gpu++) {
        if (!gpu->problem[0])
            continue;
        struct json entry = json_add_object(left_out, NULL);
        json_add_text(entry, "device", label_format("%d", gpu->ordinal).text);
        json_add_text(entry, "uuid", gpu->uuid[0] ? gpu->uuid : NULL);
        json_add_text(entry, "cause", gpu->problem);
    }
}

static struct label format_capability(const struct gpu *gpu) {
    return label_format("%d.%d", gpu->architecture / 10, gpu->architecture % 10);
}

void report_write_gpu(const struct gpu *gpu, int core_clock, int memory_clock, struct text *text) {
    text_format(text, "\ndevice %d: %s\n", gpu->ordinal, gpu->name);
    text_format(text, "  UUID                %s\n", gpu->uuid);
    text_format(text, "  compute capability  %s\n", format_capability(gpu).text);
    text_format(text, "  memory              %s, %d-bit bus, %s of L2 cache\n",
                label_format_bytes((double)gpu->memory).text, gpu->memory_bus_bits,
                label_format_bytes((double)gpu->level_2_cache).text);
    text_format(text, "  multiprocessors     %d\n", gpu->multiprocessors);
    text_format(text, "  clocks              core %d MHz, memory %d MHz\n", core_clock / 1000,
                memory_clock / 1000);
    text_format(text, "  threads             %d a warp, %d a block, %d a multiprocessor\n",
                gpu->warp_size, gpu->threads_per_block, gpu->threads_per_multiprocessor);
    text_format(text, "  largest block       %d x %d x %d, %s of shared memory\n",
                gpu->block_limits[0], gpu->block_limits[1], gpu->block_limits[2],
                label_format_bytes((double)gpu->shared_memory_per_block).text);
    text_format(text, "  largest grid        %d x %d x %d\n", gpu->grid_limits[0],
                gpu->grid_limits[1], gpu->grid_limits[2]);
    text_format(text, "  copy engines        %d\n", gpu->copy_engines);
}

void report_add_gpu(struct json object, const struct gpu *gpu, int core_clock, int memory_clock) {
    json_add_text(object, "device", label_format("%d", gpu->ordinal).text);
    json_add_text(object, "name", gpu->name);
    json_add_text(object, "uuid", gpu->uuid);
    json_add_text(object, "compute_capability", format_capability(gpu).text);
    json_add_integer(object, "memory", gpu->memory);
    json_add_integer(object, "multiprocessors", gpu->multiprocessors);
    json_add_integer(object, "core_clock_khz", core_clock);
    json_add_integer(object, "memory_clock_khz", memory_clock);
    json_add_integer(object, "threads_per_block", gpu->threads_per_block);
    json_add_integer(object, "threads_per_multiprocessor", gpu->threads_per_multiprocessor);
    json_add_array(object, "block_limits", DTYPE_INT32, &(struct shape){1, {3}}, gpu->block_limits);
    json_add_array(object, "grid_limits", DTYPE_INT32, &(struct shape){1, {3}}, gpu->grid_limits);
    json_add_integer(object, "copy_engines", gpu->copy_engines);
}
