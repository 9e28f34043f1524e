// This module reads a ZIP archive's directory and the start of its members, through libzip. An
// archive borrows its source, and only one thread may use it.
#ifndef GPUBATCH_FORMAT_ARCHIVE_H
#define GPUBATCH_FORMAT_ARCHIVE_H

#include <zip.h>

#include "format/format.h"

// libzip keeps a pointer to this struct, so it must not move while it is open.
struct archive {
    const struct source *source;
    zip_t *zip;
    int64_t member_count;
    // These hold the state of libzip's reads from the source's descriptor.
    int64_t position, last_read;
    zip_error_t read_error;
};

struct archive_member {
    const char *name; // what messages call the member; borrowed
    zip_file_t *file;
    bool deflated;          // if false, the member is stored uncompressed
    int64_t offset, packed; // where its bytes lie in the file, and how many there are
    int64_t size;
    uint32_t crc;
};

// After either open function, call the matching close function, even if the opening failed.
enum status archive_open(struct archive *archive, const struct source *source, struct error *error);
void archive_close(struct archive *archive);
// Returns a member's name in UTF-8, or "" if libzip cannot give it.
const char *archive_member_name(struct archive *archive, int64_t index);

enum status archive_open_member(struct archive *archive, int64_t index, const char *name,
                                struct archive_member *member, struct error *error);
// Reads the member's next `size` bytes.
enum status archive_read_member(struct archive_member *member, void *data, size_t size,
                                struct error *error);
void archive_close_member(struct archive_member *member);

#endif
