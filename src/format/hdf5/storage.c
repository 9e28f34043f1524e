#include "format/hdf5/storage.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "format/hdf5/driver.h"

enum {
    // This limits virtual datasets within virtual datasets. The library would follow a circle for
    // ever.
    DEEPEST_NESTING = 8,
};

struct check {
    const char *subject;
    struct error *error;
    int depth;
};

// A mapping is one source of a virtual dataset.
struct mapping {
    hid_t properties;
    size_t index;
    char file[PATH_MAX], key[PATH_MAX];
};

static enum status check_dataset(struct check check, hid_t dataset);

static enum status check_filters(struct check check, hid_t properties) {
    int count = hdf5.H5Pget_nfilters(properties);
    for (int i = 0; i < count; i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            hdf5.H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (filter < 0)
            return hdf5_fail(check.error, STATUS_INVALID, "%s", check.subject);
        // Many filters' names go on with "; see" and an address, which is left out.
        if (hdf5.H5Zfilter_avail(filter) <= 0)
            return fail(check.error, STATUS_INVALID,
                        "%s needs the HDF5 filter %d (%.*s), which is not installed; name its "
                        "plugin's folder in HDF5_PLUGIN_PATH",
                        check.subject, filter, (int)strcspn(name[0] ? name : "unnamed", ";"),
                        name[0] ? name : "unnamed");
    }
    return STATUS_OK;
}

// Turns "%%" into "%". Returns false if the name is a pattern.
static bool unescape(char *name) {
    for (char *at = name; (at = strchr(at, '%')); at++) {
        if (at[1] != '%')
            return false;
        memmove(at, at + 1, strlen(at));
    }
    return true;
}

static hid_t open_beside(const char *neighbour, const char *name) {
    char path[PATH_MAX];
    int folder = (int)(path_name(neighbour) - neighbour);
    if (snprintf(path, sizeof path, "%.*s%s", folder, neighbour, name) >= (int)sizeof path)
        return H5I_INVALID_HID;
    return driver_open(-1, path);
}

// Opens a virtual dataset's source file. It looks in the places where the library will look, in the
// same order.
static hid_t open_source_file(hid_t dataset, const char *name) {
    if (strcmp(name, ".") == 0)
        return hdf5_temporary(hdf5.H5Iget_file_id(dataset));
    char own[PATH_MAX], resolved[PATH_MAX];
    if (hdf5.H5Fget_name(dataset, own, sizeof own) < 0)
        return H5I_INVALID_HID;
    hid_t file = name[0] == '/' ? driver_open(-1, name) : H5I_INVALID_HID;
    name = name[0] == '/' ? path_name(name) : name;
    if (file < 0)
        file = open_beside(own, name);
    if (file < 0)
        file = driver_open(-1, name);
    if (file < 0 && realpath(own, resolved))
        file = open_beside(resolved, name);
    return file;
}

static bool is_unlimited(hid_t selection) {
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    if (hdf5.H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
        hdf5.H5Sis_regular_hyperslab(selection) <= 0 ||
        hdf5.H5Sget_regular_hyperslab(selection, start, stride, count, block) < 0)
        return false;
    for (int axis = hdf5.H5Sget_simple_extent_ndims(selection) - 1; axis >= 0; axis--)
        if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED)
            return true;
    return false;
}

static bool has_mapped_elements(const struct mapping *mapping, hid_t source) {
    hid_t space = hdf5_temporary(hdf5.H5Dget_space(source));
    hid_t target = hdf5_temporary(hdf5.H5Pget_virtual_vspace(mapping->properties, mapping->index));
    // An unlimited mapping takes whatever the source has, and an empty one needs nothing.
    if (is_unlimited(target) || hdf5.H5Sget_select_npoints(target) == 0)
        return true;
    hid_t taken = hdf5_temporary(hdf5.H5Pget_virtual_srcspace(mapping->properties, mapping->index));
    if (hdf5.H5Sget_select_type(taken) == H5S_SEL_ALL)
        return hdf5.H5Sget_simple_extent_npoints(space) == hdf5.H5Sget_select_npoints(target);
    hsize_t lengths[H5S_MAX_RANK], first[H5S_MAX_RANK], last[H5S_MAX_RANK];
    int rank = hdf5.H5Sget_simple_extent_dims(space, lengths, NULL);
    if (rank != hdf5.H5Sget_simple_extent_ndims(taken) ||
        hdf5.H5Sget_select_bounds(taken, first, last) < 0)
        return false;
    for (int axis = 0; axis < rank; axis++)
        if (last[axis] >= lengths[axis])
            return false;
    return true;
}

static enum status check_mapping(struct check check, hid_t dataset, struct mapping *mapping) {
    char *file_name = mapping->file, *key = mapping->key;
    if (hdf5.H5Pget_virtual_filename(mapping->properties, mapping->index, file_name, PATH_MAX) <
            0 ||
        hdf5.H5Pget_virtual_dsetname(mapping->properties, mapping->index, key, PATH_MAX) < 0)
        return hdf5_fail(check.error, STATUS_INVALID, "%s", check.subject);
    if (!unescape(file_name) || !unescape(key))
        return fail(check.error, STATUS_INVALID,
                    "%s is virtual and names its sources by a pattern, which hides missing ones; "
                    "give the source files as a glob in 'path'",
                    check.subject);
    hid_t file = open_source_file(dataset, file_name);
    if (file < 0 && hdf5_system_has_failed())
        return hdf5_fail(check.error, STATUS_FAILED, "%s: cannot open its source %s", check.subject,
                         file_name);
    if (file < 0)
        return fail(check.error, STATUS_INVALID,
                    "%s is virtual, and its source file %s is missing or unreadable", check.subject,
                    file_name);
    hdf5_forget_failure();
    char subject[1024];
    snprintf(subject, sizeof subject, "%.400s: its source '%.200s' in %.300s", check.subject, key,
             strcmp(file_name, ".") == 0 ? "the same file" : file_name);
    hid_t source = hdf5_temporary(hdf5.H5Dopen2(file, key, H5P_DEFAULT));
    if (source < 0)
        return hdf5_fail(check.error, STATUS_INVALID, "%s cannot be opened", subject);
    TRY(check_dataset((struct check){subject, check.error, check.depth + 1}, source));
    if (!has_mapped_elements(mapping, source))
        return fail(check.error, STATUS_INVALID, "%s does not have the shape that is mapped",
                    subject);
    return STATUS_OK;
}

static enum status check_virtual(struct check check, hid_t dataset, hid_t properties) {
    if (check.depth == DEEPEST_NESTING)
        return fail(check.error, STATUS_INVALID,
                    "%s: virtual datasets form a circle, or are nested more than %d deep",
                    check.subject, DEEPEST_NESTING);
    size_t count, mark = hdf5_mark();
    if (hdf5.H5Pget_virtual_count(properties, &count) < 0)
        return hdf5_fail(check.error, STATUS_INVALID, "%s", check.subject);
    for (size_t i = 0; i < count; i++) {
        struct mapping mapping = {.properties = properties, .index = i};
        TRY(check_mapping(check, dataset, &mapping));
        hdf5_close_since(mark);
    }
    return STATUS_OK;
}

static enum status check_dataset(struct check check, hid_t dataset) {
    hid_t properties = hdf5_temporary(hdf5.H5Dget_create_plist(dataset));
    if (properties < 0)
        return hdf5_fail(check.error, STATUS_INVALID, "%s", check.subject);
    // The library looks for an external raw file in the current folder, and pads a short one with
    // zeros.
    if (hdf5.H5Pget_external_count(properties) != 0)
        return fail(check.error, STATUS_INVALID,
                    "%s keeps its elements in separate raw files; read those with 'format: raw'",
                    check.subject);
    if (hdf5.H5Pget_layout(properties) == H5D_VIRTUAL)
        return check_virtual(check, dataset, properties);
    return check_filters(check, properties);
}

enum status hdf5_check_storage(hid_t dataset, const char *subject, struct error *error) {
    return check_dataset((struct check){subject, error, 0}, dataset);
}
