// This is the file driver through which libhdf5 does its input and output. Unlike the library's own
// driver, it works on a descriptor, takes no file locks, and can tell where a chunk lies. The
// caller must hold the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_DRIVER_H
#define GPUBATCH_FORMAT_HDF5_DRIVER_H

#include "format/format.h"
#include "format/hdf5/library.h"

// These open or create a file on a copy of `descriptor`; given -1, driver_open opens `path`. Both
// return a temporary identifier (see library.h), which is negative after a failure.
hid_t driver_open(int descriptor, const char *path);
hid_t driver_create(int descriptor, const char *path);

// Makes `source` depend on each file that the library opens by name, until this is called with
// NULL.
void driver_report_files(struct source *source, struct error *error);

// Returns the descriptor of the file that holds an object, or -1 after a failure. It is valid while
// the object is open.
int driver_descriptor(hid_t object);

struct stored_chunk {
    int64_t offset, size;     // its bytes in the file; the size is 0 if it was never written
    uint32_t skipped_filters; // a bit for each filter that was not applied, by position
    union element fill;       // the value of its elements, if it was never written
};

// Finds the chunk whose first element is at `corner`, in logarithmic time. Returns false after a
// failure.
bool driver_locate_chunk(hid_t dataset, hid_t type, const hsize_t corner[],
                         struct stored_chunk *chunk);

#endif
