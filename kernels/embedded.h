// The text of every .h and .cuh file under kernels/, built into the program for NVRTC to include.
#ifndef GPUBATCH_KERNELS_EMBEDDED_H
#define GPUBATCH_KERNELS_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *name; // as in an #include: "kernels/portable.h"
    const char *text;
};

extern const struct embedded_file embedded_files[];
extern const size_t embedded_file_count;

#endif
