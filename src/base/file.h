// File and path helpers. Reads and writes are whole or fail; `path` is for the message.
#ifndef GPUBATCH_BASE_FILE_H
#define GPUBATCH_BASE_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

// Both fail with STATUS_FAILED, and may run on several threads with one descriptor.
enum status file_read_at(int descriptor, const char *path, void *data, size_t size, int64_t offset,
                         struct error *error);
enum status file_write_at(int descriptor, const char *path, const void *data, size_t size,
                          int64_t offset, struct error *error);

// Appends a file's content to `content`. STATUS_INVALID if it cannot be read or passes `limit`.
enum status file_load(const char *path, size_t limit, struct text *content, struct error *error);
// Replaces a small file through a rename, so that no reader sees a part. It does not sync.
enum status file_store(const char *path, const void *data, size_t size, struct error *error);

// Creates a folder and those above it.
enum status file_make_folders(const char *path, struct error *error);

#endif
