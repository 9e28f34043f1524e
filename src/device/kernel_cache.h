// Compiled kernels on disk, by a hash of all that went into them. The cache only saves time: an
// entry that cannot be read or written, or that is damaged, counts as absent.
#ifndef GPUBATCH_DEVICE_KERNEL_CACHE_H
#define GPUBATCH_DEVICE_KERNEL_CACHE_H

#include "base/label.h"
#include "base/text.h"

// `identity` is a hash of the compiler and its options. `target` ends the name: "sm_90", "twin".
struct label kernel_cache_key(uint64_t identity, const char *source, const char *target);
// `image` starts empty, and stays so if this returns false.
bool kernel_cache_load(const char *key, struct text *image);
void kernel_cache_store(const char *key, const struct text *image);

#endif
