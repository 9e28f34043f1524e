// Users' kernels: a CUDA kernel and its twin in C, as a routine. They take plain arguments, not a
// routine_call, and may crash, so the devices call them through this file and not through `run`
// and `list_kernels`. Everything here lives in the job's arena.
#ifndef GPUBATCH_KERNELS_USER_USER_H
#define GPUBATCH_KERNELS_USER_USER_H

#include "base/shape.h"
#include "kernels/routine.h"

#define MAX_USER_ARGUMENTS 32
#define MAX_USER_PARAMETERS (MAX_USER_ARGUMENTS + 3) // with the output, rows and first_row

enum user_side {
    USER_CUDA,
    USER_CPU,
    USER_SIDE_COUNT,
};

struct user_file {
    const char *path; // usable from the working folder
    const char *hash; // XXH3's 128 bits of the content, in hexadecimal
    int last_line;    // the number of the line on which its last logical line starts
};

struct user_source {
    const char *text;        // with its headers inserted, and #line to keep their places
    struct user_file *files; // the one that the job names, then those headers
    size_t file_count;
};

struct user_kernel {
    const char *name;
    struct place place;
    struct user_source sources[USER_SIDE_COUNT];
    enum dtype result;
    struct shape row_shape;
    int64_t threads_per_row, block;
    bool whole[MAX_USER_ARGUMENTS]; // by position, from 0
    bool inexact;
    double rtol, atol;
};

union user_word {
    void *pointer;
    long long integer;
    double real;
};

struct user_parameter {
    bool array; // else a number: int64 or float64
    enum dtype dtype;
};

// A kernel with the types of a call's arguments: what is compiled.
struct user_function {
    const struct user_kernel *kernel;
    struct place place; // of its first call
    int argument_count;
    struct user_parameter parameters[MAX_USER_ARGUMENTS];
    struct twin *twin; // once it is loaded: see device/user/twin_library.h
};

// The `data` of a user's routine, whose inputs are the call's arrays.
struct user_call {
    const struct user_function *function;
    union user_word numbers[MAX_USER_ARGUMENTS]; // by position
};

extern const struct routine_type user_routine;

// NULL for any other routine, and for NULL.
const struct user_call *user_call_of(const struct routine *routine);

// Fills a word for each parameter, and returns how many there are.
int user_bind(const struct routine *routine, const struct routine_call *call,
              union user_word words[MAX_USER_PARAMETERS]);

// A kernel's output starts zeroed. Afterwards it is settled, since hardware disagrees on the bits
// of a NaN and other steps rely on a bool being 0 or 1: on a GPU by USER_SETTLE_KERNEL, which takes
// a pointer and the two fields of this, and on the CPU by user_settle.
struct user_parts {
    long long count; // 0 for integers, which need no settling
    long long size;  // 1 for bools, 4 or 8 for floats
};

#define USER_SETTLE_KERNEL "gpubatch_settle"

size_t user_output_bytes(const struct routine *routine, int64_t rows);
struct user_parts user_output_parts(const struct routine *routine, int64_t rows);
void user_settle(void *output, struct user_parts parts);

#endif
