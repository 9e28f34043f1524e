// The program holds the text of every .h and .cuh file under kernels/, for NVRTC to include.
// scripts/embed.sh writes this table during the build.
#ifndef GPUBATCH_KERNELS_EMBEDDED_H
#define GPUBATCH_KERNELS_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *name; // the path as an #include gives it: "kernels/portable.h"
    const char *text;
};

extern const struct embedded_file embedded_files[];
extern const size_t embedded_file_count;

#endif
