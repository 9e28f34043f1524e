#include "base/threads/interrupt.h"

#include <stdatomic.h>

static atomic_bool interrupted;

void interrupt_request(void) {
    atomic_store(&interrupted, true);
}

bool interrupt_is_requested(void) {
    return atomic_load(&interrupted);
}

enum status interrupt_check(struct error *error) {
    if (!interrupt_is_requested())
        return STATUS_OK;
    return fail(error, STATUS_INTERRUPTED,
                "interrupted by a signal; no output was changed, and the same command resumes");
}
