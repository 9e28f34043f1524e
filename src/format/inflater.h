// Random access to a deflate stream in a file, for many threads and in bounded memory.
#ifndef GPUBATCH_FORMAT_INFLATER_H
#define GPUBATCH_FORMAT_INFLATER_H

#include <stdint.h>

#include "base/error.h"

struct deflated {
    int descriptor;
    const char *name;       // for messages; borrowed
    int64_t offset, packed; // where the stream lies in the file, and its length there
    int64_t size;           // inflated, as the file claims
    uint32_t crc;           // likewise
    int64_t origin;         // the inflated byte that reads count from; at most `size`
};

struct inflater;

struct inflater *inflater_create(const struct deflated *deflated); // NULL if memory runs out
void inflater_destroy(struct inflater *inflater);                  // takes NULL

// Reads are cheapest from multiples of this many bytes, a power of two.
int64_t inflater_spacing(const struct inflater *inflater);
// The first read inflates the whole stream, to index it and to check its size and CRC. So no byte
// of a damaged stream is ever given out: that is STATUS_INVALID.
enum status inflater_read(struct inflater *inflater, int64_t offset, int64_t size, void *data,
                          struct error *error);

// Writes all from the origin on to the start of another file, with the same checks.
enum status inflater_write_file(const struct deflated *deflated, int descriptor, const char *name,
                                struct error *error);

#endif
