// This is the CPU back end. Its device has one slot, and computes on the thread that submits.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system.h"
#include "device/backend.h"
#include "device/cpu/crash_guard.h"
#include "device/cpu/interpreter.h"
#include "device/trace.h"

struct cpu_device {
    struct device device;
    const atomic_bool *abandon;
    struct binding binding; // its memory is followed by the interpreter's workspace
    double seconds;         // the time that the last chunk took
    size_t fence_bytes;     // inaccessible bytes on each side of the slot, or 0
    device_review *review;
    void *review_context;
};

// Only memory that will be pinned is worth reserving early.
static int cpu_reserve_slots(struct device *device, const struct chunk_layout *layout, int slots) {
    (void)device;
    (void)layout;
    (void)slots;
    return 0;
}

static void cpu_fault_in(struct device *device, int slot) {
    (void)device;
    (void)slot;
}

static enum status cpu_attach(struct device *device, struct error *error) {
    (void)device;
    (void)error;
    return STATUS_OK;
}

static enum status cpu_begin_pass(struct device *device, const struct chunk_layout *layout,
                                  char *const stored_arrays[], struct error *error) {
    (void)error;
    ((struct cpu_device *)device)->binding =
        (struct binding){.layout = layout, .stored_arrays = stored_arrays};
    return STATUS_OK;
}

static int64_t cpu_most_rows(const struct device *device) {
    return ((const struct cpu_device *)device)->binding.layout->chunk_rows;
}

static bool has_unsafe_code(const struct pass_program *program) {
    for (int i = 0; i < program->launch_count; i++)
        if (program->launches[i].routine && program->launches[i].routine->type->name_unsafe_code)
            return true;
    return false;
}

// Returns the size of the slot. With fences it is a whole number of pages, as mprotect needs.
static size_t slot_bytes(const struct cpu_device *cpu) {
    size_t bytes = cpu->binding.layout->end + cpu->binding.layout->cpu_bytes;
    size_t fence = cpu->fence_bytes;
    return fence ? (bytes + fence - 1) / fence * fence : bytes;
}

// Sets the protection of the pages around the slot. Unsafe code that runs off its arrays faults
// there, before it ruins the heap and with it the chance to end the run in good order.
static bool set_fences(const struct cpu_device *cpu, int protection) {
    char *memory = cpu->binding.memory;
    size_t fence = cpu->fence_bytes;
    return !fence || (mprotect(memory - fence, fence, protection) == 0 &&
                      mprotect(memory + slot_bytes(cpu), fence, protection) == 0);
}

static enum status cpu_open_slot(struct device *device, int slot, char **memory,
                                 struct error *error) {
    (void)slot;
    struct cpu_device *cpu = (struct cpu_device *)device;
    cpu->fence_bytes =
        has_unsafe_code(cpu->binding.layout->program) ? (size_t)sysconf(_SC_PAGESIZE) : 0;
    char *block = system_allocate_pages(slot_bytes(cpu) + 2 * cpu->fence_bytes);
    *memory = cpu->binding.memory = block ? block + cpu->fence_bytes : NULL;
    return block && set_fences(cpu, PROT_NONE) ? STATUS_OK : fail_memory(error);
}

static bool cpu_holds(const struct device *device, const struct node *node, struct span span) {
    (void)device;
    (void)node;
    (void)span;
    return false;
}

static enum status run_routine(const struct cpu_device *cpu, const struct launch *launch,
                               struct error *error) {
    struct routine_call call = binding_routine_call(&cpu->binding, launch);
    const struct routine_type *type = launch->routine->type;
    if (type->needs_zeroed_output)
        memset(call.output, 0, routine_output_bytes(launch->routine, call.rows));
    if (type->name_unsafe_code)
        TRY(crash_guard_run(launch->produces, &call, error));
    else
        type->run(launch->routine, &call);
    if (cpu->review && type->tolerance)
        return cpu->review(cpu->review_context, launch, error);
    return STATUS_OK;
}

static enum status cpu_submit(struct device *device, int slot, const struct span spans[],
                              bool checkable, struct error *error) {
    (void)slot;
    (void)checkable;
    struct cpu_device *cpu = (struct cpu_device *)device;
    struct binding *binding = &cpu->binding;
    const struct chunk_layout *layout = binding->layout;
    const struct pass_program *program = layout->program;
    double start = system_seconds();
    binding->spans = spans;
    memset(binding->memory + layout->states, 0, program->state_bytes);
    enum status status = STATUS_OK;
    trace_begin("compute");
    for (int i = 0; i < program->launch_count && status == STATUS_OK && !atomic_load(cpu->abandon);
         i++) {
        const struct launch *launch = &program->launches[i];
        if (spans[launch->window].count == 0)
            continue;
        if (launch->routine)
            status = run_routine(cpu, launch, error);
        else
            interpreter_run(binding, launch, binding->memory + layout->end, cpu->abandon);
    }
    trace_end();
    cpu->seconds = system_seconds() - start;
    return status;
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
    struct cpu_device *cpu = (struct cpu_device *)device;
    if (cpu->binding.memory && set_fences(cpu, PROT_READ | PROT_WRITE))
        free(cpu->binding.memory - cpu->fence_bytes);
    cpu->binding.memory = NULL;
    return STATUS_OK;
}

static void cpu_destroy(struct device *device) {
    free(device);
}

static struct device *cpu_create(const struct device_setup *setup) {
    static const struct device_type type = {
        .reserve_slots = cpu_reserve_slots,
        .fault_in = cpu_fault_in,
        .attach = cpu_attach,
        .begin_pass = cpu_begin_pass,
        .most_rows = cpu_most_rows,
        .open_slot = cpu_open_slot,
        .holds = cpu_holds,
        .submit = cpu_submit,
        .wait = cpu_wait,
        .end_pass = cpu_end_pass,
        .destroy = cpu_destroy,
    };
    struct cpu_device *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return NULL;
    *cpu = (struct cpu_device){.device = {&type},
                               .abandon = setup->abandon,
                               .review = setup->review,
                               .review_context = setup->review_context};
    return &cpu->device;
}

const struct backend cpu_backend = {.create_device = cpu_create};
