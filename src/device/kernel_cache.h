// The kernel cache keeps compiled kernels and twins on disk, named by a hash of all that went into
// them. It only saves time: an entry that cannot be read or written, or that is damaged, counts as
// absent. Any number of threads and processes may share it.
#ifndef GPUBATCH_DEVICE_KERNEL_CACHE_H
#define GPUBATCH_DEVICE_KERNEL_CACHE_H

#include "base/label.h"
#include "base/text.h"

// Returns the name of an entry. `identity` is a hash of the compiler and its options, and `target`
// ends the name, as in "sm_90" or "twin".
struct label kernel_cache_key(uint64_t identity, const char *source, const char *target);
// Fills `image`, which starts empty and which the caller frees. Returns false if there is no entry.
bool kernel_cache_load(const char *key, struct text *image);
// Writes an entry. Errors are ignored.
void kernel_cache_store(const char *key, const struct text *image);

#endif
