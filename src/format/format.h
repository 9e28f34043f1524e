// This header is the interface for reading arrays from data files. A source is one open array,
// which its caller owns and closes. A format is a file that exports a `struct format`, declared
// below and listed in format.c.
#ifndef GPUBATCH_FORMAT_FORMAT_H
#define GPUBATCH_FORMAT_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "base/system/file_identity.h"
#include "base/text.h"
#include "format/keys.h"

// What a job says about a file. A zeroed struct says nothing.
struct source_options {
    const struct format *format;    // if NULL, the content decides, and then the extension
    const struct key_value *values; // one for each of the formats' keys that the job gives
    size_t value_count;             // at most FORMAT_MAX_KEYS
    bool for_several_files;         // a file then ignores the keys that its format does not take
};

// This identifies a file as it was when it was opened, so that a later change is noticed.
struct input_file {
    const char *path;
    struct file_identity identity;
};

// A source is an array in an open file, or in several joined files.
struct source {
    // The members of this group are set before a format is called. A format that converts the whole
    // file may put its copy in the place of `descriptor`, and then updates `opened.st_size`.
    const struct format *format;
    const struct source_options *options; // borrowed; never NULL
    const char *path;                     // borrowed; used for messages and to find other files
    int descriptor;
    struct stat opened;
    const char *key; // the array that the job chose, or the only one; NULL if there are no keys

    // The format's `open` sets these.
    enum dtype dtype; // the type as it is stored; a stored bool may be any byte
    bool swapped;     // the bytes are in the other order, which the graph undoes
    struct shape shape;
    bool contiguous; // the elements lie in C order from `data_offset` on, so `read` is not called
    bool fortran_order; // they lie there in Fortran order instead
    int64_t data_offset;
    // Reads are cheapest if they start and end at multiples of this many elements, such as the
    // rows of a compressed chunk. 0 if it makes no difference.
    int64_t granule;
    // For a table, this lists the header's names of the columns that the job did not choose by
    // name, such as "'t', 'v'". Joined files must agree on it. It may be NULL.
    const char *column_names;
    // Reading one element unpacks this many others of its row, as with compressed frames; or 0.
    int64_t unpacked_columns;
    size_t cache_bytes; // how much of the shared tile cache its reads may fill
    void *state;        // owned by the format

    // If `direct` is set, large reads use `direct_descriptor`, which bypasses the page cache.
    bool direct;
    int direct_descriptor;

    // With `fortran_order`, this is a contiguous source of the same bytes with the axes reversed.
    // It borrows the descriptor, so it is NULL while the file is parked.
    const struct source *transposed;

    bool parked; // the file is closed, and each read opens it again

    struct input_file *files; // every file that the array depends on, its own first
    size_t file_count;
    struct arena arena; // freed by source_close; formats may use it in `open`
};

struct listed_array {
    // This is the value of `key` that selects the array. A table lists itself with NULL, and then
    // each column by its name.
    const char *key;
    const char *why_unreadable; // NULL if it can be read; otherwise the members below are unset
    enum dtype dtype;
    bool swapped;
    struct shape shape;
};

// A listing starts zeroed. Its owner frees the arena, also after a failure.
struct array_listing {
    struct arena arena;
    struct listed_array *arrays;
    size_t count;
};

// These functions report bad content as STATUS_INVALID. Different sources are opened, read and
// closed on several threads at once, and a file of a glob may be opened more than once.
struct format {
    const char *name;
    const char *extensions[6]; // each with its dot; unused entries are NULL
    // This lists the dataset keys that the format takes, up to a zeroed entry. It may be NULL.
    const struct format_key *keys;
    // Tells whether the content shows this format. `start` holds the file's first bytes, up to 64.
    // It is NULL for a format without a signature.
    bool (*recognises)(const struct source *source, const unsigned char *start, size_t size);
    // Lists the file's arrays, without `open` having been called. It is NULL if a file is always
    // one array; a format that takes `key` needs it.
    enum status (*list)(const struct source *source, struct array_listing *listing,
                        struct error *error);
    // Sets the source's `key` if the file marks an array as its default. It may be NULL.
    enum status (*choose_key)(struct source *source, struct error *error);
    // Reads the file's header and describes the array in `source`.
    enum status (*open)(struct source *source, struct error *error);
    // Reads elements of an array that is not contiguous. `count` is positive and the range lies in
    // the array. Several threads may read one source at once.
    enum status (*read)(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
    // Releases the source's state unless that is NULL, also after `open` has failed. If this is
    // NULL, free() is used.
    void (*close)(void *state);
};

extern const struct format csv_format;
extern const struct format npy_format;
extern const struct format npz_format;
extern const struct format raw_format;
extern const struct format safetensors_format;
extern const struct format hdf5_format;

// These are the keys of a format that takes only `key`, which chooses one of a file's arrays.
extern const struct format_key format_container_keys[];

// Returns the value that the job gives a key, or NULL if it gives none.
const struct key_value *source_option(const struct source *source, const char *key);
// Fails with STATUS_INVALID and the message "path, byte N: cause". The job adds its own place.
enum status source_fail_at(const struct source *source, int64_t byte, struct error *error,
                           const char *format, ...) PRINTF_LIKE(4, 5);
// Fails because the file has no array `source->key`, and calls the format's `list` to name those
// that it has.
enum status source_fail_missing_key(const struct source *source, struct error *error);
// Notes, during a format's `open`, that the array also depends on the file at `path`. The path is
// copied. Naming a file twice does no harm.
enum status source_depend_on(struct source *source, const char *path, struct error *error);
// Adds an array to a listing, with copies of its texts.
enum status listing_add(struct array_listing *listing, struct listed_array array,
                        struct error *error);

// Finds the format that a job calls `name`. Fails with STATUS_INVALID if there is none.
enum status format_named(const char *name, const struct format **format, struct error *error);
// Lists every key that some format takes, each name once, and returns how many there are.
size_t format_list_keys(const struct format_key *keys[FORMAT_MAX_KEYS]);
bool format_takes_key(const struct format *format, const char *key);
// Returns a mask in which bit i is set if the format does not take `options->values[i]`.
uint64_t format_foreign_values(const struct format *format, const struct source_options *options);

// Opens a file for reading without ever waiting, even for a FIFO. Returns its descriptor, or -1
// with errno set.
int source_open_file(const char *path);

// Opens the array in a file. Here and in the next two functions `options` may be NULL, and a
// failure leaves nothing to close.
enum status source_open(struct source *source, const char *path,
                        const struct source_options *options, struct error *error);
// Opens the array in a regular file or a memfd. It takes over `descriptor`, and closes it even
// after a failure.
enum status source_open_descriptor(struct source *source, int descriptor, const char *path,
                                   const struct source_options *options, struct error *error);
// Lists a file's arrays and tells its format. It takes over `descriptor`; if that is -1, it opens
// `path`.
enum status source_list(int descriptor, const char *path, const struct source_options *options,
                        const struct format **format, struct array_listing *listing,
                        struct error *error);

// Reads elements `first` to `first + count - 1`, counted in C order whatever the file's order.
// Threads may share a source.
enum status source_read(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error);
// Fails with STATUS_FAILED if one of the source's files has changed since it was opened.
enum status source_check_unchanged(const struct source *source, struct error *error);
// Parks a source of one file if descriptors are scarce (base/system/descriptors.h). One that is
// slow to open stays open. The values of its options must last as long as the source.
void source_park(struct source *source);
void source_close(struct source *source);

// Sizes the tile cache that all sources share for a budget of host memory. Call it before any
// source is opened.
void source_fit_budget(int64_t host_memory);

#endif
