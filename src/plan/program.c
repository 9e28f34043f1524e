#include "plan/program.h"

void program_spans(const struct pass_program *program, struct span rows, struct span spans[]) {
    windows_apply(program->windows, program->window_count, rows, spans);
}

uint64_t *program_state_in(const struct pass_program *program, char *states, int state) {
    return (void *)(states + program->states[state].offset);
}

const struct sink *program_sink_of(const struct pass_program *program, int buffer) {
    for (int i = 0; i < program->sink_count; i++)
        if (program->sinks[i].buffer == buffer)
            return &program->sinks[i];
    return NULL;
}

bool program_buffer_is_only_for_checks(const struct pass_program *program, int buffer) {
    return program->buffers[buffer].role == BUFFER_RESULT && !program_sink_of(program, buffer);
}

struct span program_sink_bytes(const struct pass_program *program, const struct sink *sink,
                               const struct span spans[]) {
    struct span span = spans[program->buffers[sink->buffer].window];
    int64_t size = (int64_t)dtypes[sink->node->dtype].size;
    return (struct span){span.first * size, span.count * size};
}

struct span buffer_span(const struct buffer *buffer, const struct span spans[]) {
    if (buffer->role == BUFFER_RESIDENT)
        return (struct span){0, shape_elements(&buffer->node->shape)};
    return spans[buffer->window];
}

size_t buffer_bytes(const struct buffer *buffer, const struct span spans[]) {
    return (size_t)buffer_span(buffer, spans).count * dtypes[buffer->node->dtype].size;
}
