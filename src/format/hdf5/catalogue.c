#include "format/hdf5/catalogue.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    // Each group may name another as its default, and such a chain may form a circle.
    LONGEST_DEFAULT_CHAIN = 16,
};

static struct label describe_shape(hid_t dataset, struct shape *shape) {
    hid_t space = hdf5_temporary(hdf5.H5Dget_space(dataset));
    int rank = hdf5.H5Sget_simple_extent_ndims(space);
    if (rank > MAX_DIMENSIONS)
        return label_format("has %d dimensions; the most is %d", rank, MAX_DIMENSIONS);
    hsize_t lengths[MAX_DIMENSIONS];
    if (rank < 0 || hdf5.H5Sget_simple_extent_dims(space, lengths, NULL) < 0)
        return label_format("has no readable shape: %s", hdf5_cause());
    if (hdf5.H5Sget_simple_extent_type(space) == H5S_NULL)
        return label_format("has no shape and no elements (a null dataspace)");
    shape->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        shape->lengths[axis] = lengths[axis] > INT64_MAX ? INT64_MAX : (int64_t)lengths[axis];
    if (!shape_within_limits(shape))
        return label_format("claims more than 2^48 elements");
    return (struct label){0};
}

struct array_description catalogue_describe(hid_t dataset) {
    struct array_description array = {0};
    const char *kind = hdf5_classify_type(hdf5_temporary(hdf5.H5Dget_type(dataset)), &array.type);
    hdf5_forget_failure();
    array.why_unreadable = kind ? label_format("holds %s, which no dtype matches", kind)
                                : describe_shape(dataset, &array.shape);
    return array;
}

static struct label describe_broken(hid_t file, const char *name) {
    struct label damage = label_format("cannot be opened: %s", hdf5_cause());
    H5L_info_t link;
    char value[2 * PATH_MAX] = "";
    if (hdf5.H5Lget_info(file, name, &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD ||
        link.u.val_size >= sizeof value ||
        hdf5.H5Lget_val(file, name, value, sizeof value - 1, H5P_DEFAULT) < 0)
        return damage;
    if (link.type == H5L_TYPE_SOFT)
        return label_format("follows a link to '%s', which is missing or unreadable", value);
    const char *other_file, *key;
    if (hdf5.H5Lunpack_elink_val(value, link.u.val_size, NULL, &other_file, &key) < 0)
        return damage;
    return label_format("follows a link to '%s' in %s, which is missing or unreadable", key,
                        other_file);
}

struct label catalogue_broken_link(hid_t file, const char *key) {
    char name[PATH_MAX];
    size_t mark = hdf5_mark();
    for (size_t end = strspn(key, "/"); key[end]; end += strspn(key + end, "/")) {
        end += strcspn(key + end, "/");
        snprintf(name, sizeof name, "%.*s", (int)end, key);
        if (hdf5.H5Lexists(file, name, H5P_DEFAULT) <= 0)
            break;
        hdf5_forget_failure();
        if (hdf5_temporary(hdf5.H5Oopen(file, name, H5P_DEFAULT)) < 0)
            return describe_broken(file, name);
        hdf5_close_since(mark);
    }
    return (struct label){0};
}

struct visit {
    struct array_listing *listing;
    struct error *error;
};

static herr_t list_link(hid_t root, const char *key, const H5L_info_t *link, void *context) {
    (void)link;
    const struct visit *visit = context;
    size_t mark = hdf5_mark();
    hid_t object = hdf5_temporary(hdf5.H5Oopen(root, key, H5P_DEFAULT));
    bool is_array = object < 0 || hdf5.H5Iget_type(object) == H5I_DATASET;
    struct array_description array = {0};
    if (object < 0)
        array.why_unreadable = describe_broken(root, key);
    else if (is_array)
        array = catalogue_describe(object);
    hdf5_close_since(mark);
    hdf5_forget_failure();
    struct label refusal = label_format("it %s", array.why_unreadable.text);
    struct listed_array listed = {.key = key,
                                  .why_unreadable =
                                      array.why_unreadable.text[0] ? refusal.text : NULL,
                                  .dtype = array.type.dtype,
                                  .swapped = array.type.swapped,
                                  .shape = array.shape};
    return is_array && listing_add(visit->listing, listed, visit->error) != STATUS_OK ? -1 : 0;
}

enum status catalogue_list(hid_t file, const char *path, struct array_listing *listing,
                           struct error *error) {
    struct visit visit = {listing, error};
    if (hdf5.H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_link, &visit) < 0)
        return hdf5_fail(error, STATUS_INVALID, "%s: cannot list its arrays", path);
    return STATUS_OK;
}

// Returns an attribute's text. That is empty unless the attribute is one string that fits a label.
static struct label text_attribute(hid_t object, const char *name) {
    struct label text = {0};
    if (hdf5.H5Aexists(object, name) <= 0)
        return text;
    hid_t attribute = hdf5_temporary(hdf5.H5Aopen(object, name, H5P_DEFAULT));
    hid_t type = hdf5_temporary(hdf5.H5Aget_type(attribute));
    hid_t space = hdf5_temporary(hdf5.H5Aget_space(attribute));
    if (hdf5.H5Tget_class(type) != H5T_STRING || hdf5.H5Sget_simple_extent_npoints(space) != 1)
        return text;
    if (hdf5.H5Tis_variable_str(type) > 0) {
        char *value = NULL;
        if (hdf5.H5Aread(attribute, type, &value) >= 0 && value && strlen(value) < sizeof text.text)
            text = label_format("%s", value);
        hdf5.H5free_memory(value);
    } else if (hdf5.H5Tget_size(type) >= sizeof text.text ||
               hdf5.H5Aread(attribute, type, text.text) < 0) {
        return (struct label){0};
    }
    // Fortran pads with spaces.
    for (size_t end = strlen(text.text); end > 0 && text.text[end - 1] == ' '; end--)
        text.text[end - 1] = '\0';
    return text;
}

struct search {
    const char *class;
    struct label name;
    int matches;
};

static herr_t match_class(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    struct search *search = context;
    size_t mark = hdf5_mark();
    hid_t member = hdf5_temporary(hdf5.H5Oopen(group, name, H5P_DEFAULT));
    if (member >= 0 && strcmp(text_attribute(member, "NX_class").text, search->class) == 0) {
        search->name = label_format("%s", name);
        search->matches++;
    }
    hdf5_close_since(mark);
    // A member that cannot be opened might be of the class too.
    return member < 0 ? -1 : 0;
}

// Returns the name of a group's default member. NeXus asks for the attribute `default` only where
// there is a choice, so a group's only candidate counts too.
static struct label default_member(hid_t group, bool is_root) {
    struct label named = text_attribute(group, "default");
    if (named.text[0])
        return named;
    struct search search = {.class = is_root ? "NXentry" : "NXdata"};
    herr_t result = hdf5.H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, match_class, &search);
    return result >= 0 && search.matches == 1 ? search.name : (struct label){0};
}

enum status catalogue_default(hid_t file, struct arena *arena, const char **key,
                              struct error *error) {
    *key = NULL;
    const char *path = "/";
    for (int depth = 0; depth < LONGEST_DEFAULT_CHAIN; depth++) {
        hid_t group = hdf5_temporary(hdf5.H5Oopen(file, path, H5P_DEFAULT));
        if (hdf5.H5Iget_type(group) != H5I_GROUP)
            break;
        struct label signal = text_attribute(group, "signal");
        struct label next = signal.text[0] ? signal : default_member(group, depth == 0);
        if (!next.text[0])
            break;
        if (depth == 0 || next.text[0] == '/')
            path = arena_format(arena, "%s", next.text);
        else
            path = arena_format(arena, "%s/%s", path, next.text);
        if (!path)
            return fail_memory(error);
        if (signal.text[0]) {
            *key = path;
            break;
        }
    }
    return STATUS_OK;
}
