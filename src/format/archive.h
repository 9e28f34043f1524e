// A ZIP archive's directory and the start of its members, through libzip. For one thread.
#ifndef GPUBATCH_FORMAT_ARCHIVE_H
#define GPUBATCH_FORMAT_ARCHIVE_H

#include <zip.h>

#include "format/format.h"

// It must not move while it is open.
struct archive {
    const struct source *source;
    zip_t *zip;
    int64_t member_count;
    // libzip reads the source's descriptor through these.
    int64_t position, last_read;
    zip_error_t read_error;
};

struct archive_member {
    const char *name; // for messages; borrowed
    zip_file_t *file;
    bool deflated;          // else stored
    int64_t offset, packed; // where its bytes lie in the file, and how many
    int64_t size;
    uint32_t crc;
};

// Call the matching close whether or not an open fails.
enum status archive_open(struct archive *archive, const struct source *source, struct error *error);
void archive_close(struct archive *archive);
const char *archive_member_name(struct archive *archive, int64_t index); // UTF-8; never NULL

enum status archive_open_member(struct archive *archive, int64_t index, const char *name,
                                struct archive_member *member, struct error *error);
// Reads the member's next `size` bytes.
enum status archive_read_member(struct archive_member *member, void *data, size_t size,
                                struct error *error);
void archive_close_member(struct archive_member *member);

#endif
