// This file reads HDF5 and NeXus files. libhdf5 reads the metadata, and the elements bypass it
// where they can.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/format.h"
#include "format/hdf5/catalogue.h"
#include "format/hdf5/driver.h"
#include "format/hdf5/elements.h"
#include "format/hdf5/storage.h"

enum {
    SMALLEST_USER_BLOCK = 512,
};

static const char signature[8] = "\211HDF\r\n\032\n";

// The signature starts the file or follows a user block, whose size is a power of two.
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
    if (hdf5_cause_is_truncation())
        return source_fail_at(source, source->opened.st_size, error,
                              "the file is truncated: its header claims more bytes");
    return hdf5_fail(error, STATUS_INVALID, "%s: cannot read it as HDF5", source->path);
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
    } else if (dataset >= 0 && hdf5.H5Iget_type(dataset) == H5I_GROUP) {
        array.why_unreadable =
            label_format("is a group, not an array; 'gpubatch inspect' lists the keys");
    } else {
        array.why_unreadable = catalogue_broken_link(file, source->key);
    }
    if (array.why_unreadable.text[0])
        return fail(error, STATUS_INVALID, "%s %s", state->subject, array.why_unreadable.text);
    source->dtype = array.type.dtype;
    source->swapped = array.type.swapped;
    source->shape = array.shape;
    if (!*found || shape_elements(&source->shape) == 0)
        return STATUS_OK;
    state->dataset = dataset;
    state->type = array.type.padded ? hdf5_make_type(source->dtype)
                                    : hdf5_temporary(hdf5.H5Dget_type(dataset));
    enum status status = elements_plan(source, array.type.padded, error);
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
    .keys = format_container_keys,
    .recognises = hdf5_recognises,
    .list = hdf5_list,
    .choose_key = hdf5_choose_key,
    .open = hdf5_open,
    .read = elements_read,
    .close = hdf5_close,
};
