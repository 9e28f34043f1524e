// This module checks that libhdf5 can deliver a dataset's elements. Where a source of a virtual
// dataset is absent or short, the library would deliver fill values and report nothing.
#ifndef GPUBATCH_FORMAT_HDF5_STORAGE_H
#define GPUBATCH_FORMAT_HDF5_STORAGE_H

#include "format/hdf5/library.h"

// The caller must hold the library's lock. A failure's message starts with `subject`.
enum status hdf5_check_storage(hid_t dataset, const char *subject, struct error *error);

#endif
