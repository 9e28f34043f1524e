// What the machine offers: time, processors and memory.
#ifndef GPUBATCH_BASE_SYSTEM_H
#define GPUBATCH_BASE_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

double clock_seconds(void); // monotonic

struct label processor_name(void);
// Both honour a container's or scheduler's limits.
int usable_cores(void);
int64_t usable_memory(void);
int64_t peak_resident_bytes(void);

// Whole pages, huge ones where possible: they pin eight times faster. NULL if memory runs out.
// Release with free().
void *allocate_pages(size_t bytes);

// Differs from run to run, so it must never reach a result.
uint64_t unpredictable_word(void);

#endif
