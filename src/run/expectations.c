#include "run/expectations.h"

#include <stdio.h>
#include <string.h>

static enum status check_expectation(const struct array_store *arrays,
                                     const struct job_expectation *expectation,
                                     struct error *error) {
    const char *verdict = array_store_at(arrays, node_without_reshapes(expectation->node), 0);
    struct label where = {""};
    if (expectation->node->dtype == DTYPE_INT64) {
        int64_t first = dtype_element_at(DTYPE_INT64, verdict, 0).i64;
        if (first == shape_elements(&expectation->shape))
            return STATUS_OK;
        where = label_format("; first false at element %s%s",
                             shape_format_position(&expectation->shape, first).text,
                             expectation->is_selection ? ", counted before the selection" : "");
    } else if (*verdict) {
        return STATUS_OK;
    }
    fail(error, STATUS_EXPECTATION_FAILED, "expectation failed: %.500s%s", expectation->text,
         where.text);
    return error_locate(error, expectation->place);
}

enum status expectations_check(const struct job *job, const struct array_store *arrays,
                               struct error *error) {
    char *message = error->message;
    const size_t size = sizeof error->message, last_line = sizeof "\nand 10000 more failed";
    size_t unlisted = 0;
    for (size_t i = 0; i < job->expectation_count; i++) {
        struct error failure = {0};
        if (check_expectation(arrays, &job->expectations[i], &failure) == STATUS_OK)
            continue;
        size_t used = strlen(message), length = strlen(failure.message);
        if (error->status == STATUS_OK) {
            *error = failure;
        } else if (unlisted == 0 && used + 1 + length + last_line <= size) {
            message[used] = '\n';
            memcpy(message + used + 1, failure.message, length + 1);
        } else {
            unlisted++;
        }
    }
    if (unlisted > 0)
        snprintf(message + strlen(message), size - strlen(message), "\nand %zu more failed",
                 unlisted);
    return error->status;
}
