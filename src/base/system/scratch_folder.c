#include "base/system/scratch_folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/path.h"

static const char *named;

void scratch_folder_set(const char *folder) {
    named = folder;
}

// The default is not /tmp, because that is often kept in memory.
const char *scratch_folder(void) {
    const char *folder = named ? named : getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

enum status scratch_folder_create(struct error *error) {
    return named ? file_make_folders(named, error) : STATUS_OK;
}

double scratch_folder_free_bytes(void) {
    struct parent_path folder;
    snprintf(folder.text, sizeof folder.text, "%s", scratch_folder());
    struct statvfs disk;
    while (statvfs(folder.text, &disk) != 0) {
        struct parent_path parent = path_parent(folder.text);
        if (errno != ENOENT || strcmp(parent.text, folder.text) == 0)
            return -1;
        folder = parent;
    }
    // Some file systems report no size at all.
    return disk.f_blocks ? (double)disk.f_bavail * (double)disk.f_frsize : -1;
}
