// Data files. A format is one file that exports a `struct format`, and one row in format.c.
#ifndef GPUBATCH_FORMAT_FORMAT_H
#define GPUBATCH_FORMAT_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"

// An array in an open file.
struct source {
    const struct format *format;
    const char *path; // borrowed
    int descriptor;
    struct stat opened; // the file as it was when opened
    enum dtype dtype;   // as stored; a bool may be any byte
    bool swapped;       // the bytes are in the other order, which the graph undoes
    struct shape shape;
    void *state; // the format's own: one block from malloc, or NULL
};

struct format {
    const char *name;
    const char *extension; // with the dot
    bool (*recognises)(const unsigned char *start, size_t size);
    // Fills dtype, swapped, shape and state. Bad content is STATUS_INVALID.
    enum status (*open)(struct source *source, struct error *error);
    enum status (*read)(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
    // Appends the bytes that go before an array's elements in a new file.
    enum status (*write_header)(enum dtype dtype, const struct shape *shape, struct text *header,
                                struct error *error);
};

extern const struct format npy_format;

// For formats: STATUS_INVALID, as "path, byte N: cause". The job adds its own place.
enum status source_fail_at(const struct source *source, int64_t byte, struct error *error,
                           const char *format, ...) PRINTF_LIKE(4, 5);

// The format that a job calls `name`; STATUS_INVALID if there is none.
enum status format_named(const char *name, const struct format **format, struct error *error);

// Opens `path` as the named format or, for NULL, the one that its content or extension shows.
// After a failure there is nothing to close.
enum status source_open(struct source *source, const char *path, const char *format_name,
                        struct error *error);
// Reads elements `first` to `first + count - 1`, counted in C order whatever the file's order.
// Threads may share a source.
enum status source_read(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
// STATUS_FAILED if the file has changed since it was opened.
enum status source_check_unchanged(const struct source *source, struct error *error);
void source_close(struct source *source);

// The format that writes `path`, by its extension; STATUS_INVALID if there is none.
enum status format_for_output(const char *path, const struct format **format, struct error *error);

#endif
