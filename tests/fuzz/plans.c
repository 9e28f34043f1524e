// This file checks the properties of graphs and plans that the code which runs them relies on.
#include <inttypes.h>
#include <stdlib.h>

#include "plan/plan.h"
#include "tests/fuzz/fuzz.h"

#define MIB (INT64_C(1) << 20)

static const struct plan_limits limits_tried[] = {
    {.chunk_size = 4096, .host_memory = 256 * MIB, .concurrency = {.cpu_workers = 2}},
    {.host_memory = 65536 * MIB,
     .device_memory = 16384 * MIB,
     .workers_per_gpu = 1,
     .concurrency = {.gpus = 2, .streams = 2, .checks = 2, .checking_threads = 2}},
};

static void check_view(const struct node *node) {
    if (shape_elements(&node->shape) == 0)
        return;
    __int128 lowest = node->view.offset, highest = lowest;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        __int128 reach = (__int128)node->view.strides[axis] * (node->shape.lengths[axis] - 1);
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    require(lowest >= 0 && highest < shape_elements(&node->inputs[0]->shape),
            "a view stays within its input");
}

static void check_node(const struct node *node) {
    require(shape_within_limits(&node->shape), "a node's shape is within the limits");
    bool elementwise =
        node->kind == NODE_SCALAR || node->kind == NODE_CAST || node->kind == NODE_GUARD;
    for (int i = 0; i < node->input_count; i++) {
        require(node->inputs[i]->id < node->id, "inputs come before their users");
        require(!elementwise || shape_equal(&node->inputs[i]->shape, &node->shape),
                "every broadcast is explicit");
    }
    int64_t elements = shape_elements(&node->shape);
    if (node->kind == NODE_VIEW)
        check_view(node);
    if (node->kind == NODE_RESHAPE)
        require(elements == shape_elements(&node->inputs[0]->shape), "a reshape keeps the size");
    if (node->kind == NODE_REDUCTION)
        require(elements == node->reduction.outer * node->reduction.inner &&
                    elements * node->reduction.reduced == shape_elements(&node->inputs[0]->shape),
                "a reduction covers its input");
}

// Returns where the memory of a chunk's next buffer starts.
static size_t end_of_room(const struct chunk_layout *layout, int index) {
    const struct pass_program *program = layout->program;
    enum buffer_role role = program->buffers[index].role;
    for (int next = index + 1; next < program->buffer_count; next++)
        if (program->buffers[next].role == role)
            return layout->offsets[next];
    return role == BUFFER_INPUT    ? layout->states
           : role == BUFFER_RESULT ? layout->temporaries
                                   : layout->scratch;
}

static void check_chunk(const struct chunk_layout *layout, int64_t chunk) {
    const struct pass_program *program = layout->program;
    struct span *spans = allocate((size_t)program->window_count * sizeof *spans);
    int64_t first = chunk * layout->chunk_rows;
    program_spans(
        program, (struct span){first, min_int64(layout->chunk_rows, program->rows - first)}, spans);
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        struct span span = buffer_span(buffer, spans);
        if (buffer->role == BUFFER_RESIDENT || span.count == 0)
            continue;
        require(span.first >= 0 && span.count > 0 &&
                    span.first + span.count <= shape_elements(&buffer->node->shape),
                "chunk %" PRId64 " stays within its arrays", chunk);
        require(layout->offsets[i] + buffer_bytes(buffer, spans) <= end_of_room(layout, i),
                "chunk %" PRId64 " fits its buffers", chunk);
    }
    free(spans);
}

static void check_chunks(const struct chunk_layout *layout) {
    check_chunk(layout, 0);
    check_chunk(layout, layout->chunks / 2);
    check_chunk(layout, layout->chunks - 1);
}

static void check_pass(const struct pass *pass, const struct plan_limits *limits) {
    require(pass->layout.chunk_rows > 0 &&
                pass->layout.chunks == divide_up(pass->program.rows, pass->layout.chunk_rows),
            "the chunks cover the rows");
    require(pass->host_bytes <= (double)limits->host_memory &&
                pass->device_bytes <= (double)limits->device_memory,
            "a plan keeps to the budgets");
    for (int i = 0; i < pass->program.launch_count; i++)
        require(pass->program.launches[i].word_count <= MAX_ARGUMENT_WORDS &&
                    pass->program.launches[i].destination_count <= MAX_DESTINATIONS,
                "a launch keeps to CUDA's limits");
    if (pass->layout.chunks == 0)
        return;
    check_chunks(&pass->layout);
    check_chunks(&pass->check_layout);
}

void require_sound_plans(const struct job *job) {
    for (int id = 0; id < job->graph.node_count; id++)
        check_node(job->graph.nodes[id]);
    for (size_t i = 0; i < COUNT_OF(limits_tried); i++) {
        struct plan plan;
        struct error error = {0};
        enum status status = plan_make(&plan, job, &limits_tried[i], &error);
        if (status != STATUS_OK)
            require_refusal_at_line(status, &error, job->path);
        for (int pass = 0; status == STATUS_OK && pass < plan.pass_count; pass++)
            check_pass(&plan.passes[pass], &limits_tried[i]);
        plan_free(&plan);
    }
}
