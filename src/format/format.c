#include "format/format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/display/suggestion.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system/descriptors.h"
#include "base/system/direct.h"
#include "format/chunked/tile_cache.h"

// A file's content is offered to the formats in this order.
static const struct format *const formats[] = {
    &npy_format, &csv_format, &npz_format, &safetensors_format, &raw_format, &hdf5_format,
};

const struct format_key format_container_keys[] = {{.name = "key", .type = KEY_TYPE_TEXT}, {0}};

enum {
    RECOGNISED_BYTES = 64,
    KEYS_IN_MESSAGE = 8,
    // Opening an array that is not contiguous may read its whole file.
    MAX_PARKED_BYTES = 4 << 20,
};

enum status source_fail_at(const struct source *source, int64_t byte, struct error *error,
                           const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, STATUS_INVALID, "%s, byte %" PRId64 ": %s", source->path, byte, cause);
}

// The table is read backwards, so that messages list the few keys of binary formats before the
// many of text.
size_t format_list_keys(const struct format_key *keys[FORMAT_MAX_KEYS]) {
    size_t count = 0;
    for (size_t i = COUNT_OF(formats); i-- > 0;) {
        for (const struct format_key *key = formats[i]->keys; key && key->name; key++) {
            size_t same = 0;
            while (same < count && strcmp(keys[same]->name, key->name) != 0)
                same++;
            if (same == count && count < FORMAT_MAX_KEYS)
                keys[count++] = key;
        }
    }
    return count;
}

bool format_takes_key(const struct format *format, const char *key) {
    for (const struct format_key *own = format->keys; own && own->name; own++)
        if (strcmp(own->name, key) == 0)
            return true;
    return false;
}

uint64_t format_foreign_values(const struct format *format, const struct source_options *options) {
    uint64_t foreign = 0;
    for (size_t i = 0; i < options->value_count; i++)
        foreign |= (uint64_t)!format_takes_key(format, options->values[i].key) << i;
    return foreign;
}

const struct key_value *source_option(const struct source *source, const char *key) {
    for (size_t i = 0; i < source->options->value_count; i++)
        if (strcmp(source->options->values[i].key, key) == 0)
            return &source->options->values[i];
    return NULL;
}

static struct label format_names(void) {
    struct label names = label_format("%s", formats[0]->name);
    for (size_t i = 1; i < COUNT_OF(formats); i++)
        names = label_format("%s, %s", names.text, formats[i]->name);
    return names;
}

enum status format_named(const char *name, const struct format **format, struct error *error) {
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (strcmp(formats[i]->name, name) == 0)
            return STATUS_OK;
        suggestion_offer(&suggestion, formats[i]->name);
    }
    if (suggestion.best)
        return fail(error, STATUS_INVALID, "unknown format '%s'%s", name,
                    suggestion_hint(&suggestion).text);
    return fail(error, STATUS_INVALID, "unknown format '%s'; the formats are %s", name,
                format_names().text);
}

static const struct format *format_by_extension(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *const *extensions = formats[i]->extensions;
        for (size_t j = 0; j < COUNT_OF(formats[i]->extensions) && extensions[j]; j++)
            if (strcasecmp(extensions[j], path_extension(path)) == 0)
                return formats[i];
    }
    return NULL;
}

static enum status detect_format(struct source *source, struct error *error) {
    unsigned char start[RECOGNISED_BYTES];
    size_t size = (size_t)min_int64(source->opened.st_size, RECOGNISED_BYTES);
    TRY(file_read_at(source->descriptor, source->path, start, size, 0, error));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognises && formats[i]->recognises(source, start, size)) {
            source->format = formats[i];
            return STATUS_OK;
        }
    }
    source->format = format_by_extension(source->path);
    if (!source->format)
        return source_fail_at(source, 0, error,
                              "unknown format: neither content nor extension shows it; give "
                              "'format' as one of %s",
                              format_names().text);
    return STATUS_OK;
}

int source_open_file(const char *path) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer. Regular files ignore it.
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static enum status open_regular_file(struct source *source, struct error *error) {
    if (source->descriptor < 0)
        source->descriptor = source_open_file(source->path);
    if (source->descriptor < 0)
        return fail_system(error, STATUS_INVALID, "cannot open %s", source->path);
    if (fstat(source->descriptor, &source->opened) != 0)
        return fail_system(error, STATUS_FAILED, "cannot examine %s", source->path);
    if (S_ISDIR(source->opened.st_mode))
        return fail(error, STATUS_INVALID, "%s is a folder, not a data file", source->path);
    if (!S_ISREG(source->opened.st_mode))
        return fail(error, STATUS_INVALID,
                    "%s is a pipe or a device, not a regular file: data is read more than once",
                    source->path);
    return STATUS_OK;
}

static enum status add_file(struct source *source, struct input_file file, struct error *error) {
    if (!file.path || !ARRAY_APPEND(&source->arena, source->files, source->file_count, file))
        return fail_memory(error);
    return STATUS_OK;
}

enum status source_depend_on(struct source *source, const char *path, struct error *error) {
    struct file_identity identity;
    if (!file_identify(path, &identity))
        return fail_system(error, STATUS_INVALID, "%s needs %s", source->path, path);
    for (size_t i = 0; i < source->file_count; i++)
        if (file_is_same(source->files[i].identity, identity))
            return STATUS_OK;
    return add_file(source, (struct input_file){arena_format(&source->arena, "%s", path), identity},
                    error);
}

enum status listing_add(struct array_listing *listing, struct listed_array array,
                        struct error *error) {
    if (!ARRAY_GROW(&listing->arena, listing->arrays, listing->count))
        return fail_memory(error);
    const char **texts[] = {&array.key, &array.why_unreadable};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!*texts[i])
            continue;
        *texts[i] = arena_copy_text(&listing->arena, *texts[i], strlen(*texts[i]));
        if (!*texts[i])
            return fail_memory(error);
    }
    listing->arrays[listing->count++] = array;
    return STATUS_OK;
}

// Fails with "<path> <complaint>: 'a', 'b' and 3 more".
static enum status fail_naming_keys(const struct source *source,
                                    const struct array_listing *listing, const char *complaint,
                                    struct error *error) {
    if (listing->count == 0)
        return fail(error, STATUS_INVALID, "%s holds no arrays", source->path);
    struct text keys = {0};
    for (size_t i = 0; i < listing->count && i < KEYS_IN_MESSAGE; i++)
        text_format(&keys, "%s'%.100s'", i ? ", " : "", listing->arrays[i].key);
    if (listing->count > KEYS_IN_MESSAGE)
        text_format(&keys, " and %zu more, which 'gpubatch inspect' lists",
                    listing->count - KEYS_IN_MESSAGE);
    fail(error, STATUS_INVALID, "%s %s %s", source->path, complaint, text_string(&keys));
    text_free(&keys);
    return error->status;
}

enum status source_fail_missing_key(const struct source *source, struct error *error) {
    struct array_listing listing = {0};
    if (source->format->list(source, &listing, error) == STATUS_OK) {
        struct suggestion suggestion = {.wrong = source->key};
        for (size_t i = 0; i < listing.count; i++)
            suggestion_offer(&suggestion, listing.arrays[i].key);
        if (suggestion.best)
            fail(error, STATUS_INVALID, "%s has no array '%s'%s", source->path, source->key,
                 suggestion_hint(&suggestion).text);
        else
            fail_naming_keys(source, &listing,
                             label_format("has no array '%.150s'; it holds", source->key).text,
                             error);
    }
    arena_free(&listing.arena);
    return error->status;
}

// Chooses the file's array if it has only one. Arrays that cannot be read count too, so that a
// later version which reads them makes the same choice.
static enum status choose_only_array(struct source *source, struct error *error) {
    struct array_listing listing = {0};
    enum status status = source->format->list(source, &listing, error);
    if (status == STATUS_OK && listing.count != 1)
        status = fail_naming_keys(source, &listing, "holds several arrays, so give 'key' as one of",
                                  error);
    if (status == STATUS_OK) {
        source->key = arena_format(&source->arena, "%s", listing.arrays[0].key);
        status = source->key ? STATUS_OK : fail_memory(error);
    }
    arena_free(&listing.arena);
    return status;
}

// Opens the file and finds its format.
static enum status begin(struct source *source, int descriptor, const char *path,
                         const struct source_options *options, struct error *error) {
    static const struct source_options no_options;
    options = options ? options : &no_options;
    *source = (struct source){
        .format = options->format, .options = options, .path = path, .descriptor = descriptor};
    TRY(open_regular_file(source, error));
    if (!source->format)
        TRY(detect_format(source, error));
    uint64_t foreign = format_foreign_values(source->format, options);
    if (foreign && !options->for_several_files)
        return fail(error, STATUS_INVALID, "'%s' does not apply to %s, whose format is %s",
                    options->values[__builtin_ctzll(foreign)].key, path, source->format->name);
    return add_file(source, (struct input_file){path, file_identity_of(&source->opened)}, error);
}

static enum status add_transposed(struct source *source, struct error *error) {
    struct source *transposed = arena_allocate(&source->arena, 1, sizeof *transposed);
    if (!transposed)
        return fail_memory(error);
    *transposed = (struct source){.path = source->path,
                                  .descriptor = source->descriptor,
                                  .dtype = source->dtype,
                                  .shape.rank = source->shape.rank,
                                  .contiguous = true,
                                  .data_offset = source->data_offset};
    for (int axis = 0; axis < transposed->shape.rank; axis++)
        transposed->shape.lengths[axis] = source->shape.lengths[transposed->shape.rank - 1 - axis];
    source->transposed = transposed;
    return STATUS_OK;
}

static enum status open_array(struct source *source, struct error *error) {
    const struct key_value *key = source_option(source, "key");
    source->key = key ? key->text : NULL;
    if (!source->key && source->format->choose_key)
        TRY(source->format->choose_key(source, error));
    if (format_takes_key(source->format, "key") && !source->key)
        TRY(choose_only_array(source, error));
    TRY(source->format->open(source, error));
    if (source->contiguous)
        source->direct_descriptor =
            direct_open(source->descriptor,
                        shape_elements(&source->shape) * (int64_t)dtypes[source->dtype].size);
    source->direct = source->contiguous && source->direct_descriptor >= 0;
    return source->fortran_order ? add_transposed(source, error) : STATUS_OK;
}

enum status source_open_descriptor(struct source *source, int descriptor, const char *path,
                                   const struct source_options *options, struct error *error) {
    enum status status = begin(source, descriptor, path, options, error);
    if (status == STATUS_OK)
        status = open_array(source, error);
    if (status != STATUS_OK)
        source_close(source);
    return status;
}

enum status source_open(struct source *source, const char *path,
                        const struct source_options *options, struct error *error) {
    return source_open_descriptor(source, -1, path, options, error);
}

static enum status list_arrays(struct source *source, struct array_listing *listing,
                               struct error *error) {
    if (source->format->list)
        return source->format->list(source, listing, error);
    TRY(source->format->open(source, error));
    struct listed_array array = {
        .dtype = source->dtype, .swapped = source->swapped, .shape = source->shape};
    return listing_add(listing, array, error);
}

enum status source_list(int descriptor, const char *path, const struct source_options *options,
                        const struct format **format, struct array_listing *listing,
                        struct error *error) {
    struct source source;
    enum status status = begin(&source, descriptor, path, options, error);
    *format = source.format;
    if (status == STATUS_OK)
        status = list_arrays(&source, listing, error);
    source_close(&source);
    return status;
}

static enum status read_parked(const struct source *source, int64_t first, int64_t count,
                               void *elements, struct error *error) {
    struct source again;
    struct error opening = {0};
    if (source_open(&again, source->path, source->options, &opening) != STATUS_OK)
        return fail(error, STATUS_FAILED, "cannot open %s again: %s", source->path,
                    opening.message);
    bool same = file_is_unchanged(again.files[0].identity, source->files[0].identity) &&
                again.dtype == source->dtype && shape_equal(&again.shape, &source->shape);
    enum status status =
        same ? source_read(&again, first, count, elements, error)
             : fail(error, STATUS_FAILED, "%s changed during the run", source->path);
    source_close(&again);
    return status;
}

enum status source_read(const struct source *source, int64_t first, int64_t count, void *elements,
                        struct error *error) {
    if (first < 0 || count < 0 || count > shape_elements(&source->shape) - first)
        return fail(error, STATUS_FAILED,
                    "internal error: %s has no %" PRId64 " elements from %" PRId64, source->path,
                    count, first);
    if (count == 0)
        return STATUS_OK;
    if (source->parked)
        return read_parked(source, first, count, elements, error);
    if (!source->contiguous)
        return source->format->read(source, first, count, elements, error);
    int64_t size = (int64_t)dtypes[source->dtype].size;
    int64_t offset = source->data_offset + first * size;
    size_t bytes = (size_t)(count * size);
    size_t done =
        source->direct ? direct_read(source->direct_descriptor, elements, bytes, offset) : 0;
    return file_read_at(source->descriptor, source->path, (char *)elements + done, bytes - done,
                        offset + (int64_t)done, error);
}

enum status source_check_unchanged(const struct source *source, struct error *error) {
    for (size_t i = 0; i < source->file_count; i++) {
        const struct input_file *then = &source->files[i];
        struct file_identity now;
        // The file is looked up by its path, so that one replaced through a rename is noticed too.
        if (!file_identify(then->path, &now))
            return fail_system(error, STATUS_FAILED, "%s changed during the run", then->path);
        if (!file_is_unchanged(then->identity, now))
            return fail(error, STATUS_FAILED, "%s changed during the run", then->path);
    }
    return STATUS_OK;
}

static void close_file(struct source *source) {
    if (source->state)
        (source->format->close ? source->format->close : free)(source->state);
    // A zeroed source has no path, and descriptor 0 is not its own.
    if (source->path && source->descriptor >= 0)
        close(source->descriptor);
    if (source->direct)
        close(source->direct_descriptor);
    source->state = NULL;
    source->transposed = NULL;
    source->descriptor = -1;
    source->direct = false;
}

void source_park(struct source *source) {
    if (!descriptors_are_scarce(source->descriptor) ||
        (!source->contiguous && source->opened.st_size > MAX_PARKED_BYTES))
        return;
    struct source_options *options = arena_allocate(&source->arena, 1, sizeof *options);
    if (!options)
        return;
    *options = *source->options;
    source->options = options;
    source->parked = true;
    close_file(source);
}

void source_close(struct source *source) {
    close_file(source);
    arena_free(&source->arena);
    *source = (struct source){.descriptor = -1};
}

void source_fit_budget(int64_t host_memory) {
    tile_cache_fit_budget(host_memory);
}
