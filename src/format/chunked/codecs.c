#include "format/chunked/codecs.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "format/chunked/tile_cache.h"

enum {
    CHECKSUM_BYTES = 4,
    LARGEST_DEFLATE_RATIO = 1032,
    // The Fletcher sums of this many words fit 64 bits with room to spare.
    CHECKSUM_BLOCK = 1 << 20,
};

static void replace(struct chunk_bytes *chunk, unsigned char *data, size_t size) {
    free(chunk->data);
    *chunk = (struct chunk_bytes){data, size};
}

static enum status inflate_chunk(struct chunk_bytes *chunk, size_t size, struct error *error) {
    if (size / LARGEST_DEFLATE_RATIO > chunk->size)
        return fail(error, STATUS_INVALID, "%zu compressed bytes cannot hold its %zu", chunk->size,
                    size);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    unsigned char *plain = decompressor ? tile_cache_allocate(size) : NULL;
    enum status status = plain ? STATUS_OK : fail_memory(error);
    if (plain && libdeflate_zlib_decompress(decompressor, chunk->data, chunk->size, plain, size,
                                            NULL) != LIBDEFLATE_SUCCESS)
        status = fail(error, STATUS_INVALID, "its gzip data does not inflate to %zu bytes", size);
    libdeflate_free_decompressor(decompressor);
    replace(chunk, plain, size);
    return status;
}

// Puts the bytes of each element together again. Inlined with a constant width, this becomes vector
// code: 32 MB of shuffled float32 are read in 45 ms instead of 78 (on an EPYC core).
static inline __attribute__((always_inline)) void interleave(unsigned char *restrict elements,
                                                             const unsigned char *restrict planes,
                                                             size_t count, size_t width) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < width; byte++)
            elements[i * width + byte] = planes[byte * count + i];
    }
}

static enum status unshuffle(struct chunk_bytes *chunk, size_t width, struct error *error) {
    size_t count = chunk->size / width, whole = count * width;
    if (width == 1 || count <= 1)
        return STATUS_OK;
    unsigned char *plain = tile_cache_allocate(chunk->size);
    if (!plain)
        return fail_memory(error);
    if (width == 2)
        interleave(plain, chunk->data, count, 2);
    else if (width == 4)
        interleave(plain, chunk->data, count, 4);
    else if (width == 8)
        interleave(plain, chunk->data, count, 8);
    else
        interleave(plain, chunk->data, count, width);
    memcpy(plain + whole, chunk->data + whole, chunk->size - whole);
    replace(chunk, plain, chunk->size);
    return STATUS_OK;
}

// Reduces a sum modulo 65535 with an end-around carry, so that only zero gives zero.
static uint64_t fold(uint64_t sum) {
    return sum ? (sum - 1) % 65535 + 1 : 0;
}

// Returns the checksum of the data as big-endian 16-bit words, the last of them padded with zero.
static uint32_t fletcher32(const unsigned char *data, size_t size) {
    uint64_t low = 0, high = 0;
    for (size_t word = 0, words = size / 2; word < words; low = fold(low), high = fold(high)) {
        size_t end = words - word < CHECKSUM_BLOCK ? words : word + CHECKSUM_BLOCK;
        for (; word < end; word++) {
            low += (uint64_t)data[2 * word] << 8 | data[2 * word + 1];
            high += low;
        }
    }
    if (size % 2) {
        low += (uint64_t)data[size - 1] << 8;
        high += low;
    }
    return (uint32_t)(fold(high) << 16 | fold(low));
}

static enum status strip_checksum(struct chunk_bytes *chunk, struct error *error) {
    if (chunk->size < CHECKSUM_BYTES)
        return fail(error, STATUS_INVALID, "it is too short for a checksum");
    chunk->size -= CHECKSUM_BYTES;
    uint32_t stored = 0, sum = fletcher32(chunk->data, chunk->size);
    for (size_t i = 0; i < CHECKSUM_BYTES; i++)
        stored |= (uint32_t)chunk->data[chunk->size + i] << 8 * i;
    // Before version 1.6.3, libhdf5 summed little-endian words on little-endian machines.
    uint32_t old_sum = (sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff);
    if (stored != sum && stored != old_sum)
        return fail(error, STATUS_INVALID, "its Fletcher-32 checksum does not match");
    return STATUS_OK;
}

enum status codecs_decode(const struct codec_chain *chain, uint32_t skipped, size_t plain_size,
                          struct chunk_bytes *chunk, struct error *error) {
    // A checksum that is still to be stripped lies inside the compressed data.
    size_t checksum_bytes = 0;
    for (int i = 0; i < chain->count; i++)
        if (chain->codecs[i] == CODEC_FLETCHER32 && !(skipped >> i & 1))
            checksum_bytes = CHECKSUM_BYTES;
    for (int i = chain->count - 1; i >= 0; i--) {
        if (skipped >> i & 1)
            continue;
        switch (chain->codecs[i]) {
        case CODEC_DEFLATE:
            TRY(inflate_chunk(chunk, plain_size + checksum_bytes, error));
            break;
        case CODEC_SHUFFLE:
            TRY(unshuffle(chunk, chain->shuffle_width, error));
            break;
        case CODEC_FLETCHER32:
            TRY(strip_checksum(chunk, error));
            checksum_bytes = 0;
            break;
        }
    }
    if (chunk->size != plain_size)
        return fail(error, STATUS_INVALID, "it holds %zu bytes, not %zu", chunk->size, plain_size);
    return STATUS_OK;
}
