// A user's kernel is a CUDA kernel and its twin in C, which a job names and calls. This header
// describes one, and makes each call a routine. The job's arena owns everything here.
//
// source.h writes what is compiled, and compile_error.h explains why a compiler rejected it.
// src/job reads the files and builds the calls; src/device/user compiles and loads the twins.
#ifndef GPUBATCH_KERNELS_USER_USER_H
#define GPUBATCH_KERNELS_USER_USER_H

#include "base/shape.h"
#include "kernels/routine.h"

// A kernel also takes the output, `rows` and `first_row`.
#define MAX_USER_ARGUMENTS (MAX_ROUTINE_ARGUMENTS - 3)

enum user_side {
    USER_CUDA,
    USER_CPU,
    USER_SIDE_COUNT,
};

struct user_file {
    const char *path; // a path that opens from the working folder
    const char *hash; // the content's 128-bit XXH3, in hexadecimal
    int last_line;    // the number of the line on which the file's last logical line starts
};

struct user_source {
    const char *text;        // the code with its headers inserted, and #line to keep their places
    struct user_file *files; // the file that the job names, then those headers
    size_t file_count;
};

// One entry of a job's `kernels` section.
struct user_kernel {
    const char *name;
    struct place place;
    struct user_source sources[USER_SIDE_COUNT];
    enum dtype result;
    struct shape row_shape;
    int64_t threads_per_row, block;
    bool whole[MAX_USER_ARGUMENTS]; // which arguments are never cut into chunks, counting from 0
    bool inexact;                   // the job gave a tolerance
    double rtol, atol;
};

struct user_parameter {
    bool array; // if not set, the parameter is a number: int64 or float64
    enum dtype dtype;
};

// A function is a kernel with the types of a call's arguments. Each is compiled once.
struct user_function {
    const struct user_kernel *kernel;
    struct place place; // where the job first calls it
    int argument_count;
    struct user_parameter parameters[MAX_USER_ARGUMENTS];
    // Loading the twin sets these two: its entry point, and the library that holds it.
    void (*twin)(const union routine_argument arguments[]);
    struct twin_library *twin_library;
};

// A call is the `data` of a user's routine. The call's arrays are the routine's inputs.
struct user_call {
    const struct user_function *function;
    union routine_argument numbers[MAX_USER_ARGUMENTS]; // the other arguments, by position
};

extern const struct routine_type user_routine;

#endif
