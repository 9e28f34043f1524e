#include "base/system/file_identity.h"

#include <inttypes.h>

// The arithmetic is unsigned, since a file's time may lie past what 64 bits of nanoseconds hold.
static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec);
}

struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){.device = status->st_dev,
                                  .inode = status->st_ino,
                                  .size = status->st_size,
                                  .modified = nanoseconds(status->st_mtim),
                                  .changed = nanoseconds(status->st_ctim)};
}

static bool identify(int outcome, const struct stat *status, struct file_identity *identity) {
    *identity = outcome == 0 ? file_identity_of(status) : (struct file_identity){0};
    return outcome == 0;
}

bool file_identify(const char *path, struct file_identity *identity) {
    struct stat status;
    return identify(stat(path, &status), &status, identity);
}

bool file_identify_name(const char *path, struct file_identity *identity) {
    struct stat status;
    return identify(lstat(path, &status), &status, identity);
}

bool file_identify_open(int descriptor, struct file_identity *identity) {
    struct stat status;
    return identify(fstat(descriptor, &status), &status, identity);
}

bool file_is_same(struct file_identity a, struct file_identity b) {
    return a.device == b.device && a.inode == b.inode;
}

bool file_is_unchanged(struct file_identity a, struct file_identity b) {
    return file_is_same(a, b) && a.size == b.size && a.modified == b.modified &&
           a.changed == b.changed;
}

struct label file_identity_key(struct file_identity identity) {
    return label_format("%" PRIu64 ":%" PRIu64, identity.device, identity.inode);
}
