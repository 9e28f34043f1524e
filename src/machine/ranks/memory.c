// A rank that runs out of memory cannot keep to the protocol, so it ends all ranks.
#include "machine/ranks.h"

void ranks_abort_for_memory(void) {
    struct error error = {0};
    fail_memory(&error);
    ranks_abort(&error);
}

void *ranks_require_memory(void *pointer) {
    if (!pointer)
        ranks_abort_for_memory();
    return pointer;
}
