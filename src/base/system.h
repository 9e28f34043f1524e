// What the machine offers: time, processors and memory.
#ifndef GPUBATCH_BASE_SYSTEM_H
#define GPUBATCH_BASE_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

#include "base/label.h"

double system_seconds(void); // monotonic

struct label system_processor_name(void);
// Both honour a container's or scheduler's limits.
int system_usable_cores(void);
int64_t system_usable_memory(void);
int64_t system_peak_resident_bytes(void);

// Whole pages, huge ones where possible: they pin eight times faster. NULL if memory runs out.
// Release with free().
void *system_allocate_pages(size_t bytes);

// Differs from run to run, so it must never reach a result.
uint64_t system_random_word(void);

#endif
