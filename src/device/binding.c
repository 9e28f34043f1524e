#include "device/binding.h"

char *binding_buffer_address(const struct binding *binding, int buffer) {
    const struct buffer *of = &binding->layout->program->buffers[buffer];
    if (of->role != BUFFER_RESIDENT)
        return binding->memory + binding->layout->offsets[buffer];
    return binding->residents ? binding->residents + binding->layout->offsets[buffer]
                              : binding->stored_arrays[of->node->id];
}

static int64_t first_held(const struct binding *binding, int buffer) {
    return buffer_span(&binding->layout->program->buffers[buffer], binding->spans).first;
}

char *binding_element_address(const struct binding *binding, int buffer, int64_t element) {
    size_t size = dtypes[binding->layout->program->buffers[buffer].node->dtype].size;
    return binding_buffer_address(binding, buffer) +
           (size_t)(element - first_held(binding, buffer)) * size;
}

int64_t binding_access_shift(const struct binding *binding,
                             const struct fused_instruction *instruction) {
    return instruction->access.offset - first_held(binding, instruction->buffer);
}

char *binding_destination_address(const struct binding *binding, const struct launch *launch,
                                  const struct destination *destination) {
    if (destination->state != NONE)
        return binding->memory + binding->layout->states +
               binding->layout->program->states[destination->state].offset;
    return binding_element_address(binding, destination->buffer,
                                   binding->spans[launch->window].first);
}

struct routine_call binding_routine_call(const struct binding *binding,
                                         const struct launch *launch) {
    const struct routine *routine = launch->routine;
    struct span span = binding->spans[launch->window];
    int64_t unit = routine->sums.cells ? 1 : routine->row_elements;
    struct routine_call call = {
        .output = binding_destination_address(binding, launch, &launch->destinations[0]),
        .first_row = span.first / unit,
        .rows = span.count / unit,
    };
    if (routine->type->scratch_bytes)
        call.scratch = binding->memory + binding->layout->scratch;
    for (int i = 0; i < launch->produces->input_count; i++) {
        call.inputs[i] = binding_buffer_address(binding, launch->inputs[i]);
        call.input_first[i] = first_held(binding, launch->inputs[i]);
    }
    memcpy(call.sizes, routine->sizes, sizeof call.sizes);
    return call;
}
