// This file settles a table's encoding. Rows are cut from single bytes, at any offset and on many
// threads, which works for UTF-8 and Windows-1252 as they lie. Any other text is first converted to
// a temporary copy in UTF-8, which then takes the file's place in the source.
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "format/encoding.h"
#include "format/scratch.h"
#include "format/text/table.h"

enum {
    BLOCK_BYTES = 32 << 10,
    UTF16_UNIT_BYTES = 2,
};

struct conversion {
    const struct source *source;
    const char *encoding;
    struct encoding_decoder decoder;
    struct scratch_file copy;
    struct text block;     // the UTF-8 that is about to be written
    int64_t read, written; // bytes so far
};

// Reports the byte at which decoding stopped. Its line is found in the text converted before it.
static enum status fail_undecodable(const struct conversion *conversion, char byte,
                                    struct error *error) {
    char text[BLOCK_BYTES], previous = '\0';
    int64_t line = 1;
    for (int64_t at = 0; at < conversion->written; at += BLOCK_BYTES) {
        size_t size = (size_t)min_int64(conversion->written - at, BLOCK_BYTES);
        TRY(file_read_at(conversion->copy.descriptor, conversion->copy.name, text, size, at,
                         error));
        for (size_t i = 0; i < size; previous = text[i++])
            line += text[i] == '\r' || (text[i] == '\n' && previous != '\r');
    }
    return rows_fail_encoding(conversion->source, (struct position){conversion->read, line}, byte,
                              conversion->encoding, error);
}

static enum status convert_block(struct conversion *conversion, struct error *error) {
    const struct source *source = conversion->source;
    struct text *block = &conversion->block;
    char bytes[BLOCK_BYTES];
    int64_t left = source->opened.st_size - conversion->read, size = min_int64(left, BLOCK_BYTES);
    TRY(file_read_at(source->descriptor, source->path, bytes, (size_t)size, conversion->read,
                     error));
    const char *at = bytes;
    block->length = 0;
    bool decoded = encoding_decode(&conversion->decoder, &at, bytes + size, size == left, block);
    if (block->failed)
        return fail_memory(error);
    TRY(file_write_at(conversion->copy.descriptor, conversion->copy.name, text_string(block),
                      block->length, conversion->written, error));
    conversion->read += at - bytes;
    conversion->written += (int64_t)block->length;
    if (decoded)
        return STATUS_OK;
    // A converter that keeps a state may notice bad text only after taking its last byte.
    return fail_undecodable(conversion, bytes[min_int64(at - bytes, size - 1)], error);
}

static enum status replace_with_copy(struct source *source, struct conversion *conversion,
                                     struct error *error) {
    // Where no temporary folder can be written, the copy stays in memory whatever its size.
    struct scratch_file *copy = &conversion->copy;
    if (!scratch_create(copy, source->opened.st_size) && !scratch_create(copy, 0))
        return fail_system(error, STATUS_FAILED, "cannot convert %s to UTF-8", source->path);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && conversion->read < source->opened.st_size)
        status = convert_block(conversion, error);
    if (status == STATUS_OK && dup3(copy->descriptor, source->descriptor, O_CLOEXEC) < 0)
        status = fail_system(error, STATUS_FAILED, "cannot convert %s to UTF-8", source->path);
    if (status == STATUS_OK)
        source->opened.st_size = conversion->written;
    close(copy->descriptor);
    return status;
}

static enum status convert(struct source *source, const char *encoding, size_t replaced_bytes,
                           struct error *error) {
    struct conversion conversion = {.source = source, .encoding = encoding};
    TRY(encoding_open(&conversion.decoder, encoding, replaced_bytes, error));
    enum status status = replace_with_copy(source, &conversion, error);
    encoding_close(&conversion.decoder);
    text_free(&conversion.block);
    return status;
}

// The first bytes of a file are enough for any byte-order mark.
struct first_bytes {
    char bytes[3];
    size_t size;
};

static enum status read_first_bytes(const struct source *source, struct first_bytes *first,
                                    struct error *error) {
    first->size = (size_t)min_int64(source->opened.st_size, sizeof first->bytes);
    return file_read_at(source->descriptor, source->path, first->bytes, first->size, 0, error);
}

enum status transcode_table(struct source *source, struct table *table, struct sample *sample,
                            struct error *error) {
    struct first_bytes first;
    TRY(read_first_bytes(source, &first, error));
    if (first.size >= 2 && memcmp(first.bytes, "\x1f\x8b", 2) == 0)
        return source_fail_at(source, 0, error, "this is compressed with gzip; unpack it first");
    const char *named = table->options.encoding;
    const char *utf16 = named ? NULL : encoding_utf16_name(first.bytes, first.size);
    if (utf16 && source->opened.st_size % UTF16_UNIT_BYTES)
        return source_fail_at(source, source->opened.st_size - 1, error,
                              "the file starts as UTF-16 text, but ends in half a character");
    table->dialect.checks_utf8 =
        named && (strcasecmp(named, "UTF-8") == 0 || strcasecmp(named, "UTF8") == 0);
    // Only a job that names the encoding has bad text refused. Otherwise a column that is not read
    // may hold anything.
    if (utf16 || (named && !table->dialect.checks_utf8)) {
        TRY(convert(source, utf16 ? utf16 : named, utf16 ? UTF16_UNIT_BYTES : 0, error));
        TRY(read_first_bytes(source, &first, error));
    }
    sample->start =
        (struct position){(int64_t)encoding_utf8_mark_bytes(first.bytes, first.size), 1};
    return STATUS_OK;
}
