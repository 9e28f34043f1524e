#include "format/hdf5/elements.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "format/chunked/tile_cache.h"
#include "format/hdf5/driver.h"

enum {
    PLAIN_TILE_BYTES = 1 << 20,
    // The library decodes a virtual dataset's source chunks anew for each tile that they reach.
    VIRTUAL_TILE_BYTES = 32 << 20,
};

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
    // The tile is zeroed, since the library leaves unwritten elements alone if the dataset has no
    // fill value.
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
    // If the library cannot open a virtual dataset's source, for lack of descriptors say, it gives
    // fill values and no error. The driver's note of the failure catches that.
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
    return shape_format_position(&tiling->shape, first);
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
    bool is_plain = state->codecs.count == 0 && (size_t)stored->size == plain_size;
    chunk->size = is_plain ? tile->bytes : (size_t)stored->size;
    chunk->data = tile_cache_allocate(chunk->size);
    if (!chunk->data)
        return fail_memory(error);
    TRY(file_read_at(state->descriptor, source->path, chunk->data, chunk->size,
                     stored->offset + (is_plain ? (int64_t)tile->offset : 0), error));
    if (is_plain)
        return STATUS_OK;
    struct error cause = {0};
    if (codecs_decode(&state->codecs, stored->skipped_filters, plain_size, chunk, &cause) ==
        STATUS_OK)
        return STATUS_OK;
    if (cause.status != STATUS_INVALID)
        return fail_like(error, &cause);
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
    *data = tile_cache_allocate(tile->bytes);
    if (*data && chunk.data)
        memcpy(*data, chunk.data + tile->offset, tile->bytes);
    else if (*data)
        fill_with(*data, tile->bytes, &stored.fill, state->tiling.element_size);
    free(chunk.data);
    return *data ? STATUS_OK : fail_memory(error);
}

static bool find_codec(H5Z_filter_t filter, enum codec *codec) {
    static const H5Z_filter_t filters[] = {
        [CODEC_DEFLATE] = H5Z_FILTER_DEFLATE,
        [CODEC_SHUFFLE] = H5Z_FILTER_SHUFFLE,
        [CODEC_FLETCHER32] = H5Z_FILTER_FLETCHER32,
    };
    for (*codec = 0; *codec < COUNT_OF(filters); ++*codec)
        if (filters[*codec] == filter)
            return true;
    return false;
}

// Translates a dataset's filters to codecs. Returns false if only the library can undo them. The
// library works on one thread, and even there needs 213 ms where the codecs need 137 (32 MB with
// shuffle, gzip and a checksum, on an EPYC core).
static bool read_filters(hid_t properties, struct codec_chain *chain) {
    unsigned options = 0, seen = 0;
    int count = hdf5.H5Pget_nfilters(properties);
    // HDF5's only chunk option leaves the chunks at the array's edge unfiltered.
    if (count < 0 || hdf5.H5Pget_chunk_opts(properties, &options) < 0 || options != 0)
        return false;
    for (int i = 0; i < count; i++) {
        unsigned parameter = 0;
        size_t parameter_count = 1;
        H5Z_filter_t filter = hdf5.H5Pget_filter2(properties, (unsigned)i, NULL, &parameter_count,
                                                  &parameter, 0, NULL, NULL);
        enum codec codec;
        if (!find_codec(filter, &codec) || seen >> codec & 1 ||
            (codec == CODEC_SHUFFLE && parameter == 0))
            return false;
        seen |= 1U << codec;
        chain->codecs[chain->count++] = codec;
        if (codec == CODEC_SHUFFLE)
            chain->shuffle_width = parameter;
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
    tiling->decoding_bytes = 2 * (size_t)shape_elements(&tiling->chunk) * tiling->element_size;
    if (converted || !read_filters(properties, &state->codecs))
        return STATUS_OK;
    tiling->load = load_from_chunk;
    tiling->loads_in_parallel = true;
    if (state->codecs.count == 0) {
        tiling->largest_tile = PLAIN_TILE_BYTES;
        tiling->decoding_bytes = 0;
    }
    return STATUS_OK;
}

static enum status fail_claimed_shape(const struct source *source, struct error *error) {
    const struct hdf5_state *state = source->state;
    return fail(error, STATUS_INVALID, "%s claims the shape %s, but the file does not hold that",
                state->subject, shape_format(&source->shape).text);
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
        return fail_claimed_shape(source, error);
    source->data_offset = state->offset = (int64_t)offset;
    source->contiguous = file_is_same(file_identity_of(&holder), file_identity_of(&source->opened));
    return STATUS_OK;
}

enum status elements_plan(struct source *source, bool converted, struct error *error) {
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
        return fail_claimed_shape(source, error);
    struct tiling *tiling = &state->tiling;
    tiling->shape = source->shape.rank ? source->shape : (struct shape){1, {1}};
    tiling->chunk = tiling->shape;
    tiling->element_size = dtypes[source->dtype].size;
    tiling->largest_tile = layout == H5D_VIRTUAL ? VIRTUAL_TILE_BYTES : PLAIN_TILE_BYTES;
    tiling->load = load_through_library;
    if (layout == H5D_CHUNKED)
        TRY(plan_chunks(state, properties, converted, error));
    tiling_plan(tiling);
    if (layout == H5D_CHUNKED)
        source->unpacked_columns = shape_row_elements(&tiling->tile);
    source->cache_bytes = tiling_cache_bytes(tiling);
    return STATUS_OK;
}

enum status elements_read(const struct source *source, int64_t first, int64_t count, void *elements,
                          struct error *error) {
    struct hdf5_state *state = source->state;
    if (state->tiling.load)
        return tiling_read(&state->tiling, source, first, count, elements, error);
    int64_t size = (int64_t)dtypes[source->dtype].size;
    return file_read_at(state->descriptor, source->path, elements, (size_t)(count * size),
                        state->offset + first * size, error);
}
