#include "format/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system/scratch_folder.h"

enum {
    LARGEST_FILE_IN_MEMORY = 4 << 20,
};

bool scratch_create(struct scratch_file *file, int64_t size) {
    if (size <= LARGEST_FILE_IN_MEMORY) {
        snprintf(file->name, sizeof file->name, "a copy in memory");
        file->descriptor = memfd_create("gpubatch", MFD_CLOEXEC);
        return file->descriptor >= 0;
    }
    scratch_folder_create(&(struct error){0});
    snprintf(file->name, sizeof file->name, "%s/gpubatch-XXXXXX", scratch_folder());
    file->descriptor = mkostemp(file->name, O_CLOEXEC);
    if (file->descriptor >= 0)
        unlink(file->name);
    return file->descriptor >= 0;
}
