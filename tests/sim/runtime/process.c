// This file reads the settings before main, and afterwards writes the report and looks for leaks.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"
#include "fibers.h"
#include "memory.h"
#include "modules.h"
#include "streams.h"

// The time that the work would take if it were divided among all devices with no waste.
static double ideal_seconds(void) {
    double work = 0, speed = 0;
    for (int i = 0; i < sim.device_count; i++) {
        work += sim.devices[i].busy_seconds * sim.devices[i].speed;
        speed += sim.devices[i].speed;
    }
    return work > 0 ? work / speed : 0;
}

static void write_device(FILE *file, const struct device *device) {
    fprintf(file,
            "{\"operations\": %" PRIu64 ", \"launches\": %" PRIu64 ", \"flips\": %" PRIu64
            ", \"busy_seconds\": %.9g, \"memory_peak\": %zu, \"uploaded_bytes\": %" PRIu64
            ", \"downloaded_bytes\": %" PRIu64 ", \"cores\": ",
            device->operations, device->launches, device->flips, device->busy_seconds,
            device->memory_peak, device->uploaded_bytes, device->downloaded_bytes);
    sim_write_cores(file, &device->cores);
    fputc('}', file);
}

static void write_report(const char *path) {
    FILE *file = fopen(path, "we");
    if (!file)
        sim_violation("cannot write the report %s", path);
    fprintf(file, "{\"creations\": %" PRIu64 ", \"failed_at_exit\": %s,\n", sim.creations,
            sim.failed_at_exit ? "true" : "false");
    fprintf(file, " \"pinned_peak\": %zu,\n", sim.pinned_peak);
    fprintf(file,
            " \"calls\": %" PRIu64 ", \"allocations\": %" PRIu64 ", \"pageable_bytes\": %" PRIu64
            ",\n \"failed_call\": \"%s\", \"failed_device\": %d,\n"
            " \"seconds\": %.9g, \"ideal_seconds\": %.9g,\n \"devices\": [",
            sim.calls, sim_host_allocations(), sim.pageable_bytes,
            sim.failed_call ? sim.failed_call : "", sim.failed_device, sim_now(), ideal_seconds());
    for (int i = 0; i < sim.device_count; i++) {
        fputs(i ? ",\n  " : "\n  ", file);
        write_device(file, &sim.devices[i]);
    }
    fprintf(file,
            "],\n \"read_bytes\": %" PRIu64 ", \"direct_bytes\": %" PRIu64 ", \"reader_cores\": ",
            sim_read_bytes[0] + sim_read_bytes[1], (uint64_t)sim_read_bytes[1]);
    sim_write_cores(file, &sim_reader_cores);
    fputs("}\n", file);
    fclose(file);
}

__attribute__((constructor)) static void start_machine(void) {
    sim_read_settings();
    sim_load_driver();
    sim_catch_crashes();
}

int __real_main(int count, char *arguments[]);
int __wrap_main(int count, char *arguments[]);

int __wrap_main(int count, char *arguments[]) {
    int status = __real_main(count, arguments);
    pthread_mutex_lock(&sim.lock);
    sim.exiting = true;
    pthread_mutex_unlock(&sim.lock);
    return status;
}

__attribute__((destructor)) static void stop_machine(void) {
    fflush(NULL);
    pthread_mutex_lock(&sim.lock);
    sim_hang_if_chosen("exit");
    const char *report = getenv("GPUSIM_REPORT");
    if (report)
        write_report(report);
    sim_check_memory_leaks();
    sim_check_stream_leaks();
    sim_check_event_leaks();
    sim_check_module_leaks();
    pthread_mutex_unlock(&sim.lock);
}
