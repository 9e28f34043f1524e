// These functions read the parts of a record that hold the job's own names and numbers. They fill
// a past_run, whose arena owns what they copy.
#ifndef GPUBATCH_REPORT_HISTORY_VALUES_H
#define GPUBATCH_REPORT_HISTORY_VALUES_H

#include <string.h>
#include <xxhash.h>

#include "report/history/past_run.h"
#include "report/record_reader.h"

// Reads the params, and sets the hashes `identity`, `series` and `sweep`. The run has its job's
// name.
void values_read_params(struct record_reader *reader, struct past_run *run);
// Reads the outputs and their printed results, and sets the hash `digests`.
void values_read_outputs(struct record_reader *reader, bool with_arrays, struct past_run *run);

static inline uint64_t values_hash(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

#endif
