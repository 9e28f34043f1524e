// This module makes unnamed temporary files, for formats that must unpack or convert their input
// before they can read it at any offset. The caller closes the descriptor, which deletes the file.
#ifndef GPUBATCH_FORMAT_SCRATCH_H
#define GPUBATCH_FORMAT_SCRATCH_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct scratch_file {
    int descriptor;
    char name[PATH_MAX]; // says where the file is, for messages
};

// Creates a file for about `size` bytes: in memory up to 4 MiB, and otherwise in the scratch
// folder. Returns false, with errno and the name set, if that fails.
bool scratch_create(struct scratch_file *file, int64_t size);

#endif
