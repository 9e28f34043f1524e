#include "format/hdf5/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

struct driven_file {
    H5FD_t base;
    int descriptor;
    struct stat opened;
    haddr_t allocated, size; // the bytes that the library has claimed, and that the file has
    bool writable;
};

// The library passes no context to its callbacks, so these are global. Its lock guards them.
static int offered_descriptor = -1;
static struct source *dependent;
static struct error *dependent_error;
static struct stored_chunk *sought;

static int open_by_name(const char *path) {
    // A link may name a FIFO, whose opening would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    // The library tries several folders for a linked file, so a file that is absent or out of reach
    // is no failure.
    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
        hdf5_note_system_failure();
    if (descriptor >= 0 && dependent)
        source_depend_on(dependent, path, dependent_error);
    return descriptor;
}

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t largest) {
    (void)access, (void)largest;
    int descriptor =
        offered_descriptor < 0 ? open_by_name(path) : fcntl(offered_descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) {
        if (offered_descriptor >= 0)
            hdf5_note_system_failure();
        return NULL;
    }
    struct driven_file *file = calloc(1, sizeof *file);
    if (!file || fstat(descriptor, &file->opened) != 0) {
        hdf5_note_system_failure();
    } else if (S_ISREG(file->opened.st_mode)) {
        file->descriptor = descriptor;
        file->size = (haddr_t)file->opened.st_size;
        file->writable = flags & H5F_ACC_RDWR;
        return &file->base;
    }
    close(descriptor);
    free(file);
    return NULL;
}

static herr_t close_file(H5FD_t *base) {
    close(((struct driven_file *)base)->descriptor);
    free(base);
    return 0;
}

static int compare_files(const H5FD_t *first, const H5FD_t *second) {
    const struct stat *a = &((const struct driven_file *)first)->opened;
    const struct stat *b = &((const struct driven_file *)second)->opened;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static herr_t query_features(const H5FD_t *base, unsigned long *features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_DATA_SIEVE;
    // With this feature the library follows a symbolic link, to look for linked files beside its
    // target. A file that is being written may have no name to follow.
    const struct driven_file *file = (const struct driven_file *)base;
    if (file && !file->writable && file->opened.st_nlink > 0)
        *features |= H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct driven_file *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    ((struct driven_file *)base)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct driven_file *)base)->size;
}

static herr_t get_descriptor(H5FD_t *base, hid_t access, void **descriptor) {
    (void)access;
    *descriptor = &((struct driven_file *)base)->descriptor;
    return 0;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset, size_t size,
                         void *data) {
    (void)transfer;
    const struct driven_file *file = (const struct driven_file *)base;
    size_t present = offset < file->size ? (size_t)(file->size - offset) : 0;
    if (kind == H5FD_MEM_DRAW && size > present)
        return -1;
    if (kind == H5FD_MEM_DRAW && sought) {
        sought->offset = (int64_t)offset;
        sought->size = (int64_t)size;
        return 0;
    }
    // The library reads ahead in metadata, and expects zeros past the end.
    present = present < size ? present : size;
    memset((char *)data + present, 0, size - present);
    struct error error = {0};
    errno = EIO;
    if (file_read_at(file->descriptor, "", data, present, (int64_t)offset, &error) != STATUS_OK)
        return hdf5_note_system_failure();
    return 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t size, const void *data) {
    (void)kind, (void)transfer;
    struct driven_file *file = (struct driven_file *)base;
    struct error error = {0};
    // The failure is noted and kept from the library, which cannot close a file after one.
    if (file_write_at(file->descriptor, "", data, size, (int64_t)offset, &error) != STATUS_OK)
        hdf5_note_system_failure();
    file->size = offset + size > file->size ? offset + size : file->size;
    return 0;
}

static herr_t settle_size(H5FD_t *base, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    struct driven_file *file = (struct driven_file *)base;
    if (file->writable && ftruncate(file->descriptor, (off_t)file->allocated) != 0)
        hdf5_note_system_failure();
    file->size = file->writable ? file->allocated : file->size;
    return 0;
}

static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED, // the first number that is free for private use
#endif
    .name = "gpubatch",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_file,
    .close = close_file,
    .cmp = compare_files,
    .query = query_features,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .get_handle = get_descriptor,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = settle_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

static hid_t access_properties(void) {
    static hid_t driver = H5I_INVALID_HID;
    if (driver < 0)
        driver = hdf5.H5FDregister(&driver_class);
    hid_t access = hdf5_temporary(hdf5.H5Pcreate(*hdf5.H5P_CLS_FILE_ACCESS_ID_g));
    // No chunk cache: each of a virtual dataset's sources would keep its own.
    if (hdf5.H5Pset_driver(access, driver, NULL) < 0 || hdf5.H5Pset_cache(access, 0, 0, 0, 0) < 0)
        return H5I_INVALID_HID;
    return access;
}

hid_t driver_open(int descriptor, const char *path) {
    offered_descriptor = descriptor;
    hid_t file = hdf5_temporary(hdf5.H5Fopen(path, H5F_ACC_RDONLY, access_properties()));
    offered_descriptor = -1;
    return file;
}

hid_t driver_create(int descriptor, const char *path) {
    const hsize_t page = 4096;
    hid_t access = access_properties();
    hid_t creation = hdf5_temporary(hdf5.H5Pcreate(*hdf5.H5P_CLS_FILE_CREATE_ID_g));
    // Large arrays start on a page, so that threads writing neighbouring ranges share none.
    if (hdf5.H5Pset_alignment(access, 16 * page, page) < 0 ||
        hdf5.H5Pset_obj_track_times(creation, false) < 0)
        return H5I_INVALID_HID;
    offered_descriptor = descriptor;
    hid_t file = hdf5_temporary(hdf5.H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
    offered_descriptor = -1;
    return file;
}

void driver_report_files(struct source *source, struct error *error) {
    dependent = source;
    dependent_error = error;
}

int driver_descriptor(hid_t object) {
    void *descriptor = NULL;
    hid_t file = hdf5_temporary(hdf5.H5Iget_file_id(object));
    return hdf5.H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0 ? -1 : *(int *)descriptor;
}

static bool read_element(hid_t dataset, hid_t type, const hsize_t at[], union element *element) {
    hsize_t ones[MAX_DIMENSIONS];
    for (int axis = 0; axis < MAX_DIMENSIONS; axis++)
        ones[axis] = 1;
    hid_t stored = hdf5_temporary(hdf5.H5Dget_space(dataset));
    hid_t wanted = hdf5_temporary(hdf5.H5Screate_simple(1, ones, NULL));
    return hdf5.H5Sselect_hyperslab(stored, H5S_SELECT_SET, at, NULL, ones, NULL) >= 0 &&
           hdf5.H5Dread(dataset, type, wanted, stored, H5P_DEFAULT, element) >= 0;
}

// H5Dget_chunk_info_by_coord walks the whole index for each chunk, and versions disagree on whether
// its addresses count the user block. H5Dread_chunk searches the index, so it is called instead,
// and the driver notes the read that it asks for without doing it.
bool driver_locate_chunk(hid_t dataset, hid_t type, const hsize_t corner[],
                         struct stored_chunk *chunk) {
    *chunk = (struct stored_chunk){0};
    char untouched;
    sought = chunk;
    herr_t result =
        hdf5.H5Dread_chunk(dataset, H5P_DEFAULT, corner, &chunk->skipped_filters, &untouched);
    sought = NULL;
    if (result >= 0 || hdf5_system_has_failed())
        return result >= 0 && chunk->size > 0;
    // H5Dread_chunk fails alike for an absent chunk and a damaged index. An ordinary read tells
    // them apart.
    hdf5_forget_failure();
    return read_element(dataset, type, corner, &chunk->fill);
}
