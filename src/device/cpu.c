#include "device/cpu.h"

#include <stdlib.h>

#include "base/system.h"
#include "device/interpreter.h"

struct cpu_device {
    struct device device;
    const atomic_bool *abandon;
    struct binding binding; // its memory is followed by the interpreter's workspace
    double seconds;         // of the last chunk
};

static enum status cpu_attach(struct device *device, struct error *error) {
    (void)device;
    (void)error;
    return STATUS_OK;
}

static enum status cpu_begin_pass(struct device *device, const struct pass *pass,
                                  char *const wholes[], struct error *error) {
    (void)error;
    ((struct cpu_device *)device)->binding = (struct binding){.pass = pass, .wholes = wholes};
    return STATUS_OK;
}

static enum status cpu_open_slot(struct device *device, int slot, char **memory,
                                 struct error *error) {
    (void)slot;
    struct binding *binding = &((struct cpu_device *)device)->binding;
    binding->memory = allocate_pages(binding->pass->layout.end + binding->pass->cpu_bytes);
    *memory = binding->memory;
    return binding->memory ? STATUS_OK : fail_memory(error);
}

static enum status cpu_submit(struct device *device, int slot, const struct span spans[],
                              struct error *error) {
    (void)slot;
    (void)error;
    struct cpu_device *cpu = (struct cpu_device *)device;
    struct binding *binding = &cpu->binding;
    const struct pass *pass = binding->pass;
    double start = clock_seconds();
    binding->spans = spans;
    memset(binding->memory + pass->layout.states, 0, pass->layout.results - pass->layout.states);
    for (int i = 0; i < pass->launch_count && !atomic_load(cpu->abandon); i++) {
        const struct launch *launch = &pass->launches[i];
        if (spans[launch->window].count == 0)
            continue;
        if (launch->routine) {
            struct routine_call call = bind_routine(binding, launch);
            launch->routine->type->run(launch->routine, &call);
        } else {
            interpret_launch(binding, launch, binding->memory + pass->layout.end, cpu->abandon);
        }
    }
    cpu->seconds = clock_seconds() - start;
    return STATUS_OK;
}

static enum status cpu_wait(struct device *device, int slot, struct device_times *times,
                            struct error *error) {
    (void)slot;
    (void)error;
    times->compute += ((struct cpu_device *)device)->seconds;
    return STATUS_OK;
}

static enum status cpu_end_pass(struct device *device, struct error *error) {
    (void)error;
    struct binding *binding = &((struct cpu_device *)device)->binding;
    free(binding->memory);
    binding->memory = NULL;
    return STATUS_OK;
}

static void cpu_destroy(struct device *device) {
    free(device);
}

struct device *cpu_device_create(const atomic_bool *abandon) {
    static const struct device_type type = {cpu_attach, cpu_begin_pass, cpu_open_slot, cpu_submit,
                                            cpu_wait,   cpu_end_pass,   cpu_destroy};
    struct cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->device.type = &type;
    cpu->abandon = abandon;
    return &cpu->device;
}
