// This file writes HDF5. Each array is contiguous and has its space from the start, so libhdf5
// writes only the metadata.
#include "format/writer.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "format/hdf5/driver.h"
#include "format/hdf5/types.h"

static const char *without_root(const char *key) {
    return key + (key[0] == '/');
}

// Tells whether the key `inner` is `outer` or lies below it.
static bool contains(const char *outer, const char *inner) {
    size_t length = strlen(outer);
    return strncmp(outer, inner, length) == 0 && (inner[length] == '/' || inner[length] == '\0');
}

static enum status hdf5_check(const struct written_array arrays[], size_t index,
                              struct error *error) {
    const char *key = without_root(arrays[index].key);
    if (strlen(key) >= PATH_MAX)
        return fail(error, STATUS_INVALID, "an HDF5 key may have %d bytes at most", PATH_MAX - 1);
    for (const char *part = key; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL)
        if (contains("", part) || contains(".", part))
            return fail(
                error, STATUS_INVALID,
                "'%s' is no HDF5 key: each part between slashes needs a name other than '.'",
                arrays[index].key);
    for (size_t i = 0; i < index; i++) {
        const char *other = without_root(arrays[i].key);
        if (contains(other, key) || contains(key, other))
            return fail(error, STATUS_INVALID,
                        "the keys '%s' and '%s' clash: a name is one array or one group",
                        arrays[i].key, arrays[index].key);
    }
    // A missing library should show before the work, not after it.
    TRY(hdf5_lock(error));
    hdf5_unlock();
    return STATUS_OK;
}

static hid_t untimed_properties(hid_t class) {
    hid_t properties = hdf5_temporary(hdf5.H5Pcreate(class));
    return hdf5.H5Pset_obj_track_times(properties, false) < 0 ? H5I_INVALID_HID : properties;
}

// Creates the groups above a key. The library could make them by itself, but would store the time
// in them.
static bool create_groups(hid_t file, const char *key, hid_t naming) {
    size_t mark = hdf5_mark();
    for (const char *slash = key; (slash = strchr(slash, '/')); slash++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%.*s", (int)(slash - key), key);
        if (hdf5.H5Lexists(file, name, H5P_DEFAULT) > 0)
            continue;
        hid_t creation = untimed_properties(*hdf5.H5P_CLS_GROUP_CREATE_ID_g);
        if (hdf5_temporary(hdf5.H5Gcreate2(file, name, naming, creation, H5P_DEFAULT)) < 0)
            return false;
        hdf5_close_since(mark);
    }
    return true;
}

static bool create_array(hid_t file, struct written_array *array) {
    const char *key = without_root(array->key);
    hid_t naming = hdf5_temporary(hdf5.H5Pcreate(*hdf5.H5P_CLS_LINK_CREATE_ID_g));
    hid_t creation = untimed_properties(*hdf5.H5P_CLS_DATASET_CREATE_ID_g);
    if (hdf5.H5Pset_char_encoding(naming, H5T_CSET_UTF8) < 0 ||
        hdf5.H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) < 0 ||
        hdf5.H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0 ||
        !create_groups(file, key, naming))
        return false;
    hsize_t lengths[MAX_DIMENSIONS];
    for (int axis = 0; axis < MAX_DIMENSIONS; axis++)
        lengths[axis] = (hsize_t)array->shape.lengths[axis];
    hid_t space = hdf5_temporary(hdf5.H5Screate_simple(array->shape.rank, lengths, NULL));
    hid_t dataset = hdf5_temporary(hdf5.H5Dcreate2(file, key, hdf5_make_type(array->dtype), space,
                                                   naming, creation, H5P_DEFAULT));
    array->offset = shape_elements(&array->shape) ? (int64_t)hdf5.H5Dget_offset(dataset) : 0;
    return dataset >= 0 && array->offset >= 0;
}

static enum status hdf5_lay_out(struct written_file *written, struct error *error) {
    TRY(hdf5_lock(error));
    hid_t file = driver_create(written->descriptor, written->path);
    size_t mark = hdf5_mark();
    bool done = file >= 0;
    for (size_t i = 0; done && i < written->array_count; i++) {
        done = create_array(file, &written->arrays[i]);
        hdf5_close_since(mark);
    }
    done = done && hdf5.H5Fflush(file, H5F_SCOPE_LOCAL) >= 0;
    hdf5_close_since(0);
    enum status status = done && !hdf5_system_has_failed()
                             ? STATUS_OK
                             : hdf5_fail(error, STATUS_FAILED, "cannot write %s", written->path);
    hdf5_unlock();
    return status;
}

const struct writer hdf5_writer = {
    .name = "hdf5",
    .extensions = {".h5", ".hdf5"},
    .keys = {&writer_array_key},
    .check = hdf5_check,
    .lay_out = hdf5_lay_out,
};
