// This module parses the header of a .npy file, whether its bytes come from a file or from an
// archive's member.
#ifndef GPUBATCH_FORMAT_NPY_H
#define GPUBATCH_FORMAT_NPY_H

#include "format/format.h"

struct npy_bytes {
    int64_t size;
    // Each read starts where the last one ended, and the first at 0.
    enum status (*read)(void *context, void *data, size_t size, int64_t offset,
                        struct error *error);
    void *context;
};

// Sets the source's dtype, swapped, shape and data_offset, and either `contiguous` or
// `fortran_order`. It reads nothing of the source but its path, for messages.
enum status npy_read_header(struct source *source, const struct npy_bytes *bytes,
                            struct error *error);

#endif
