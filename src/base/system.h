// These functions tell what the machine offers this process: its clock, processors and memory.
#ifndef GPUBATCH_BASE_SYSTEM_H
#define GPUBATCH_BASE_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

#include "base/label.h"

double system_seconds(void); // a monotonic clock

struct label system_processor_name(void);
// These two honour the limits that a container or scheduler had set when either was first called.
int system_usable_cores(void);
int64_t system_usable_memory(void);
// Returns the most memory that this process has held so far.
int64_t system_peak_resident_bytes(void);

// Allocates whole pages, and huge ones where possible, which pin eight times faster. Returns NULL
// if memory runs out. Release the pages with free().
void *system_allocate_pages(size_t bytes);

// Returns a word that differs from run to run, so it must never reach a result.
uint64_t system_random_word(void);

#endif
