// HDF5's element types and ours, with h5py's conventions for bool and complex numbers. Both
// functions need the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_TYPES_H
#define GPUBATCH_FORMAT_HDF5_TYPES_H

#include "base/dtype.h"
#include "format/hdf5/library.h"

struct stored_type {
    enum dtype dtype;
    bool swapped;
    bool padded; // an integer that does not fill its bytes, which the library must convert
};

// Returns NULL, or what the elements are if no dtype matches: "strings".
const char *hdf5_classify_type(hid_t type, struct stored_type *stored);

// A temporary in this machine's byte order; negative after a failure.
hid_t hdf5_make_type(enum dtype dtype);

#endif
