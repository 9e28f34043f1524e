// libFuzzer's entry point. One program holds all the targets, and FUZZ_TARGET picks one.
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const struct fuzz_target *choose_target(void) {
    const char *name = getenv("FUZZ_TARGET");
    const struct fuzz_target *const *target = fuzz_targets;
    while (name && *target && strcmp((*target)->name, name) != 0)
        target++;
    require(name && *target, "FUZZ_TARGET names a target");
    return *target;
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct fuzz_target *target;
    if (!target) {
        target = choose_target();
        if (target->prepare)
            target->prepare();
    }
    target->run((const char *)data, size);
    return 0;
}
