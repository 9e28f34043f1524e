// This header says how failures are passed on: a function that can fail returns a status and fills
// an error. The error's message is for people; code decides by its status, cause and errno.
#ifndef GPUBATCH_BASE_ERROR_H
#define GPUBATCH_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The values of a status are the program's exit statuses.
enum status {
    STATUS_OK = 0,
    STATUS_EXPECTATION_FAILED = 1,
    STATUS_INVALID = 2,
    STATUS_MISMATCH = 3,
    STATUS_FAILED = 4,
    STATUS_INTERRUPTED = 75,
};

// A position in a user's file. Line and column count from 1; line 0 means the file as a whole.
struct place {
    const char *file;
    int line, column;
};

// The class of a failure, set where it happens, for the callers that treat some classes apart.
enum cause {
    CAUSE_OTHER,
    CAUSE_SYSTEM_CALL, // `system_errno` says more
    CAUSE_HOST_MEMORY, // an allocation on the host failed
    CAUSE_GPU_FAULT,   // a GPU failed, which may spoil CUDA for the whole process
    CAUSE_GPU_HANG,    // a call to one GPU did not return in time
    CAUSE_GPU_MEMORY,  // a sound GPU has too little free memory
    CAUSE_GPU_BUSY,    // a sound GPU admits no further process, as in exclusive mode
    CAUSE_GPU_REFUSAL, // CUDA refused a request: the job or the host is at fault, and no GPU
};

// An error starts zeroed. It keeps its first failure: a later one, from clean-up say, is ignored.
struct error {
    enum status status;
    enum cause cause;
    int system_errno;  // errno of a failed system call, or 0
    bool located;      // the message starts with its place
    char gpu_uuid[48]; // the GPU that reported a failure during a run, or ""
    int64_t gpu_room;  // with CAUSE_GPU_MEMORY: the bytes that a plan could have there, if known
    char message[2048];
};

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        enum status tried = (call);                                                                \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

// Each of these records a failure and returns the error's status.
enum status fail(struct error *error, enum status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
// This one is for STATUS_FAILED with a known cause.
enum status fail_because(struct error *error, enum cause cause, const char *format, ...)
    PRINTF_LIKE(3, 4);
// This one is for bad input: STATUS_INVALID, with the message "file:line:column: what".
enum status fail_at(struct error *error, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);
// This one keeps errno, and appends ": " and its text to the message.
enum status fail_system(struct error *error, enum status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
enum status fail_memory(struct error *error);
// This one passes on the failure that `other` holds, with its cause and errno.
enum status fail_like(struct error *error, const struct error *other);
// This one does the same with a message of its own, which usually quotes `other`'s. Its status is
// STATUS_FAILED.
enum status fail_after(struct error *error, const struct error *other, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Puts `place` before a message that has none yet. Returns the error's status.
enum status error_locate(struct error *error, struct place place);

// Returns whether one GPU failed, hung, or is full or busy, so that the work may go on without it.
bool error_is_of_gpu(const struct error *error);
// Returns whether memory, disk space or descriptors ran out, which may not happen next time.
bool error_is_shortage(const struct error *error);

// Returns the name that run records give a status.
const char *status_name(enum status status);

#endif
