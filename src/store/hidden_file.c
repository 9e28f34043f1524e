#include "store/hidden_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system/descriptors.h"

enum {
    LONGEST_PLAIN_STEM = 160,
    TOKEN_DIGITS = 16,
    WRITE_BACK_BYTES = 1 << 18,
};

struct label hidden_file_stem(const char *target) {
    const char *name = path_name(target);
    if (strlen(name) <= LONGEST_PLAIN_STEM)
        return label_format(".%s", name);
    return label_format(".%.*s-%016" PRIx64, LONGEST_PLAIN_STEM, name,
                        XXH3_64bits(name, strlen(name)));
}

const char *hidden_file_name(struct arena *arena, const char *target, uint64_t token,
                             size_t number) {
    return arena_format(arena, "%.*s%s.%016" PRIx64 ".%zu.tmp", (int)(path_name(target) - target),
                        target, hidden_file_stem(target).text, token, number);
}

static int open_folder_of(const char *path, int flags, mode_t mode) {
    return open(path_parent(path).text, flags | O_CLOEXEC, mode);
}

enum status hidden_file_create(struct hidden_file *file, mode_t mode, struct error *error) {
    unlink(file->name);
    file->descriptor = access("/proc/self/fd", F_OK) == 0
                           ? open_folder_of(file->name, O_RDWR | O_TMPFILE, mode)
                           : -1;
    if (file->descriptor >= 0)
        return STATUS_OK;
    file->descriptor = open(file->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    file->named = file->descriptor >= 0;
    return file->named ? STATUS_OK
                       : fail_system(error, STATUS_FAILED, "cannot create %s", file->path);
}

enum status hidden_file_reopen(struct hidden_file *file, struct error *error) {
    file->descriptor = open(file->name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (file->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot open %s", file->name);
    file->named = true;
    file->parked = false;
    return STATUS_OK;
}

static struct label descriptor_path(const struct hidden_file *file) {
    return label_format("/proc/self/fd/%d", file->descriptor);
}

const char *hidden_file_reachable(const struct hidden_file *file, struct arena *arena) {
    return file->named ? file->name : arena_format(arena, "%s", descriptor_path(file).text);
}

static enum status give_name(struct hidden_file *file, struct error *error) {
    if (!file->named &&
        linkat(AT_FDCWD, descriptor_path(file).text, AT_FDCWD, file->name, AT_SYMLINK_FOLLOW) != 0)
        return fail_system(error, STATUS_FAILED, "cannot write %s", file->path);
    file->named = true;
    return STATUS_OK;
}

// Closes a file that has been written. NFS may report a failed write only now.
static enum status close_written(struct hidden_file *file, struct error *error) {
    int outcome = close(file->descriptor);
    file->descriptor = -1;
    return outcome == 0 ? STATUS_OK
                        : fail_system(error, STATUS_FAILED, "cannot write %s", file->path);
}

enum status hidden_file_park(struct hidden_file *file, struct error *error) {
    if (!descriptors_are_scarce(file->descriptor))
        return STATUS_OK;
    TRY(give_name(file, error));
    file->parked = true;
    return close_written(file, error);
}

enum status hidden_file_unpark(struct hidden_file *file, struct error *error) {
    return file->parked ? hidden_file_reopen(file, error) : STATUS_OK;
}

enum status hidden_file_read(const struct hidden_file *file, void *data, size_t size,
                             int64_t offset, struct error *error) {
    struct hidden_file opened = *file;
    TRY(hidden_file_unpark(&opened, error));
    enum status status = file_read_at(opened.descriptor, file->path, data, size, offset, error);
    if (file->parked)
        close(opened.descriptor);
    return status;
}

enum status hidden_file_write(const struct hidden_file *file, const void *data, size_t size,
                              int64_t offset, struct error *error) {
    struct hidden_file opened = *file;
    TRY(hidden_file_unpark(&opened, error));
    enum status status = file_write_at(opened.descriptor, file->path, data, size, offset, error);
    // Write-back starts now, so that little is left for the final sync, which reports any failure.
    if (file->writes_back && size >= WRITE_BACK_BYTES)
        sync_file_range(opened.descriptor, offset, (int64_t)size, SYNC_FILE_RANGE_WRITE);
    return file->parked && close_written(&opened, error) != STATUS_OK ? error->status : status;
}

bool hidden_file_is_in_use(const struct hidden_file *file) {
    return file->descriptor >= 0 || file->parked;
}

enum status hidden_file_keep(struct hidden_file *file, struct error *error) {
    if (!hidden_file_is_in_use(file))
        return STATUS_OK;
    TRY(hidden_file_unpark(file, error));
    if (fsync(file->descriptor) != 0)
        return fail_system(error, STATUS_FAILED, "cannot write %s", file->path);
    TRY(give_name(file, error));
    return hidden_file_park(file, error);
}

void hidden_file_release(struct hidden_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
    file->parked = false;
}

void hidden_file_close(struct hidden_file *file, bool remove) {
    hidden_file_release(file);
    if (file->named && remove)
        unlink(file->name);
    file->named = false;
}

// Returns the token in a file's name, or NO_TOKEN if it is no hidden file of the output with that
// stem. Version 0.1 wrote names without a number.
static uint64_t token_in(const char *name, const char *stem) {
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0 || name[length] != '.')
        return NO_TOKEN;
    const char *token = name + length + 1;
    if (strspn(token, "0123456789abcdef") != TOKEN_DIGITS || token[TOKEN_DIGITS] != '.')
        return NO_TOKEN;
    const char *number = token + TOKEN_DIGITS + 1;
    size_t digits = strspn(number, "0123456789");
    return strcmp(number + digits, digits ? ".tmp" : "tmp") == 0 ? strtoull(token, NULL, 16)
                                                                 : NO_TOKEN;
}

// Removes the hidden files with the token, or those without it. Returns how many are left.
static int remove_files(const char *target, uint64_t token, bool with_it) {
    int descriptor = open_folder_of(target, O_RDONLY | O_DIRECTORY, 0);
    DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return 0;
    }
    int left = 0;
    struct label stem = hidden_file_stem(target);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint64_t found = token_in(entry->d_name, stem.text);
        if (found != NO_TOKEN && (found == token) == with_it)
            unlinkat(descriptor, entry->d_name, 0);
        else
            left += found != NO_TOKEN;
    }
    closedir(folder);
    return left;
}

int hidden_files_remove(const char *target, uint64_t token) {
    return remove_files(target, token, true);
}

void hidden_files_remove_others(const char *target, uint64_t token) {
    remove_files(target, token, false);
}

enum status hidden_file_sync_folder(const char *path, struct error *error) {
    int descriptor = open_folder_of(path, O_RDONLY | O_DIRECTORY, 0);
    enum status status = STATUS_OK;
    // It is no failure if the folder may be written but not read, or its file system cannot sync
    // it.
    if ((descriptor < 0 || fsync(descriptor) != 0) && errno != EACCES && errno != EINVAL)
        status = fail_system(error, STATUS_FAILED, "cannot sync the folder of %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}
