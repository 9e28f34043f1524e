#include "batch/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

// Allocates nothing, since the notice may say that memory ran out.
void request_notify(const struct batch_request *request, const char *format, ...) {
    char notice[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    request->callbacks->notice(notice);
}

enum status request_report_failure(const struct batch_request *request, const struct error *error) {
    return request->callbacks->failure(error, "");
}

void request_end_process(const struct batch_request *request, enum status status) {
    request->callbacks->announce_exit(status);
    _exit((int)status);
}
