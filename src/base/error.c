#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// A line feed in a name or a path would pass for the start of another message.
static void escape_line_feeds(struct error *error) {
    char *last = error->message + sizeof error->message - 1;
    for (char *at = error->message; (at = strchr(at, '\n'));) {
        memmove(at + 1, at, (size_t)(last - at));
        at[0] = '\\';
        at[1] = 'n';
        *last = '\0';
    }
}

// Returns false if an earlier failure holds the error.
static bool record(struct error *error, enum status status, const char *format, va_list arguments) {
    if (error->status != STATUS_OK)
        return false;
    error->status = status;
    error->cause = CAUSE_OTHER;
    error->system_errno = 0;
    error->located = false;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    bool passes_one_on = strcmp(format, "%s") == 0;
    if (!passes_one_on && !strchr(format, '\n'))
        escape_line_feeds(error);
    return true;
}

static void append(struct error *error, const char *text) {
    size_t used = strlen(error->message);
    size_t length = strnlen(text, sizeof error->message - used - 1);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

enum status fail(struct error *error, enum status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(error, status, format, arguments);
    va_end(arguments);
    return error->status;
}

enum status fail_because(struct error *error, enum cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (record(error, STATUS_FAILED, format, arguments))
        error->cause = cause;
    va_end(arguments);
    return error->status;
}

enum status fail_at(struct error *error, struct place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (record(error, STATUS_INVALID, format, arguments))
        error_locate(error, place);
    va_end(arguments);
    return error->status;
}

enum status fail_system(struct error *error, enum status status, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    if (record(error, number == ENOMEM ? STATUS_FAILED : status, format, arguments)) {
        char buffer[128];
        error->cause = CAUSE_SYSTEM_CALL;
        error->system_errno = number;
        append(error, ": ");
        append(error, strerror_r(number, buffer, sizeof buffer));
    }
    va_end(arguments);
    return error->status;
}

enum status fail_memory(struct error *error) {
    return fail_because(error, CAUSE_HOST_MEMORY, "out of host memory");
}

enum status fail_like(struct error *error, const struct error *other) {
    if (error->status == STATUS_OK)
        *error = *other;
    return error->status;
}

enum status fail_after(struct error *error, const struct error *other, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (record(error, STATUS_FAILED, format, arguments)) {
        error->cause = other->cause;
        error->system_errno = other->system_errno;
    }
    va_end(arguments);
    return error->status;
}

enum status error_locate(struct error *error, struct place place) {
    if (error->status == STATUS_OK || error->located || !place.file)
        return error->status;
    struct error bare = *error;
    if (place.line > 0)
        snprintf(error->message, sizeof error->message, "%s:%d:%d: ", place.file, place.line,
                 place.column);
    else
        snprintf(error->message, sizeof error->message, "%s: ", place.file);
    escape_line_feeds(error);
    append(error, bare.message);
    error->located = true;
    return error->status;
}

bool error_is_of_gpu(const struct error *error) {
    return error->cause == CAUSE_GPU_FAULT || error->cause == CAUSE_GPU_HANG ||
           error->cause == CAUSE_GPU_MEMORY || error->cause == CAUSE_GPU_BUSY;
}

bool error_is_shortage(const struct error *error) {
    int number = error->system_errno;
    return error->cause == CAUSE_HOST_MEMORY || number == ENOMEM || number == ENOSPC ||
           number == EDQUOT || number == EMFILE || number == ENFILE;
}

const char *status_name(enum status status) {
    switch (status) {
    case STATUS_OK:
        return "ok";
    case STATUS_EXPECTATION_FAILED:
        return "expectation-failed";
    case STATUS_INVALID:
        return "invalid";
    case STATUS_MISMATCH:
        return "mismatch";
    case STATUS_INTERRUPTED:
        return "interrupted";
    case STATUS_FAILED:
        break;
    }
    return "failed";
}
