// Fetches an open dataset's elements, by the fastest way that its layout and filters allow.
#ifndef GPUBATCH_FORMAT_HDF5_ELEMENTS_H
#define GPUBATCH_FORMAT_HDF5_ELEMENTS_H

#include "format/chunked/codecs.h"
#include "format/chunked/tiling.h"
#include "format/format.h"
#include "format/hdf5/library.h"

// A source's state. The first three are set before elements_plan, which sets the rest.
struct hdf5_state {
    char subject[512];   // "path: 'key'"
    hid_t dataset, type; // the type is that of the elements in memory
    int descriptor;      // the library's, of the file that holds the dataset
    int64_t offset;      // of a contiguous dataset, which has no tiling
    struct codec_chain codecs;
    struct tiling tiling;
};

// Needs the library's lock, and a source with a type and a shape that is not empty. `converted`
// means that the type in memory is not the stored one.
enum status elements_plan(struct source *source, bool converted, struct error *error);
enum status elements_read(const struct source *source, int64_t first, int64_t count, void *elements,
                          struct error *error);

#endif
