// A program and what compiling it gave, as NVRTC's interface hands them around. Both test libraries
// share it: the stand-in (nvrtc.c) and the cache in front of the real NVRTC (real.c). program.c has
// the calls that create, read and destroy a program, which owns its sources and its results.
#ifndef GPUBATCH_SIM_NVRTC_PROGRAM_H
#define GPUBATCH_SIM_NVRTC_PROGRAM_H

#include <stddef.h>

struct source {
    char *name, *text;
};

// `data` is NULL, or has a NUL after its `size` bytes.
struct bytes {
    char *data;
    size_t size;
};

enum result_part {
    RESULT_LOG,
    RESULT_CUBIN,
    RESULT_PTX,
    RESULT_PARTS
};

struct _nvrtcProgram {
    struct bytes results[RESULT_PARTS]; // the sizes of the log and the PTX leave out their NUL
    size_t source_count;
    struct source sources[]; // the program's own text, then the headers that it may include
};

#endif
