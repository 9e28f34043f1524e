// HDF5 and NeXus files. libhdf5 reads the metadata; the elements bypass it where they can.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "format/format.h"
#include "format/hdf5/catalogue.h"
#include "format/hdf5/driver.h"
#include "format/hdf5/filters.h"
#include "format/hdf5/storage.h"
#include "format/hdf5/tiles.h"

enum {
    SMALLEST_USER_BLOCK = 512,
    PLAIN_TILE_BYTES = 1 << 20,
    // The library decodes a virtual dataset's source chunks anew for each tile that they reach.
    VIRTUAL_TILE_BYTES = 32 << 20,
};

static const char signature[8] = "\211HDF\r\n\032\n";

struct hdf5_state {
    char subject[512];   // "path: 'key'"
    hid_t dataset, type; // the type is that of the elements in memory
    int descriptor;      // the library's, of the file that holds the dataset
    int64_t offset;      // of a contiguous dataset, which has no tiling
    struct pipeline pipeline;
    struct tiling tiling;
};

// The signature follows a user block, whose size is a power of two.
static bool has_signature(const struct source *source) {
    for (int64_t at = 0; at < source->opened.st_size; at = at ? 2 * at : SMALLEST_USER_BLOCK) {
        char found[sizeof signature];
        if (pread(source->descriptor, found, sizeof found, at) == (ssize_t)sizeof found &&
            memcmp(found, signature, sizeof found) == 0)
            return true;
    }
    return false;
}

static bool hdf5_recognises(const struct source *source, const unsigned char *start, size_t size) {
    (void)start, (void)size;
    return has_signature(source);
}

static enum status open_file(const struct source *source, hid_t *file, struct error *error) {
    if (!has_signature(source))
        return source_fail_at(source, 0, error, "%s",
                              source->opened.st_size ? "not an HDF5 file: it has no signature"
                                                     : "the file is empty");
    *file = driver_open(source->descriptor, source->path);
    if (*file >= 0)
        return STATUS_OK;
    if (strstr(hdf5_cause(), "truncated file"))
        return source_fail_at(source, source->opened.st_size, error,
                              "the file is truncated: its header claims more bytes");
    return hdf5_fail(error, STATUS_INVALID, "%s: cannot read it as HDF5", source->path);
}

static enum status load_through_library(const void *context, const struct tile *tile,
                                        unsigned char **data, struct error *error) {
    const struct source *source = context;
    const struct hdf5_state *state = source->state;
    hsize_t zeros[MAX_DIMENSIONS] = {0}, start[MAX_DIMENSIONS];
    hsize_t lengths[MAX_DIMENSIONS], inside[MAX_DIMENSIONS];
    int rank = source->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        int64_t left = source->shape.lengths[axis] - tile->box.start[axis];
        start[axis] = (hsize_t)tile->box.start[axis];
        lengths[axis] = (hsize_t)tile->box.lengths[axis];
        inside[axis] = (hsize_t)min_int64(tile->box.lengths[axis], left);
    }
    // Zeroed, as the library leaves unwritten elements alone if the dataset has no fill value.
    *data = calloc(1, tile->bytes);
    if (!*data)
        return fail_memory(error);
    TRY(hdf5_lock(error));
    hid_t stored = hdf5_temporary(hdf5.H5Dget_space(state->dataset));
    hid_t wanted = hdf5_temporary(hdf5.H5Screate_simple(rank, lengths, NULL));
    bool selected =
        rank == 0 ||
        (hdf5.H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, inside, NULL) >= 0 &&
         hdf5.H5Sselect_hyperslab(wanted, H5S_SELECT_SET, zeros, NULL, inside, NULL) >= 0);
    enum status status = STATUS_OK;
    // It takes a source file that it cannot open, for want of descriptors say, as one to fill in.
    if (!selected ||
        hdf5.H5Dread(state->dataset, state->type, wanted, stored, H5P_DEFAULT, *data) < 0 ||
        hdf5_system_has_failed())
        status = hdf5_fail(error, STATUS_INVALID, "%s cannot be read", state->subject);
    hdf5_unlock();
    return status;
}

static struct label chunk_position(const struct tiling *tiling, const struct tile *tile) {
    int64_t first = 0;
    for (int axis = 0; axis < tiling->shape.rank; axis++)
        first = first * tiling->shape.lengths[axis] + tile->chunk_start[axis];
    return format_position(&tiling->shape, first);
}

static enum status locate_chunk(const struct hdf5_state *state, const struct tile *tile,
                                struct stored_chunk *chunk, struct error *error) {
    hsize_t corner[MAX_DIMENSIONS];
    for (int axis = 0; axis < MAX_DIMENSIONS; axis++)
        corner[axis] = (hsize_t)tile->chunk_start[axis];
    TRY(hdf5_lock(error));
    enum status status = STATUS_OK;
    if (!driver_locate_chunk(state->dataset, state->type, corner, chunk))
        status = hdf5_fail(error, STATUS_INVALID, "%s: cannot find the chunk at %s", state->subject,
                           chunk_position(&state->tiling, tile).text);
    hdf5_unlock();
    return status;
}

static void fill_with(unsigned char *data, size_t bytes, const union element *fill, size_t size) {
    memcpy(data, fill, size);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(data + done, data, done < bytes - done ? done : bytes - done);
}

static enum status decode_chunk(const struct source *source, const struct tile *tile,
                                const struct stored_chunk *stored, struct chunk_bytes *chunk,
                                struct error *error) {
    const struct hdf5_state *state = source->state;
    size_t plain_size = (size_t)shape_elements(&state->tiling.chunk) * state->tiling.element_size;
    // Without filters a tile is read without the rest of its chunk.
    bool is_plain = state->pipeline.count == 0 && (size_t)stored->size == plain_size;
    chunk->size = is_plain ? tile->bytes : (size_t)stored->size;
    chunk->data = malloc(chunk->size);
    if (!chunk->data)
        return fail_memory(error);
    TRY(file_read_at(state->descriptor, source->path, chunk->data, chunk->size,
                     stored->offset + (is_plain ? (int64_t)tile->offset : 0), error));
    if (is_plain)
        return STATUS_OK;
    struct error cause = {0};
    if (pipeline_undo(&state->pipeline, stored->skipped_filters, plain_size, chunk, &cause) ==
        STATUS_OK)
        return STATUS_OK;
    if (cause.status != STATUS_INVALID)
        return fail(error, cause.status, "%s", cause.message);
    return fail(error, STATUS_INVALID, "%s: the chunk at %s (byte %" PRId64 ") is damaged: %s",
                state->subject, chunk_position(&state->tiling, tile).text, stored->offset,
                cause.message);
}

static enum status load_from_chunk(const void *context, const struct tile *tile,
                                   unsigned char **data, struct error *error) {
    const struct source *source = context;
    const struct hdf5_state *state = source->state;
    struct stored_chunk stored;
    TRY(locate_chunk(state, tile, &stored, error));
    struct chunk_bytes chunk = {0};
    enum status status =
        stored.size ? decode_chunk(source, tile, &stored, &chunk, error) : STATUS_OK;
    if (status != STATUS_OK || chunk.size == tile->bytes) {
        *data = chunk.data;
        return status;
    }
    *data = malloc(tile->bytes);
    if (*data && chunk.data)
        memcpy(*data, chunk.data + tile->offset, tile->bytes);
    else if (*data)
        fill_with(*data, tile->bytes, &stored.fill, state->tiling.element_size);
    free(chunk.data);
    return *data ? STATUS_OK : fail_memory(error);
}

// False if the library has to undo the filters.
static bool read_pipeline(hid_t properties, struct pipeline *pipeline) {
    unsigned options = 0, seen = 0;
    int count = hdf5.H5Pget_nfilters(properties);
    // The only option leaves the chunks at the array's edge unfiltered.
    if (count < 0 || hdf5.H5Pget_chunk_opts(properties, &options) < 0 || options != 0)
        return false;
    for (int i = 0; i < count; i++) {
        unsigned parameter = 0;
        size_t parameter_count = 1;
        H5Z_filter_t filter = hdf5.H5Pget_filter2(properties, (unsigned)i, NULL, &parameter_count,
                                                  &parameter, 0, NULL, NULL);
        if (filter < FILTER_DEFLATE || filter > FILTER_FLETCHER32 || seen >> filter & 1 ||
            (filter == FILTER_SHUFFLE && parameter == 0))
            return false;
        seen |= 1U << filter;
        pipeline->filters[pipeline->count++] = (enum filter)filter;
        if (filter == FILTER_SHUFFLE)
            pipeline->shuffle_width = parameter;
    }
    return true;
}

static enum status plan_chunks(struct hdf5_state *state, hid_t properties, bool converted,
                               struct error *error) {
    struct tiling *tiling = &state->tiling;
    hsize_t lengths[MAX_DIMENSIONS];
    bool sound = hdf5.H5Pget_chunk(properties, MAX_DIMENSIONS, lengths) == tiling->shape.rank;
    for (int axis = 0; sound && axis < tiling->shape.rank; axis++) {
        sound = lengths[axis] > 0 && lengths[axis] <= UINT32_MAX;
        tiling->chunk.lengths[axis] = (int64_t)lengths[axis];
    }
    if (!sound || !shape_within_limits(&tiling->chunk))
        return fail(error, STATUS_INVALID, "%s has an impossible chunk shape", state->subject);
    tiling->largest_tile = 0;
    tiling->scratch_bytes = (size_t)shape_elements(&tiling->chunk) * tiling->element_size;
    if (converted || !read_pipeline(properties, &state->pipeline))
        return STATUS_OK;
    tiling->load = load_from_chunk;
    tiling->loads_in_parallel = true;
    if (state->pipeline.count == 0) {
        tiling->largest_tile = PLAIN_TILE_BYTES;
        tiling->scratch_bytes = 0;
    }
    return STATUS_OK;
}

static enum status plan_contiguous(struct source *source, struct error *error) {
    struct hdf5_state *state = source->state;
    hsize_t bytes = (hsize_t)shape_elements(&source->shape) * dtypes[source->dtype].size;
    haddr_t offset = hdf5.H5Dget_offset(state->dataset);
    struct stat holder;
    if (fstat(state->descriptor, &holder) != 0)
        return fail_system(error, STATUS_FAILED, "cannot examine %s", source->path);
    hsize_t size = (hsize_t)holder.st_size;
    if (hdf5.H5Dget_storage_size(state->dataset) != bytes || offset > size || bytes > size - offset)
        return fail(error, STATUS_INVALID,
                    "%s claims the shape %s, but the file does not hold that", state->subject,
                    format_shape(&source->shape).text);
    source->data_offset = state->offset = (int64_t)offset;
    source->contiguous =
        holder.st_dev == source->opened.st_dev && holder.st_ino == source->opened.st_ino;
    return STATUS_OK;
}

static enum status plan_reading(struct source *source, bool converted, struct error *error) {
    struct hdf5_state *state = source->state;
    hid_t properties = hdf5_temporary(hdf5.H5Dget_create_plist(state->dataset));
    H5D_layout_t layout = hdf5.H5Pget_layout(properties);
    state->descriptor = driver_descriptor(state->dataset);
    if (layout < 0 || state->descriptor < 0 || state->type < 0)
        return hdf5_fail(error, STATUS_INVALID, "%s", state->subject);
    hsize_t stored_bytes = layout == H5D_CHUNKED ? 0 : hdf5.H5Dget_storage_size(state->dataset);
    if (layout == H5D_CONTIGUOUS && !converted && stored_bytes > 0)
        return plan_contiguous(source, error);
    // The library would copy past the end of what is stored.
    if (layout == H5D_COMPACT &&
        stored_bytes != (hsize_t)shape_elements(&source->shape) * dtypes[source->dtype].size)
        return fail(error, STATUS_INVALID,
                    "%s claims the shape %s, but the file does not hold that", state->subject,
                    format_shape(&source->shape).text);
    struct tiling *tiling = &state->tiling;
    tiling->shape = source->shape.rank ? source->shape : (struct shape){1, {1}};
    tiling->chunk = tiling->shape;
    tiling->element_size = dtypes[source->dtype].size;
    tiling->largest_tile = layout == H5D_VIRTUAL ? VIRTUAL_TILE_BYTES : PLAIN_TILE_BYTES;
    tiling->load = load_through_library;
    if (layout == H5D_CHUNKED)
        TRY(plan_chunks(state, properties, converted, error));
    tiling_plan(tiling);
    return STATUS_OK;
}

static enum status open_dataset(struct source *source, bool *found, struct error *error) {
    struct hdf5_state *state = source->state;
    hid_t file = H5I_INVALID_HID;
    TRY(open_file(source, &file, error));
    hid_t dataset = hdf5_temporary(hdf5.H5Oopen(file, source->key, H5P_DEFAULT));
    if (dataset < 0 && hdf5_system_has_failed())
        return hdf5_fail(error, STATUS_FAILED, "%s cannot be opened", state->subject);
    struct array_description array = {0};
    *found = dataset >= 0 && hdf5.H5Iget_type(dataset) == H5I_DATASET;
    if (*found) {
        TRY(hdf5_check_storage(dataset, state->subject, error));
        array = catalogue_describe(dataset);
    } else {
        array.refusal = catalogue_broken_link(file, source->key);
    }
    if (array.refusal.text[0])
        return fail(error, STATUS_INVALID, "%s %s", state->subject, array.refusal.text);
    source->dtype = array.type.dtype;
    source->swapped = array.type.swapped;
    source->shape = array.shape;
    if (!*found || shape_elements(&source->shape) == 0)
        return STATUS_OK;
    state->dataset = dataset;
    state->type = array.type.padded ? hdf5_make_type(source->dtype)
                                    : hdf5_temporary(hdf5.H5Dget_type(dataset));
    enum status status = plan_reading(source, array.type.padded, error);
    // An open file costs the library half a megabyte, so it is kept only if it is needed.
    if (status == STATUS_OK && !source->contiguous) {
        hdf5.H5Iinc_ref(state->dataset);
        hdf5.H5Iinc_ref(state->type);
    } else {
        state->dataset = H5I_INVALID_HID;
    }
    return status;
}

static enum status hdf5_open(struct source *source, struct error *error) {
    struct hdf5_state *state = source->state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(error);
    state->dataset = H5I_INVALID_HID;
    snprintf(state->subject, sizeof state->subject, "%.300s: '%.200s'", source->path, source->key);
    TRY(hdf5_lock(error));
    driver_report_files(source, error);
    bool found = false;
    open_dataset(source, &found, error);
    driver_report_files(NULL, NULL);
    hdf5_unlock();
    TRY(error->status);
    return found ? STATUS_OK : source_fail_missing_key(source, error);
}

static enum status hdf5_read(const struct source *source, int64_t first, int64_t count,
                             void *elements, struct error *error) {
    struct hdf5_state *state = source->state;
    if (state->tiling.load)
        return tiling_read(&state->tiling, source, first, count, elements, error);
    int64_t size = (int64_t)dtypes[source->dtype].size;
    return file_read_at(state->descriptor, source->path, elements, (size_t)(count * size),
                        state->offset + first * size, error);
}

static void hdf5_close(void *opened) {
    struct hdf5_state *state = opened;
    struct error ignored = {0};
    if (state->dataset >= 0 && hdf5_lock(&ignored) == STATUS_OK) {
        hdf5_temporary(state->dataset);
        hdf5_temporary(state->type);
        hdf5_unlock();
        tiling_release(&state->tiling);
    }
    free(state);
}

static enum status hdf5_list(const struct source *source, struct array_listing *listing,
                             struct error *error) {
    TRY(hdf5_lock(error));
    hid_t file = H5I_INVALID_HID;
    enum status status = open_file(source, &file, error);
    if (status == STATUS_OK)
        status = catalogue_list(file, source->path, listing, error);
    hdf5_unlock();
    return status;
}

static enum status hdf5_choose_key(struct source *source, struct error *error) {
    TRY(hdf5_lock(error));
    hid_t file = H5I_INVALID_HID;
    enum status status = open_file(source, &file, error);
    if (status == STATUS_OK)
        status = catalogue_default(file, &source->arena, &source->key, error);
    hdf5_unlock();
    return status;
}

const struct format hdf5_format = {
    .name = "hdf5",
    .extensions = {".h5", ".hdf5", ".nxs", ".hdf", ".nx5"},
    .keys = DATASET_KEY,
    .recognises = hdf5_recognises,
    .list = hdf5_list,
    .choose_key = hdf5_choose_key,
    .open = hdf5_open,
    .read = hdf5_read,
    .close = hdf5_close,
};
