// What an HDF5 file holds: its arrays, their types and shapes, and the one that NeXus marks as the
// default. All of these need the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_CATALOGUE_H
#define GPUBATCH_FORMAT_HDF5_CATALOGUE_H

#include "format/format.h"
#include "format/hdf5/types.h"

struct array_description {
    struct stored_type type;
    struct shape shape;
    struct label why_unreadable; // empty if it can be read; else it goes on from "'key' "
};

struct array_description catalogue_describe(hid_t dataset);

// Says which link on the way to `key` leads nowhere, going on from "'key' "; empty if none does.
struct label catalogue_broken_link(hid_t file, const char *key);

enum status catalogue_list(hid_t file, const char *path, struct array_listing *listing,
                           struct error *error);

// Sets `*key` to NULL if the file names no default.
enum status catalogue_default(hid_t file, struct arena *arena, const char **key,
                              struct error *error);

#endif
