// Direct reads bypass the page cache. They suit a file that is too large for the cache: it comes
// from the disk every time anyway, and would push out everything else.
#ifndef GPUBATCH_BASE_SYSTEM_DIRECT_H
#define GPUBATCH_BASE_SYSTEM_DIRECT_H

#include <stddef.h>
#include <stdint.h>

// Opens a second, direct descriptor for an open file from which `bytes` will be read. The caller
// closes it. Returns -1 if the page cache serves the file better; setting GPUBATCH_DIRECT_IO to 1
// or 0 overrides that judgement.
int direct_open(int descriptor, int64_t bytes);

// Reads from a direct descriptor, at any address, size and offset. Returns how many of the first
// bytes it has read. The caller reads the rest in the ordinary way, which also reports any error.
size_t direct_read(int descriptor, char *data, size_t size, int64_t offset);

#endif
