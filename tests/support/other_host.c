// Tests preload this library into the program to stand in for another kind of host.
//
//   HOST_ROOT         a folder that has this host's /proc/self/cgroup, /proc/self/mountinfo and
//                     cgroup file systems
//   HOST_MKDIR_ERRNO  mkdir of a path that exists fails with this and not EEXIST, as it may on
//                     Lustre and NFS. So does mkdir of a path that has "forbidden" in it
//
// The host has 64 processors.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int omp_get_num_procs(void) {
    return 64;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names
FILE *fopen(const char *path, const char *mode) {
    FILE *(*real_fopen)(const char *, const char *) = NULL;
    *(void **)&real_fopen = dlsym(RTLD_NEXT, "fopen");
    const char *root = getenv("HOST_ROOT");
    if (!root || (!strstr(path, "/cgroup") && strcmp(path, "/proc/self/mountinfo") != 0))
        return real_fopen(path, mode);
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return real_fopen(moved, mode);
}

int mkdir(const char *path, mode_t mode) {
    const char *number = getenv("HOST_MKDIR_ERRNO");
    if (!number || (access(path, F_OK) != 0 && !strstr(path, "forbidden")))
        return mkdirat(AT_FDCWD, path, mode);
    errno = (int)strtol(number, NULL, 10);
    return -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
