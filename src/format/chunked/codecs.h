// This module decodes the compressed, shuffled or checksummed chunks of an array. It keeps no
// state, so many threads can decode at once.
#ifndef GPUBATCH_FORMAT_CHUNKED_CODECS_H
#define GPUBATCH_FORMAT_CHUNKED_CODECS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum codec {
    CODEC_DEFLATE,    // a zlib stream
    CODEC_SHUFFLE,    // the first bytes of all elements, then their second bytes, and so on
    CODEC_FLETCHER32, // a checksum after the data
};

// A chain lists codecs in the order in which the writer applied them. None comes twice.
struct codec_chain {
    enum codec codecs[3];
    int count;
    size_t shuffle_width; // the bytes of one shuffled element; positive
};

struct chunk_bytes {
    unsigned char *data; // allocated with malloc
    size_t size;
};

// Turns a stored chunk into its `plain_size` bytes of elements. `skipped` has a bit for each codec
// that the writer left out of this chunk. Damage is STATUS_INVALID, with only the cause as its
// message. The chunk's data may be replaced; the caller frees it, also after a failure.
enum status codecs_decode(const struct codec_chain *chain, uint32_t skipped, size_t plain_size,
                          struct chunk_bytes *chunk, struct error *error);

#endif
