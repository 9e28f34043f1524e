// The file driver through which libhdf5 does its input and output here. Unlike the library's own,
// it works on a descriptor, takes no file locks, and can tell where a chunk lies. All of these need
// the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_DRIVER_H
#define GPUBATCH_FORMAT_HDF5_DRIVER_H

#include "format/format.h"
#include "format/hdf5/library.h"

// Both return a temporary, negative after a failure. They use a copy of `descriptor`; for -1, the
// first opens `path`.
hid_t driver_open(int descriptor, const char *path);
hid_t driver_create(int descriptor, const char *path);

// Until called with NULL, makes `source` depend on each file that the library opens by name.
void driver_report_files(struct source *source, struct error *error);

// The descriptor of the file that holds an object, valid while that is open; -1 after a failure.
int driver_descriptor(hid_t object);

struct stored_chunk {
    int64_t offset, size;     // bytes, from the file's start; the size is 0 if it was never written
    uint32_t skipped_filters; // a bit for each, by its position
    union element fill;       // of a chunk that was never written
};

// Finds the chunk whose first element is at `corner`, in logarithmic time. False after a failure.
bool driver_locate_chunk(hid_t dataset, hid_t type, const hsize_t corner[],
                         struct stored_chunk *chunk);

#endif
