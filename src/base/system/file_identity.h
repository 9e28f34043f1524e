// A file's identity tells it from all other files, under any of its names, and from its own earlier
// versions. It is a plain value.
#ifndef GPUBATCH_BASE_SYSTEM_FILE_IDENTITY_H
#define GPUBATCH_BASE_SYSTEM_FILE_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/label.h"

#define NANOSECONDS_PER_SECOND 1000000000

// What is stored for another run leaves the device out, since its number differs between the nodes
// that share a file system.
struct file_identity {
    uint64_t device, inode;
    int64_t size;
    int64_t modified, changed; // nanoseconds since 1970; a rename or a new link alters `changed`
};

struct file_identity file_identity_of(const struct stat *status);
// These three return false, with errno set, if there is no such file. The first follows a symbolic
// link at the end of the path, and the second identifies the link itself.
bool file_identify(const char *path, struct file_identity *identity);
bool file_identify_name(const char *path, struct file_identity *identity);
bool file_identify_open(int descriptor, struct file_identity *identity);

// Returns whether both are of one file, which may have changed in between.
bool file_is_same(struct file_identity a, struct file_identity b);
// Returns whether both are of one file, which has not changed in between.
bool file_is_unchanged(struct file_identity a, struct file_identity b);
// Returns a hash table's key that is equal where file_is_same holds.
struct label file_identity_key(struct file_identity identity);

#endif
