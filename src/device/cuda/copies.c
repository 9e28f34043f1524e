#include "device/cuda/copies.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"

// Memory is taken in slabs of at most this size, since a GPU cannot know what share of the chunks
// it will get.
#define SLAB_BYTES 0x1p30
#define PAGE_BYTES 0x1p21
// Copies never take this last share of the GPU's memory, which is left for its other users.
#define SHARE_LEFT_FREE 0.25

// An extent is a run of an array's elements that is held in one piece.
struct extent {
    struct span elements;
    struct gpu_buffer memory; // a part of a slab
    int pass;                 // the index of the pass that added it
};

// A slab is one allocation, which extents fill from its start.
struct slab {
    struct gpu_buffer memory;
    size_t used;
    struct slab *next;
};

// This is what the GPU holds of one array.
struct array {
    struct extent *extents; // disjoint and in order
    size_t count, capacity;
    struct slab *slabs; // a list, in which only the first can have room
    size_t bytes;       // the total size of the slabs
};

struct device_copies {
    pthread_mutex_t lock; // guards all fields but `plan` and `ordinal`
    const struct plan *plan;
    int ordinal;
    double bytes;
    bool full; // if set, no slab is added until an array is released
    int first_distrusted_pass;
    int users;             // workers that have begun a pass and not ended it
    struct array arrays[]; // by node id
};

struct device_copies *device_copies_create(const struct plan *plan, int ordinal) {
    struct device_copies *copies =
        calloc(1, sizeof *copies + (size_t)plan->job->graph.node_count * sizeof(struct array));
    if (!copies)
        return NULL;
    pthread_mutex_init(&copies->lock, NULL);
    copies->plan = plan;
    copies->ordinal = ordinal;
    copies->first_distrusted_pass = INT_MAX;
    return copies;
}

static int64_t end_of(struct span span) {
    return span.first + span.count;
}

// Returns the index of the first extent that ends after `element`.
static size_t search(const struct array *array, int64_t element) {
    size_t low = 0, high = array->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(array->extents[middle].elements) > element)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Returns the first stretch of the span. Only what the passes before `pass` added counts as held.
static struct held_stretch first_stretch(const struct array *array, struct span span, size_t size,
                                         int pass) {
    size_t at = search(array, span.first);
    if (at == array->count)
        return (struct held_stretch){.count = span.count};
    const struct extent *extent = &array->extents[at];
    int64_t skipped = span.first - extent->elements.first;
    if (skipped < 0)
        return (struct held_stretch){.count = min_int64(-skipped, span.count)};
    struct held_stretch stretch = {.count =
                                       min_int64(extent->elements.count - skipped, span.count)};
    if (extent->pass < pass)
        stretch.held =
            gpu_buffer_part(extent->memory, (size_t)skipped * size, (size_t)stretch.count * size);
    return stretch;
}

struct held_stretch device_copies_find(struct device_copies *copies,
                                       const struct pass_program *program, const struct node *node,
                                       struct span span) {
    pthread_mutex_lock(&copies->lock);
    struct held_stretch stretch =
        first_stretch(&copies->arrays[node->id], span, dtypes[node->dtype].size,
                      (int)min_int64(program->index, copies->first_distrusted_pass));
    pthread_mutex_unlock(&copies->lock);
    return stretch;
}

int64_t device_copies_count(struct device_copies *copies, const struct pass_program *program,
                            const struct node *node, struct span span) {
    int64_t held = 0;
    while (span.count > 0) {
        struct held_stretch stretch = device_copies_find(copies, program, node, span);
        held += stretch.held.start ? stretch.count : 0;
        span = (struct span){span.first + stretch.count, span.count - stretch.count};
    }
    return held;
}

// Adds a slab of up to `wanted` bytes. If there is no memory for one, it sets `full`, which is no
// failure.
static enum status add_slab(struct device_copies *copies, struct array *array, size_t wanted,
                            struct error *error) {
    struct gpu_memory memory;
    TRY(gpu_memory_measure(copies->ordinal, &memory, error));
    const struct plan *plan = copies->plan;
    double room =
        fmin(plan->hold_bytes - copies->bytes,
             (double)memory.free - SHARE_LEFT_FREE * (double)memory.total - plan->device_bytes);
    if (plan_in_device_pages(wanted) > room)
        wanted = (size_t)(floor(fmax(room, 0) / PAGE_BYTES) * PAGE_BYTES);
    struct slab *slab = wanted > 0 ? malloc(sizeof *slab) : NULL;
    if (slab)
        *slab = (struct slab){.next = array->slabs};
    struct error ignored = {0};
    copies->full =
        !slab || gpu_buffer_reserve(&slab->memory, copies->ordinal, wanted, &ignored) != STATUS_OK;
    if (copies->full) {
        free(slab);
        return STATUS_OK;
    }
    array->slabs = slab;
    array->bytes += wanted;
    copies->bytes += plan_in_device_pages(wanted);
    return STATUS_OK;
}

// Inserts the extent, or joins it to the one before, so that consecutive chunks need only one
// extent in each slab. Returns false if memory runs out.
static bool add_extent(struct array *array, struct extent extent, bool starts_slab) {
    size_t at = search(array, extent.elements.first);
    struct extent *before = at > 0 && !starts_slab ? &array->extents[at - 1] : NULL;
    if (before && before->pass == extent.pass &&
        end_of(before->elements) == extent.elements.first &&
        before->memory.start + before->memory.bytes == extent.memory.start) {
        before->memory.bytes += extent.memory.bytes;
        before->elements.count += extent.elements.count;
        return true;
    }
    if (!ARRAY_RESERVE(NULL, array->extents, array->capacity, array->count + 1))
        return false;
    memmove(array->extents + at + 1, array->extents + at, (array->count++ - at) * sizeof extent);
    array->extents[at] = extent;
    return true;
}

static bool has_room(const struct array *array) {
    return array->slabs && array->slabs->used < array->slabs->memory.bytes;
}

// Returns the size of the array's next slab. It is at most one GPU's even share, so that one array
// does not take the room of the next. Being whole pages, a share is also whole elements.
static size_t next_slab_bytes(const struct array *array, const struct pass *pass,
                              const struct node *node) {
    double share =
        ceil((double)node_bytes(node) / pass->concurrency.gpus / PAGE_BYTES) * PAGE_BYTES;
    return (size_t)fmin((double)(node_bytes(node) - array->bytes), fmin(share, SLAB_BYTES));
}

// Finds memory for the extent, which it may shorten to fit. The extent stays without memory if
// there is no room.
static enum status place(struct device_copies *copies, const struct node *node,
                         struct extent *extent, struct error *error) {
    struct array *array = &copies->arrays[node->id];
    size_t size = dtypes[node->dtype].size;
    if (!has_room(array) && !copies->full)
        TRY(add_slab(copies, array,
                     next_slab_bytes(array, &copies->plan->passes[extent->pass], node), error));
    if (!has_room(array))
        return STATUS_OK;
    struct slab *slab = array->slabs;
    extent->elements.count =
        min_int64(extent->elements.count, (int64_t)((slab->memory.bytes - slab->used) / size));
    extent->memory =
        gpu_buffer_part(slab->memory, slab->used, (size_t)extent->elements.count * size);
    if (add_extent(array, *extent, slab->used == 0))
        slab->used += extent->memory.bytes;
    else
        extent->memory = (struct gpu_buffer){0};
    return STATUS_OK;
}

static enum status fill_gaps(struct device_copies *copies, int pass, const struct node *node,
                             struct span span, struct gpu_buffer elements, cudaStream_t stream,
                             struct error *error) {
    size_t size = dtypes[node->dtype].size;
    while (span.count > 0) {
        struct held_stretch stretch = first_stretch(&copies->arrays[node->id], span, size, INT_MAX);
        struct extent extent = {.elements = {span.first, stretch.count}, .pass = pass};
        if (!stretch.held.start)
            TRY(place(copies, node, &extent, error));
        size_t bytes = (size_t)extent.elements.count * size;
        TRY(gpu_buffer_copy(extent.memory, elements, stream, error));
        span = (struct span){end_of(extent.elements), span.count - extent.elements.count};
        elements = gpu_buffer_part(elements, bytes, elements.bytes - bytes);
    }
    return STATUS_OK;
}

enum status device_copies_add(struct device_copies *copies, const struct pass_program *program,
                              const struct node *node, struct span span, struct gpu_buffer elements,
                              cudaStream_t stream, struct error *error) {
    pthread_mutex_lock(&copies->lock);
    enum status status = fill_gaps(copies, program->index, node, span, elements, stream, error);
    pthread_mutex_unlock(&copies->lock);
    return status;
}

static void release(struct device_copies *copies, struct array *array, struct error *error) {
    for (struct slab *slab = array->slabs, *next = NULL; slab; slab = next) {
        next = slab->next;
        copies->bytes -= plan_in_device_pages(slab->memory.bytes);
        copies->full = false;
        gpu_buffer_free(&slab->memory, error);
        free(slab);
    }
    free(array->extents);
    *array = (struct array){0};
}

enum status device_copies_begin_pass(struct device_copies *copies,
                                     const struct pass_program *program, struct error *error) {
    const struct plan *plan = copies->plan;
    pthread_mutex_lock(&copies->lock);
    copies->users++;
    for (int id = 0; id < plan->job->graph.node_count; id++)
        if (plan->arrays.entries[id].last_reading_pass < program->index)
            release(copies, &copies->arrays[id], error);
    pthread_mutex_unlock(&copies->lock);
    return error->status;
}

enum status device_copies_evict(struct device_copies *copies, struct error *error) {
    pthread_mutex_lock(&copies->lock);
    for (int id = 0; copies->users == 1 && id < copies->plan->job->graph.node_count; id++)
        release(copies, &copies->arrays[id], error);
    pthread_mutex_unlock(&copies->lock);
    return error->status;
}

void device_copies_end_pass(struct device_copies *copies, const struct pass_program *program,
                            bool failed) {
    pthread_mutex_lock(&copies->lock);
    copies->users--;
    if (failed && program->index < copies->first_distrusted_pass)
        copies->first_distrusted_pass = program->index;
    pthread_mutex_unlock(&copies->lock);
}

void device_copies_destroy(struct device_copies *copies) {
    if (!copies)
        return;
    // Errors are ignored: the run has ended.
    struct error ignored = {0};
    if (copies->bytes > 0)
        CUDA(copies->ordinal, &ignored, cudaSetDevice, copies->ordinal);
    for (int id = 0; id < copies->plan->job->graph.node_count; id++)
        release(copies, &copies->arrays[id], &ignored);
    pthread_mutex_destroy(&copies->lock);
    free(copies);
}
