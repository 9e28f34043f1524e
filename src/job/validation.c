// Parses how much of a run is to be checked, as a job or the command line spells it.
#include <stdlib.h>
#include <string.h>

#include "base/display/suggestion.h"
#include "job/job.h"

enum status validation_parse(const char *text, struct validation *validation, struct error *error) {
    static const struct {
        const char *name;
        struct validation validation;
    } named[] = {
        {"auto", {VALIDATE_AUTO, 0}},
        {"full", {VALIDATE_SHARE, 1}},
        {"off", {VALIDATE_OFF, 0}},
    };
    struct suggestion suggestion = {.wrong = text};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcmp(text, named[i].name) == 0) {
            *validation = named[i].validation;
            return STATUS_OK;
        }
        suggestion_offer(&suggestion, named[i].name);
    }
    char *end = NULL;
    double share = strtod(text, &end) / 100;
    if (strcmp(end + (*end == ' '), "%") != 0 || !(share > 0 && share <= 1))
        return fail(error, STATUS_INVALID,
                    "validate takes auto, full, off or a share above 0%% and up to 100%%, such as "
                    "5%%, not '%s'%s",
                    text, suggestion_hint(&suggestion).text);
    *validation = (struct validation){VALIDATE_SHARE, share};
    return STATUS_OK;
}
