#include "format/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_FILE_IN_MEMORY = 4 << 20,
};

bool scratch_create(struct scratch_file *file, int64_t size) {
    if (size <= LARGEST_FILE_IN_MEMORY) {
        snprintf(file->name, sizeof file->name, "a copy in memory");
        file->descriptor = memfd_create("gpubatch", MFD_CLOEXEC);
        return file->descriptor >= 0;
    }
    // The default is not /tmp, because that is often kept in memory.
    const char *folder = getenv("TMPDIR");
    snprintf(file->name, sizeof file->name, "%s/gpubatch-XXXXXX",
             folder && *folder ? folder : "/var/tmp");
    file->descriptor = mkostemp(file->name, O_CLOEXEC);
    if (file->descriptor >= 0)
        unlink(file->name);
    return file->descriptor >= 0;
}
