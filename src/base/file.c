#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/label.h"

enum status file_read_at(int descriptor, const char *path, void *data, size_t size, int64_t offset,
                         struct error *error) {
    for (size_t done = 0; done < size;) {
        int64_t at = offset + (int64_t)done;
        ssize_t got = pread(descriptor, (char *)data + done, size - done, at);
        if (got == 0)
            return fail(error, STATUS_FAILED, "%s ends early, at byte %" PRId64, path, at);
        if (got < 0 && errno != EINTR)
            return fail_system(error, STATUS_FAILED, "cannot read %s", path);
        done += got > 0 ? (size_t)got : 0;
    }
    return STATUS_OK;
}

enum status file_write_at(int descriptor, const char *path, const void *data, size_t size,
                          int64_t offset, struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, size - done, offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return fail_system(error, STATUS_FAILED, "cannot write %s", path);
        done += put > 0 ? (size_t)put : 0;
    }
    return STATUS_OK;
}

static enum status read_to_end(int descriptor, const char *path, size_t limit, struct text *content,
                               struct error *error) {
    for (size_t total = 0; total <= limit;) {
        char piece[16384];
        ssize_t got = read(descriptor, piece, sizeof piece);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_system(error, STATUS_INVALID, "cannot read %s", path);
        if (got == 0)
            return content->failed ? fail_memory(error) : STATUS_OK;
        text_append(content, piece, (size_t)got);
        total += (size_t)got;
    }
    return fail(error, STATUS_INVALID, "%s is larger than the limit of %s", path,
                label_format_bytes((double)limit).text);
}

enum status file_load(const char *path, size_t limit, struct text *content, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_system(error, STATUS_INVALID, "cannot open %s", path);
    enum status status = read_to_end(descriptor, path, limit, content, error);
    close(descriptor);
    return status;
}

enum status file_store(const char *path, const void *data, size_t size, struct error *error) {
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%s.%d.tmp", path, (int)syscall(SYS_gettid));
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot create %s", path);
    enum status status = file_write_at(descriptor, path, data, size, 0, error);
    if (close(descriptor) != 0 || (status == STATUS_OK && rename(temporary, path) != 0))
        status = fail_system(error, STATUS_FAILED, "cannot write %s", path);
    if (status != STATUS_OK)
        unlink(temporary);
    return status;
}

// Creates one folder, unless it exists. Returns false, with mkdir's errno, if that fails.
static bool make_folder(const char *path) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    // On Lustre and NFS a folder that exists may give EACCES, EPERM or EROFS in place of EEXIST.
    int cause = errno;
    struct stat info;
    bool exists = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    errno = cause;
    return exists;
}

enum status file_make_folders(const char *path, struct error *error) {
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof prefix)
        return fail(error, STATUS_FAILED, "cannot create the folder %s: the path is too long",
                    path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (!make_folder(prefix))
            return fail_system(error, STATUS_FAILED, "cannot create the folder %s", prefix);
    }
    return STATUS_OK;
}
