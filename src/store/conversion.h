// A conversion writes a file whose format, such as CSV, does not hold the elements as they are.
// Several threads convert blocks, which land in the file in order.
#ifndef GPUBATCH_STORE_CONVERSION_H
#define GPUBATCH_STORE_CONVERSION_H

#include "format/writer.h"

// Writes all of `file` from the scratch file that is open as `elements`. Each thread holds one
// block in memory at a time.
enum status conversion_run(const struct writer *writer, const struct written_file *file,
                           int elements, int threads, struct error *error);

#endif
