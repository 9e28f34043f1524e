// These functions read and write files, and create folders. A read or write is complete or fails.
// Beside a descriptor, `path` serves only for messages.
#ifndef GPUBATCH_BASE_FILE_H
#define GPUBATCH_BASE_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

// These two read and write at an offset, so several threads may share a descriptor. They fail with
// STATUS_FAILED.
enum status file_read_at(int descriptor, const char *path, void *data, size_t size, int64_t offset,
                         struct error *error);
enum status file_write_at(int descriptor, const char *path, const void *data, size_t size,
                          int64_t offset, struct error *error);

// Appends a file's content to `content`. Fails with STATUS_INVALID if the file cannot be read or
// has more than `limit` bytes.
enum status file_load(const char *path, size_t limit, struct text *content, struct error *error);
// Replaces a small file through a rename, so that no reader sees only a part of it. It does not
// sync the file to the disk.
enum status file_store(const char *path, const void *data, size_t size, struct error *error);

// Creates a folder, and any missing folders above it.
enum status file_make_folders(const char *path, struct error *error);

#endif
