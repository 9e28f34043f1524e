#include "graph/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

bool builder_failed(const struct builder *builder) {
    return builder->error->status != STATUS_OK;
}

const struct node *builder_fail(struct builder *builder, const char *format, ...) {
    char cause[sizeof builder->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail_at(builder->error, builder->place, "%s", cause);
    return NULL;
}

void builder_warn(struct builder *builder, const char *format, ...) {
    char cause[sizeof builder->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *warning = arena_format(builder->arena, "%s:%d:%d: warning: %s", builder->place.file,
                                       builder->place.line, builder->place.column, cause);
    if (!warning ||
        !ARRAY_APPEND(builder->arena, builder->warnings, builder->warning_count, warning)) {
        fail_memory(builder->error);
        return;
    }
}

void *builder_allocate(struct builder *builder, size_t count, size_t size) {
    void *memory = arena_allocate(builder->arena, count, size);
    if (!memory)
        fail_memory(builder->error);
    return memory;
}

// An identity is all that tells one node from another. It has no padding, so its bytes can be
// hashed and compared.
struct identity {
    uint64_t words[6 + MAX_DIMENSIONS + ROUTINE_SIZES + MAX_NODE_INPUTS];
    size_t count;
};

static void add_word(struct identity *identity, uint64_t word) {
    identity->words[identity->count++] = word;
}

static void add_details(struct identity *identity, const struct node *node) {
    switch (node->kind) {
    case NODE_CONSTANT:
        add_word(identity, node->constant.value.words[0]);
        add_word(identity, node->constant.value.words[1]);
        add_word(identity, node->constant.from_param);
        break;
    case NODE_VALUES:
        add_word(identity, (uintptr_t)node->values);
        break;
    case NODE_SOURCE:
        add_word(identity, (uintptr_t)node->source);
        break;
    case NODE_GENERATOR:
        add_word(identity, node->generator.kind);
        add_word(identity, node->generator.seed);
        add_word(identity, node->generator.largest);
        break;
    case NODE_SCALAR:
        add_word(identity, node->scalar);
        break;
    case NODE_VIEW:
        add_word(identity, (uint64_t)node->view.offset);
        for (int axis = 0; axis < node->shape.rank; axis++)
            add_word(identity, (uint64_t)node->view.strides[axis]);
        break;
    case NODE_REDUCTION:
        add_word(identity, node->reduction.kind);
        add_word(identity, (uint64_t)node->reduction.outer);
        add_word(identity, (uint64_t)node->reduction.reduced);
        add_word(identity, (uint64_t)node->reduction.inner);
        add_word(identity, (uint64_t)node->reduction.ddof);
        break;
    case NODE_ROUTINE:
        add_word(identity, (uintptr_t)node->routine->type);
        add_word(identity, (uintptr_t)node->routine->data);
        add_word(identity, (uint64_t)node->routine->rows);
        for (int i = 0; i < ROUTINE_SIZES; i++)
            add_word(identity, (uint64_t)node->routine->sizes[i]);
        break;
    case NODE_CAST:
    case NODE_GUARD:
    case NODE_RESHAPE:
        break;
    }
}

static struct identity identify(const struct node *node) {
    struct identity identity = {0};
    add_word(&identity, node->kind);
    add_word(&identity, node->dtype);
    add_word(&identity, (uint64_t)node->shape.rank);
    for (int axis = 0; axis < node->shape.rank; axis++)
        add_word(&identity, (uint64_t)node->shape.lengths[axis]);
    for (int i = 0; i < node->input_count; i++)
        add_word(&identity, (uint64_t)node->inputs[i]->id);
    add_details(&identity, node);
    return identity;
}

bool builder_check_shape(struct builder *builder, const struct shape *shape) {
    if (!shape_within_limits(shape))
        builder_fail(builder, "the shape %s is past the limit of 2^48 elements",
                     shape_format(shape).text);
    return !builder_failed(builder);
}

// A node is stored with the words of its identity, which are its key in the builder's table.
struct stored_node {
    struct node node;
    uint64_t key[];
};

const struct node *builder_intern(struct builder *builder, const struct node *draft) {
    if (!builder_check_shape(builder, &draft->shape))
        return NULL;
    struct identity identity = identify(draft);
    size_t key_size = identity.count * sizeof identity.words[0];
    struct hash_entry *entry = hash_table_find(&builder->nodes, identity.words, key_size);
    if (entry)
        return entry->pointer;
    struct stored_node *stored = builder_allocate(builder, 1, sizeof *stored + key_size);
    if (!stored)
        return NULL;
    memcpy(stored->key, identity.words, key_size);
    struct graph *graph = &builder->graph;
    struct node *node = &stored->node;
    *node = *draft;
    node->id = graph->node_count;
    node->step = builder->step;
    node->place = builder->place;
    for (int axis = node->shape.rank; axis < MAX_DIMENSIONS; axis++)
        node->shape.lengths[axis] = 0;
    entry = hash_table_insert(&builder->nodes, builder->arena, stored->key, key_size);
    if (!entry || !ARRAY_APPEND(builder->arena, graph->nodes, graph->node_count, node)) {
        fail_memory(builder->error);
        return NULL;
    }
    entry->pointer = node;
    return node;
}
