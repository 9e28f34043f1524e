// A range of elements in C order is split into a few rectangular boxes. Each box is cut into tiles
// that fit the processor's cache. A tile is gathered from the file, in one read where its gaps are
// small, and then transposed into place.
#include "format/fortran.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum {
    TILE_BYTES = 256 << 10,
    LONG_RUN_BYTES = 16 << 10, // a read this long hides the cost of its system call
    GAP_BYTES = 2 << 10,       // copying this much costs about as much as one more call
};

struct tile_box {
    int64_t starts[MAX_DIMENSIONS];
    struct shape shape;
};

// Each stride is the distance between neighbours on an axis, in elements.
struct strides {
    int64_t of[MAX_DIMENSIONS];
};

struct reader {
    const struct source *source;
    int64_t offset, size; // where the elements start in the file, and the bytes of one
    struct strides stored, wanted;
    int64_t first;
    char *elements;       // receives element `first` and those after it
    char *tile, *staging; // two buffers of TILE_BYTES each
    struct error *error;
};

static struct strides fortran_strides(const struct shape *shape) {
    struct strides strides = {{1}};
    for (int axis = 1; axis < shape->rank; axis++)
        strides.of[axis] = strides.of[axis - 1] * shape->lengths[axis - 1];
    return strides;
}

static struct strides c_strides(const struct shape *shape) {
    struct strides strides = {{1}};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides.of[axis] = stride;
        stride *= shape->lengths[axis];
    }
    return strides;
}

static int64_t box_start(const struct tile_box *box, const struct strides *strides) {
    int64_t start = 0;
    for (int axis = 0; axis < box->shape.rank; axis++)
        start += box->starts[axis] * strides->of[axis];
    return start;
}

// Leaves the first half in `box` and returns the second.
static struct tile_box halve(struct tile_box *box, int axis) {
    struct tile_box second = *box;
    box->shape.lengths[axis] /= 2;
    second.starts[axis] += box->shape.lengths[axis];
    second.shape.lengths[axis] -= box->shape.lengths[axis];
    return second;
}

static int longest_axis(const struct shape *shape, int from) {
    int longest = from;
    for (int axis = from; axis < shape->rank; axis++)
        if (shape->lengths[axis] > shape->lengths[longest])
            longest = axis;
    return longest;
}

static inline void copy_sized(char *to, int64_t to_step, const char *from, int64_t from_step,
                              int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step * size, from + i * from_step * size, (size_t)size);
}

// Copies one line of elements. With a constant size each memcpy is one move: a float32 array of
// shape (1000000, 8) is read in 17 ms instead of 38 (on an EPYC core).
static void copy_line(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size) {
    if (size == 1)
        copy_sized(to, to_step, from, from_step, count, 1);
    else if (size == 2)
        copy_sized(to, to_step, from, from_step, count, 2);
    else if (size == 4)
        copy_sized(to, to_step, from, from_step, count, 4);
    else if (size == 8)
        copy_sized(to, to_step, from, from_step, count, 8);
    else
        copy_sized(to, to_step, from, from_step, count, size);
}

// Copies an array of `shape` between two layouts, in lines along the axis `inner`.
static void copy_strided(char *to, const struct strides *to_strides, const char *from,
                         const struct strides *from_strides, const struct shape *shape, int inner,
                         int64_t size) {
    struct tile_box line = {.shape = *shape};
    for (int axis = 0; axis >= 0;) {
        copy_line(to + box_start(&line, to_strides) * size, to_strides->of[inner],
                  from + box_start(&line, from_strides) * size, from_strides->of[inner],
                  shape->lengths[inner], size);
        for (axis = shape->rank - 1; axis >= 0; axis--) {
            if (axis != inner && ++line.starts[axis] < shape->lengths[axis])
                break;
            line.starts[axis] = 0;
        }
    }
}

// Reads a box into `packed`, in Fortran order.
static enum status gather(const struct reader *reader, struct tile_box box, char *packed) {
    const struct source *source = reader->source;
    int64_t span = 1, elements = shape_elements(&box.shape), size = reader->size;
    int slowest = 0;
    for (int axis = 0; axis < box.shape.rank; axis++) {
        span += (box.shape.lengths[axis] - 1) * reader->stored.of[axis];
        slowest = box.shape.lengths[axis] > 1 ? axis : slowest;
    }
    int64_t at = reader->offset + box_start(&box, &reader->stored) * size;
    if (span == elements)
        return file_read_at(source->descriptor, source->path, packed, (size_t)(span * size), at,
                            reader->error);
    int64_t gaps = elements / box.shape.lengths[0] - 1;
    if (span * size > TILE_BYTES || (span - elements) * size > gaps * GAP_BYTES) {
        struct tile_box second = halve(&box, slowest);
        TRY(gather(reader, box, packed));
        return gather(reader, second, packed + shape_elements(&box.shape) * size);
    }
    TRY(file_read_at(source->descriptor, source->path, reader->staging, (size_t)(span * size), at,
                     reader->error));
    struct strides strides = fortran_strides(&box.shape);
    copy_strided(packed, &strides, reader->staging, &reader->stored, &box.shape,
                 longest_axis(&box.shape, 0), size);
    return STATUS_OK;
}

static enum status read_box(const struct reader *reader, struct tile_box box) {
    int64_t size = reader->size;
    if (shape_elements(&box.shape) * size > TILE_BYTES) {
        bool long_runs = box.shape.lengths[0] * size > LONG_RUN_BYTES;
        struct tile_box second = halve(&box, long_runs ? 0 : longest_axis(&box.shape, 1));
        TRY(read_box(reader, box));
        return read_box(reader, second);
    }
    TRY(gather(reader, box, reader->tile));
    // Writing in order is fastest, unless the lines would be too short to pay for their loop.
    int last = box.shape.rank - 1;
    int inner = box.shape.lengths[last] >= 8 ? last : longest_axis(&box.shape, 0);
    struct strides strides = fortran_strides(&box.shape);
    copy_strided(reader->elements + (box_start(&box, &reader->wanted) - reader->first) * size,
                 &reader->wanted, reader->tile, &strides, &box.shape, inner, size);
    return STATUS_OK;
}

// Returns the largest box of at most `count` elements that are consecutive in C order from `first`.
static struct tile_box next_box(const struct shape *shape, int64_t first, int64_t count) {
    struct tile_box box = {.shape = *shape};
    int64_t stride = shape_elements(shape);
    for (int axis = 0; axis < shape->rank; axis++) {
        stride /= shape->lengths[axis];
        box.starts[axis] = first / stride % shape->lengths[axis];
        box.shape.lengths[axis] = 1;
        if (first % stride == 0 && stride <= count) {
            box.shape.lengths[axis] =
                min_int64(count / stride, shape->lengths[axis] - box.starts[axis]);
            break;
        }
    }
    return box;
}

enum status fortran_read(const struct source *source, int64_t offset, int64_t first, int64_t count,
                         void *elements, struct error *error) {
    char *buffers = malloc(2 * (size_t)TILE_BYTES);
    if (!buffers)
        return fail_memory(error);
    const struct reader reader = {
        .source = source,
        .offset = offset,
        .size = (int64_t)dtypes[source->dtype].size,
        .stored = fortran_strides(&source->shape),
        .wanted = c_strides(&source->shape),
        .first = first,
        .elements = elements,
        .tile = buffers,
        .staging = buffers + TILE_BYTES,
        .error = error,
    };
    enum status status = STATUS_OK;
    for (int64_t done = 0; done < count && status == STATUS_OK;) {
        struct tile_box box = next_box(&source->shape, first + done, count - done);
        status = read_box(&reader, box);
        done += shape_elements(&box.shape);
    }
    free(buffers);
    return status;
}
