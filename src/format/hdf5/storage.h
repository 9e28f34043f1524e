// Checks that libhdf5 can deliver a dataset's elements. Where a source of a virtual dataset is
// absent or short, it would deliver fill values without a word.
#ifndef GPUBATCH_FORMAT_HDF5_STORAGE_H
#define GPUBATCH_FORMAT_HDF5_STORAGE_H

#include "format/hdf5/library.h"

// Needs the library's lock. `subject` starts the message.
enum status hdf5_check_storage(hid_t dataset, const char *subject, struct error *error);

#endif
