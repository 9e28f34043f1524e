// A timed call runs a function that may never return, such as one that enters a GPU's driver, on a
// thread of its own. The thread works on a copy of the caller's data, so it can be left behind.
#ifndef GPUBATCH_BASE_THREADS_TIMED_CALL_H
#define GPUBATCH_BASE_THREADS_TIMED_CALL_H

#include <stddef.h>

#include "base/error.h"

struct timed_call {
    void (*function)(void *data);
    void *data; // must not point into itself, since the function gets a copy
    size_t size;
    double seconds; // the time limit; 0 is none
};

// Makes the call, and sets `*returned` to whether it returned in time. Only then is the data
// changed. A signal shortens the limit to a few seconds, and running out of that is a failure.
enum status timed_call_make(struct timed_call call, bool *returned, struct error *error);

#endif
