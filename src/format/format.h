// Reading data files. A format exports a `struct format`, and has one row in format.c.
#ifndef GPUBATCH_FORMAT_FORMAT_H
#define GPUBATCH_FORMAT_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"
#include "format/keys.h"

// What a job says about a file. A zeroed struct says nothing.
struct source_options {
    const struct format *format;    // if NULL, the content decides, and then the extension
    const struct key_value *values; // one for each of the formats' keys that the job gives
    size_t value_count;             // at most FORMAT_MAX_KEYS
    bool for_several_files;         // a file then ignores the keys that its format does not take
};

// A file as it was when it was opened.
struct input_file {
    const char *path;
    dev_t device;
    ino_t inode;
    int64_t size;
    int64_t modified, changed; // nanoseconds since 1970
};

// An array in an open file, or in several joined ones.
struct source {
    // These are set when a format is called.
    const struct format *format;
    const struct source_options *options; // borrowed; never NULL
    const char *path;                     // borrowed; only for messages and to find other files
    int descriptor;
    struct stat opened;
    const char *key; // for a format that takes one: the job's, or that of the only array

    // The format's `open` sets these.
    enum dtype dtype; // as stored; a bool may be any byte
    bool swapped;     // the bytes are in the other order, which the graph undoes
    struct shape shape;
    bool contiguous; // the elements lie in C order from `data_offset` on, so `read` is not called
    int64_t data_offset;
    // Reads are cheapest if they start and end at multiples of this many elements, such as the
    // rows of a compressed chunk. 0 if it makes no difference.
    int64_t granule;
    // A table's chosen columns as its header names them, such as "'t', 'v'", unless the job chose
    // them all by name. Joined files must agree on it. May be NULL.
    const char *column_names;
    size_t cache_bytes; // that reading it may fill of the one cache which all sources share
    void *state;        // the format's own

    bool direct; // large reads of a contiguous array go past the page cache, through the next
    int direct_descriptor;

    struct input_file *files; // all that the array depends on, its own file first
    size_t file_count;
    struct arena arena; // freed by source_close; formats may use it in `open`
};

struct listed_array {
    // The value of `key` that selects it. A table lists itself with NULL, and then the names of
    // its columns.
    const char *key;
    const char *why_unreadable; // why it cannot be read, or NULL; then the rest means nothing
    enum dtype dtype;
    bool swapped;
    struct shape shape;
};

// Starts zeroed. Free the arena, also after a failure.
struct array_listing {
    struct arena arena;
    struct listed_array *arrays;
    size_t count;
};

// Bad content is STATUS_INVALID. Different sources are opened, read and closed on several threads
// at once, and a file of a glob may be opened more than once.
struct format {
    const char *name;
    const char *extensions[6]; // with the dot; the rest are NULL
    const struct format_key
        *keys; // the dataset keys that it takes, up to a zeroed one; may be NULL
    // Whether the content shows this format. `start` is the file's first bytes, up to 64. NULL for
    // a format without a signature.
    bool (*recognises)(const struct source *source, const unsigned char *start, size_t size);
    // Lists the file's arrays. The source is not open, and has no key. NULL if a file is one array;
    // a format that takes `key` needs it.
    enum status (*list)(const struct source *source, struct array_listing *listing,
                        struct error *error);
    // Sets `key` if the file itself marks an array as its default. NULL if no file can.
    enum status (*choose_key)(struct source *source, struct error *error);
    enum status (*open)(struct source *source, struct error *error);
    // `count` is positive and the range lies in the array. Threads share the source.
    enum status (*read)(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
    // Releases a state that is not NULL, also after `open` has failed. NULL stands for free().
    void (*close)(void *state);
};

extern const struct format csv_format;
extern const struct format npy_format;
extern const struct format npz_format;
extern const struct format raw_format;
extern const struct format safetensors_format;
extern const struct format hdf5_format;

// The keys of a format that takes only `key`, which chooses one of a file's arrays.
extern const struct format_key format_container_keys[];

// Returns the value that the job gives a key, or NULL if it gives none.
const struct key_value *source_option(const struct source *source, const char *key);
// For formats: STATUS_INVALID, as "path, byte N: cause". The job adds its own place.
enum status source_fail_at(const struct source *source, int64_t byte, struct error *error,
                           const char *format, ...) PRINTF_LIKE(4, 5);
// For a format's `open`: the file has no array `source->key`. Calls `list` to name those it has.
enum status source_fail_missing_key(const struct source *source, struct error *error);
// For a format's `open`: the array also depends on the file at `path`, which is copied. Naming a
// file twice does no harm.
enum status source_depend_on(struct source *source, const char *path, struct error *error);
// For a format's `list`. Copies the texts.
enum status listing_add(struct array_listing *listing, struct listed_array array,
                        struct error *error);

// The format that a job calls `name`; STATUS_INVALID if there is none.
enum status format_named(const char *name, const struct format **format, struct error *error);
// Lists every key that some format takes, each name once, and returns how many there are.
size_t format_list_keys(const struct format_key *keys[FORMAT_MAX_KEYS]);
bool format_takes_key(const struct format *format, const char *key);
// Returns a mask in which bit i is set if the format does not take `options->values[i]`.
uint64_t format_foreign_values(const struct format *format, const struct source_options *options);

// A descriptor for reading, or -1 with errno set. It never waits, whatever the path leads to.
int source_open_file(const char *path);
bool input_file_equal(const struct input_file *a, const struct input_file *b);

// `options` may be NULL in these three. After a failure there is nothing to close.
enum status source_open(struct source *source, const char *path,
                        const struct source_options *options, struct error *error);
// Takes over `descriptor`, a regular file or a memfd, and closes it even after a failure.
enum status source_open_descriptor(struct source *source, int descriptor, const char *path,
                                   const struct source_options *options, struct error *error);
// Lists a file's arrays and tells its format. Takes over `descriptor`; -1 opens `path`.
enum status source_list(int descriptor, const char *path, const struct source_options *options,
                        const struct format **format, struct array_listing *listing,
                        struct error *error);

// Reads elements `first` to `first + count - 1`, counted in C order whatever the file's order.
// Threads may share a source.
enum status source_read(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
// STATUS_FAILED if one of its files has changed since it was opened.
enum status source_check_unchanged(const struct source *source, struct error *error);
void source_close(struct source *source);

// Sizes that cache for a budget of host memory. Call it before any source is opened.
void sources_fit_budget(int64_t host_memory);

#endif
