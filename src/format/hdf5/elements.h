// This module fetches an open dataset's elements, in the fastest way that its layout and filters
// allow.
#ifndef GPUBATCH_FORMAT_HDF5_ELEMENTS_H
#define GPUBATCH_FORMAT_HDF5_ELEMENTS_H

#include "format/chunked/codecs.h"
#include "format/chunked/tiling.h"
#include "format/format.h"
#include "format/hdf5/library.h"

// This is the state of an HDF5 source, which owns it. The first three members are set before
// elements_plan, which sets the rest.
struct hdf5_state {
    char subject[512];   // "path: 'key'", with which messages start
    hid_t dataset, type; // the type is that of the elements in memory
    int descriptor;      // the file that holds the dataset; the library owns it
    int64_t offset;      // where a contiguous dataset starts; that has no tiling
    struct codec_chain codecs;
    struct tiling tiling;
};

// Chooses how the elements are read. The caller holds the library's lock, and has set the source's
// type and a shape that is not empty. `converted` means that the type in memory is not the stored
// one.
enum status elements_plan(struct source *source, bool converted, struct error *error);
enum status elements_read(const struct source *source, int64_t first, int64_t count, void *elements,
                          struct error *error);

#endif
