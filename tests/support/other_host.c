// Tests preload this library into the program to stand in for another kind of host.
//
//   HOST_ROOT         a folder that has this host's /proc/self/cgroup, /proc/self/mountinfo and
//                     cgroup file systems
//   HOST_MKDIR_ERRNO  mkdir of a path that exists fails with this and not EEXIST, as it may on
//                     Lustre and NFS. So does mkdir of a path that has "forbidden" in it
//   HOST_NFS_LOCKS    an exclusive flock needs a descriptor that is open for writing, as on NFS
//   HOST_FLOCK_ERRNO  every flock fails with this
//   HOST_THREADS      only so many threads can be created, as under a limit on processes
//   HOST_SLOW_RENAME  a SIGTERM comes after the first exchange of two names, which then takes 5 s
//
// Names in a folder called "folded" are taken in lower case.
//
// The host has 64 processors.
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

int flock(int descriptor, int operation) {
    const char *number = getenv("HOST_FLOCK_ERRNO");
    bool refused = getenv("HOST_NFS_LOCKS") && (operation & LOCK_EX) &&
                   (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
    if (!number && !refused)
        return (int)syscall(SYS_flock, descriptor, operation);
    errno = number ? (int)strtol(number, NULL, 10) : EBADF;
    return -1;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    static atomic_long created;
    int (*real)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
    const char *limit = getenv("HOST_THREADS");
    if (limit && created++ >= strtol(limit, NULL, 10))
        return EAGAIN;
    return real(thread, attributes, start, argument);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    static atomic_int calls;
    int outcome = (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
    if (getenv("HOST_SLOW_RENAME") && calls++ == 0) {
        kill(getpid(), SIGTERM);
        sleep(5);
    }
    return outcome;
}

static const char *fold(const char *path, char folded[PATH_MAX]) {
    const char *folder = strstr(path, "folded/");
    if (!folder)
        return path;
    snprintf(folded, PATH_MAX, "%s", path);
    for (char *at = folded + (folder - path); *at; at++)
        *at = (char)tolower(*at);
    return folded;
}

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode =
        (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return openat(AT_FDCWD, fold(path, (char[PATH_MAX]){0}), flags, mode);
}

int stat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, fold(path, (char[PATH_MAX]){0}), status, 0);
}

int lstat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, fold(path, (char[PATH_MAX]){0}), status, AT_SYMLINK_NOFOLLOW);
}

int unlink(const char *path) {
    return unlinkat(AT_FDCWD, fold(path, (char[PATH_MAX]){0}), 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
