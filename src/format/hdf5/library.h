// This module loads libhdf5 on demand and owns its temporary identifiers. The library is not
// thread-safe, so every call must lie between hdf5_lock and hdf5_unlock.
#ifndef GPUBATCH_FORMAT_HDF5_LIBRARY_H
#define GPUBATCH_FORMAT_HDF5_LIBRARY_H

#include <hdf5.h>

#include "base/error.h"
#include "base/text.h"

// The library's constants call these two, which would tie the program to it at link time.
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

#if H5_VERS_MAJOR >= 2
#undef H5Dread_chunk
#define H5Dread_chunk H5Dread_chunk1
#endif

// clang-format off
#define HDF5_SYMBOLS(X)                                                                            \
    X(H5dont_atexit) X(H5free_memory) X(H5open)                                \
    X(H5Aexists) X(H5Aget_space) X(H5Aget_type) X(H5Aopen) X(H5Aread)                              \
    X(H5Dcreate2) X(H5Dget_create_plist) X(H5Dget_offset) X(H5Dget_space) X(H5Dget_storage_size)   \
    X(H5Dget_type) X(H5Dopen2) X(H5Dread) X(H5Dread_chunk)                                         \
    X(H5Eset_auto2) X(H5Ewalk2) X(H5E_TRUNCATED_g)                                                 \
    X(H5FDregister) X(H5Fcreate) X(H5Fflush) X(H5Fget_name) X(H5Fget_vfd_handle) X(H5Fopen)        \
    X(H5Gcreate2) X(H5Idec_ref) X(H5Iget_file_id) X(H5Iget_type) X(H5Iinc_ref)                     \
    X(H5Lexists) X(H5Lget_info) X(H5Lget_val) X(H5Literate) X(H5Lunpack_elink_val) X(H5Lvisit)     \
    X(H5Oopen)                                                                                     \
    X(H5Pcreate) X(H5Pget_chunk) X(H5Pget_chunk_opts) X(H5Pget_external_count) X(H5Pget_filter2)   \
    X(H5Pget_layout) X(H5Pget_nfilters) X(H5Pget_virtual_count) X(H5Pget_virtual_dsetname)         \
    X(H5Pget_virtual_filename) X(H5Pget_virtual_srcspace) X(H5Pget_virtual_vspace)                 \
    X(H5Pset_alignment) X(H5Pset_alloc_time) X(H5Pset_cache) X(H5Pset_char_encoding)               \
    X(H5Pset_driver) X(H5Pset_fill_time) X(H5Pset_obj_track_times)                                 \
    X(H5Screate_simple) X(H5Sget_regular_hyperslab) X(H5Sget_select_bounds)                        \
    X(H5Sget_select_npoints) X(H5Sget_select_type) X(H5Sget_simple_extent_dims)                    \
    X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_npoints) X(H5Sget_simple_extent_type)     \
    X(H5Sis_regular_hyperslab) X(H5Sselect_hyperslab)                                              \
    X(H5Tcopy) X(H5Tcreate) X(H5Tenum_create) X(H5Tenum_insert) X(H5Tequal) X(H5Tget_class)        \
    X(H5Tget_ebias) X(H5Tget_fields) X(H5Tget_member_index) X(H5Tget_member_offset)                \
    X(H5Tget_member_type) X(H5Tget_member_value) X(H5Tget_nmembers) X(H5Tget_norm) X(H5Tget_order) \
    X(H5Tget_precision) X(H5Tget_sign) X(H5Tget_size) X(H5Tget_super) X(H5Tinsert)                 \
    X(H5Tis_variable_str) X(H5Tset_ebias) X(H5Tset_fields) X(H5Tset_sign) X(H5Tset_size)           \
    X(H5Zfilter_avail)                                                                             \
    X(H5P_CLS_DATASET_CREATE_ID_g) X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_FILE_CREATE_ID_g)         \
    X(H5P_CLS_GROUP_CREATE_ID_g) X(H5P_CLS_LINK_CREATE_ID_g)                                       \
    X(H5T_NATIVE_DOUBLE_g) X(H5T_NATIVE_INT64_g)
// clang-format on

#define HDF5_MEMBER(name) __typeof__(name) *name;

extern struct hdf5_symbols { HDF5_SYMBOLS(HDF5_MEMBER) } hdf5;

// Takes the lock, and loads the library the first time. After a failure the lock is not held.
enum status hdf5_lock(struct error *error);
// Closes all temporary identifiers and releases the lock.
void hdf5_unlock(void);

// Marks a new identifier as temporary, so that hdf5_unlock closes it, and returns it. A negative
// one is returned as it is. The library's calls fail on such an identifier, so only the last call
// of a chain needs checking.
hid_t hdf5_temporary(hid_t identifier);
// A loop takes a mark, and in each turn closes the temporary identifiers made since then.
size_t hdf5_mark(void);
void hdf5_close_since(size_t mark);

// Returns why the first call failed, of those since the lock was taken or hdf5_forget_failure was
// called.
const char *hdf5_cause(void);
// Tells whether that call failed with the library's code for a truncated file.
bool hdf5_cause_is_truncation(void);
void hdf5_forget_failure(void);
// Fails with "<text>: <cause>". The status is STATUS_FAILED if the system refused a read or a
// write, and otherwise `status`.
enum status hdf5_fail(struct error *error, enum status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Notes from errno why the system refused the file driver. Returns the library's value for a
// failure.
herr_t hdf5_note_system_failure(void);
bool hdf5_system_has_failed(void);

#endif
