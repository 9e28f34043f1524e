#include "store/arrays/gather.h"

#include <stdlib.h>

#include "store/arrays/box_copy.h"

// Runs of a file pass through a buffer of this size, which stays in the second-level cache.
#define STAGING_BYTES (256 << 10)
// It holds this many runs at least, so that a transposition fills whole cache lines.
#define LEAST_STAGED_RUNS 16

struct transfer {
    const struct storage *storage;
    bool writes;
    int64_t size;  // of an element
    char *buffer;  // the caller's
    char *staging; // allocated at its first use
    struct error *error;
};

// Returns whether each run is the same unbroken stretch in the file and in the buffer.
static bool runs_are_plain(const struct box *box, struct box_runs runs) {
    int64_t extent = 1;
    for (int axis = 0; axis < runs.rank; extent *= box->axes[axis++].length)
        if (box->axes[axis].stride != extent || box->axes[axis].step != extent)
            return false;
    return true;
}

// Reads or writes each run of a box. In memory the runs lie at their places in the caller's buffer,
// or one after the other in `staging` if that is given.
static enum status move_runs(const struct transfer *transfer, const struct box *box,
                             struct box_runs runs, char *staging) {
    const struct storage *storage = transfer->storage;
    for (int64_t run = 0; run < runs.count; run++) {
        int64_t offset = box->offset, start = box->start, rest = run;
        for (int axis = runs.rank; axis < box->rank; rest /= box->axes[axis++].length) {
            offset += rest % box->axes[axis].length * box->axes[axis].stride;
            start += rest % box->axes[axis].length * box->axes[axis].step;
        }
        char *memory = staging ? staging + run * runs.extent * transfer->size
                               : transfer->buffer + start * transfer->size;
        TRY((transfer->writes ? storage->write : storage->read)(storage->file, offset, runs.extent,
                                                                memory, transfer->error));
    }
    return STATUS_OK;
}

static enum status move_staged(struct transfer *transfer, const struct box *box,
                               struct box_runs runs) {
    if (!transfer->staging && !(transfer->staging = malloc(STAGING_BYTES)))
        return fail_memory(transfer->error);
    struct box staged = *box;
    staged.offset = 0;
    for (int64_t axis = runs.rank, stride = runs.extent; axis < box->rank; axis++) {
        staged.axes[axis].stride = stride;
        stride *= box->axes[axis].length;
    }
    if (!transfer->writes)
        TRY(move_runs(transfer, box, runs, transfer->staging));
    box_copy(&staged, transfer->staging, transfer->buffer, (size_t)transfer->size,
             transfer->writes);
    return transfer->writes ? move_runs(transfer, box, runs, transfer->staging) : STATUS_OK;
}

// Moves a box whose offset and strides count positions in the file.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the box
static enum status move_in_file(struct transfer *transfer, const struct box *box) {
    struct box_runs runs =
        box_find_runs(box, transfer->writes ? 0 : READ_GAP_BYTES / transfer->size);
    if (runs_are_plain(box, runs) &&
        (runs.count == 1 || runs.extent * transfer->size >= READ_GAP_BYTES))
        return move_runs(transfer, box, runs, NULL);
    if ((double)runs.count * (double)(runs.extent * transfer->size) <= STAGING_BYTES)
        return move_staged(transfer, box, runs);
    int axis = runs.count >= 2 * LEAST_STAGED_RUNS ? box->rank - 1 : runs.rank - 1;
    int64_t length = box->axes[axis].length;
    struct box front = box_cut(box, axis, (struct span){0, length / 2});
    struct box back = box_cut(box, axis, (struct span){length / 2, length - length / 2});
    TRY(move_in_file(transfer, &front));
    return move_in_file(transfer, &back);
}

// Returns the columns from that of a flat element to the end of its block.
static int64_t columns_left(struct column_blocks blocks, int64_t element) {
    int64_t column = element % blocks.row;
    return min_int64(blocks.width - column % blocks.width, blocks.row - column);
}

// Moves a box that lies within one block of columns.
static enum status move_in_block(struct transfer *transfer, const struct box *box) {
    struct column_blocks blocks = transfer->storage->blocks;
    int64_t rows = shape_elements(&transfer->storage->node->shape) / blocks.row;
    int64_t column = box->offset % blocks.row, first = column - column % blocks.width;
    int64_t width = min_int64(blocks.width, blocks.row - first);
    struct box placed = *box;
    placed.offset = first * rows + box->offset / blocks.row * width + (column - first);
    for (int axis = 0; axis < box->rank; axis++)
        placed.axes[axis].stride =
            box->axes[axis].stride / blocks.row * width + box->axes[axis].stride % blocks.row;
    box_sort(&placed);
    return move_in_file(transfer, &placed);
}

// Cuts a box at the edges of the blocks, along the axis that spans the most columns.
// NOLINTNEXTLINE(misc-no-recursion): each level but the last drops an axis
static enum status move_in_blocks(struct transfer *transfer, const struct box *box) {
    struct column_blocks blocks = transfer->storage->blocks;
    int64_t reach = 0, widest_reach = 0;
    int widest = 0;
    for (int axis = 0; axis < box->rank; axis++) {
        int64_t own = box->axes[axis].stride % blocks.row * (box->axes[axis].length - 1);
        reach += own;
        widest = own > widest_reach ? axis : widest;
        widest_reach = max_int64(widest_reach, own);
    }
    if (reach < columns_left(blocks, box->offset))
        return move_in_block(transfer, box);
    struct box_axis along = box->axes[widest];
    for (int64_t index = 0, count = 0; index < along.length; index += count) {
        int64_t room =
            columns_left(blocks, box->offset + index * along.stride) - (reach - widest_reach);
        count = room > 0 ? divide_up(room, along.stride % blocks.row) : 1;
        count = min_int64(count, along.length - index);
        struct box part = box_cut(box, widest, (struct span){index, count});
        TRY(move_in_blocks(transfer, &part));
    }
    return STATUS_OK;
}

static enum status move_box(struct transfer *transfer, const struct box *box) {
    const struct storage *storage = transfer->storage;
    if (!storage->memory)
        return storage->blocks.row ? move_in_blocks(transfer, box) : move_in_file(transfer, box);
    box_copy(box, storage->memory, transfer->buffer, (size_t)transfer->size, transfer->writes);
    return STATUS_OK;
}

// Cuts a box down to one part. It cuts the axis with the largest stride that has enough indices, so
// that the runs stay long. Returns false if the part is empty.
static bool keep_part(struct box *box, struct gather_part part) {
    if (box->rank == 0)
        return part.index == 0;
    int axis = 0;
    for (int other = 1; other < box->rank; other++)
        if (box->axes[other].length >= min_int64(part.count, box->axes[axis].length))
            axis = other;
    int64_t length = box->axes[axis].length;
    int64_t first = (int64_t)((__int128)length * part.index / part.count);
    int64_t end = (int64_t)((__int128)length * (part.index + 1) / part.count);
    if (end > first)
        *box = box_cut(box, axis, (struct span){first, end - first});
    return end > first;
}

static enum status move_span(struct transfer *transfer, const struct access *view, struct span span,
                             struct gather_part part) {
    enum status status = STATUS_OK;
    for (struct span left = span; left.count > 0 && status == STATUS_OK;) {
        struct box box = box_take(view, &left, span.first);
        if (keep_part(&box, part))
            status = move_box(transfer, &box);
    }
    free(transfer->staging);
    return status;
}

// Returns the view that leaves the array as it is. It has the rows of the array's blocks, so that a
// box has many rows of each block.
static struct access own_order(const struct storage *storage) {
    int64_t elements = shape_elements(&storage->node->shape);
    int64_t row = storage->blocks.row ? storage->blocks.row : max_int64(elements, 1);
    return (struct access){.rank = 2, .lengths = {elements / row, row}, .strides = {row, 1}};
}

static enum status read_source(const void *file, int64_t first, int64_t count, void *elements,
                               struct error *error) {
    return source_read(file, first, count, elements, error);
}

struct storage gather_storage_of_source(const struct node *node) {
    return (struct storage){.node = node, .read = read_source, .file = node->source};
}

// NOLINTNEXTLINE(readability-non-const-parameter): the transfer writes to it
enum status gather_read(const struct storage *storage, const struct node *node, struct span span,
                        struct gather_part part, char *buffer, struct error *error) {
    struct access view = node == storage->node ? own_order(storage) : view_access(node);
    struct transfer transfer = {.storage = storage,
                                .size = (int64_t)dtypes[node->dtype].size,
                                .buffer = buffer,
                                .error = error};
    return move_span(&transfer, &view, span, part);
}

enum status gather_write(const struct storage *storage, struct span span, const char *buffer,
                         struct error *error) {
    struct access view = own_order(storage);
    struct transfer transfer = {.storage = storage,
                                .writes = true,
                                .size = (int64_t)dtypes[storage->node->dtype].size,
                                .buffer = (char *)buffer,
                                .error = error};
    return move_span(&transfer, &view, span, (struct gather_part){.index = 0, .count = 1});
}
