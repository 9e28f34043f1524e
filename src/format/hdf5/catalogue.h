// This module tells what an HDF5 file holds: its arrays, their types and shapes, and the one that
// NeXus marks as the default. The caller must hold the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_CATALOGUE_H
#define GPUBATCH_FORMAT_HDF5_CATALOGUE_H

#include "format/format.h"
#include "format/hdf5/types.h"

struct array_description {
    struct stored_type type;
    struct shape shape;
    // This is empty if the array can be read. Otherwise it completes a message that starts with the
    // array's key.
    struct label why_unreadable;
};

struct array_description catalogue_describe(hid_t dataset);

// Says which link on the way to `key` leads nowhere, in words that follow the key in a message. The
// text is empty if no link is broken.
struct label catalogue_broken_link(hid_t file, const char *key);

enum status catalogue_list(hid_t file, const char *path, struct array_listing *listing,
                           struct error *error);

// Finds the key of the NeXus default array. Sets `*key` to NULL if the file names none.
enum status catalogue_default(hid_t file, struct arena *arena, const char **key,
                              struct error *error);

#endif
