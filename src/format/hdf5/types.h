// This module translates between HDF5's element types and ours, with h5py's conventions for bool
// and complex numbers. The caller must hold the library's lock.
#ifndef GPUBATCH_FORMAT_HDF5_TYPES_H
#define GPUBATCH_FORMAT_HDF5_TYPES_H

#include "base/dtype.h"
#include "format/hdf5/library.h"

struct stored_type {
    enum dtype dtype;
    bool swapped;
    bool padded; // the integers do not fill their bytes, so the library must convert them
};

// Finds the dtype for an HDF5 type and returns NULL. If none matches, it returns what the elements
// are, such as "strings".
const char *hdf5_classify_type(hid_t type, struct stored_type *stored);

// Returns a temporary identifier of the type in this machine's byte order, which is negative after
// a failure.
hid_t hdf5_make_type(enum dtype dtype);

#endif
