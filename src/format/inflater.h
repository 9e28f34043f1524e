// An inflater gives many threads random access to a deflate stream in a file, in bounded memory. It
// borrows the file's descriptor.
#ifndef GPUBATCH_FORMAT_INFLATER_H
#define GPUBATCH_FORMAT_INFLATER_H

#include <stdint.h>

#include "base/error.h"

struct deflated {
    int descriptor;
    const char *name;       // what messages call the stream; borrowed
    int64_t offset, packed; // where the stream lies in the file, and its length there
    int64_t size;           // the inflated size that the file claims
    uint32_t crc;           // the CRC-32 that the file claims
    int64_t origin;         // the inflated byte that reads count from; at most `size`
};

struct inflater;

// Returns NULL if memory runs out.
struct inflater *inflater_create(const struct deflated *deflated);
void inflater_destroy(struct inflater *inflater); // accepts NULL

// Returns a power of two. Reads are cheapest if they start at a multiple of that many bytes.
int64_t inflater_spacing(const struct inflater *inflater);
// Reads `size` inflated bytes from `offset` on. The first read inflates the whole stream, to index
// it and to check its size and CRC. A damaged stream therefore gives no byte at all, but fails with
// STATUS_INVALID.
enum status inflater_read(struct inflater *inflater, int64_t offset, int64_t size, void *data,
                          struct error *error);

// Inflates everything from the origin on to the start of another file, with the same checks.
enum status inflater_write_file(const struct deflated *deflated, int descriptor, const char *name,
                                struct error *error);

#endif
