#include "format/encoding.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistr.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    LONGEST_CHARACTER_BYTES = 4,
};

static const char utf8_mark[] = "\xef\xbb\xbf", replacement[] = "\xef\xbf\xbd";

const char *encoding_utf16_name(const char *start, size_t size) {
    const unsigned char *bytes = (const unsigned char *)start;
    for (int big_endian = 0; big_endian < 2 && size >= 2; big_endian++) {
        int first = bytes[!big_endian] << 8 | bytes[big_endian];
        if (first == 0xfeff || (first > 0 && first < 0x80))
            return big_endian ? "UTF-16BE" : "UTF-16LE";
    }
    return NULL;
}

size_t encoding_utf8_mark_bytes(const char *start, size_t size) {
    size_t length = strlen(utf8_mark);
    return size >= length && memcmp(start, utf8_mark, length) == 0 ? length : 0;
}

static bool open_converter(const char *name, iconv_t *converter) {
    *converter = iconv_open("UTF-8", name);
    return (intptr_t)*converter != -1;
}

enum status encoding_check_name(const char *name, struct error *error) {
    iconv_t converter;
    // iconv would take an empty name for the locale's encoding.
    if (*name && open_converter(name, &converter)) {
        iconv_close(converter);
        return STATUS_OK;
    }
    if (*name && errno != EINVAL)
        return fail_system(error, STATUS_FAILED, "cannot load the encoding '%s'", name);
    return fail(error, STATUS_INVALID,
                "unknown encoding '%s'; 'iconv -l' lists the names, such as UTF-8, LATIN1 and "
                "SHIFT_JIS",
                name);
}

enum status encoding_open(struct encoding_decoder *decoder, const char *name, size_t replaced_bytes,
                          struct error *error) {
    decoder->replaced_bytes = replaced_bytes;
    if (open_converter(name, &decoder->converter))
        return STATUS_OK;
    return fail_system(error, STATUS_FAILED, "cannot load the C library's gconv module for %s",
                       name);
}

bool encoding_decode(struct encoding_decoder *decoder, const char **at, const char *end, bool last,
                     struct text *utf8) {
    char buffer[64 << 10];
    for (bool flushed = false; *at < end || (last && !flushed);) {
        // A call without input gives out what a converter holds back for an accent that may follow.
        flushed = *at == end;
        char *out = buffer;
        size_t left = (size_t)(end - *at), room = sizeof buffer;
        size_t result = iconv(decoder->converter, flushed ? NULL : (char **)at, &left, &out, &room);
        int problem = result == (size_t)-1 ? errno : 0;
        text_append(utf8, buffer, (size_t)(out - buffer));
        if (problem == 0 || problem == E2BIG)
            continue;
        if (problem == EINVAL && !last)
            break;
        if (decoder->replaced_bytes == 0 || decoder->replaced_bytes > left)
            return false;
        text_append(utf8, replacement, strlen(replacement));
        *at += decoder->replaced_bytes;
    }
    return true;
}

void encoding_close(struct encoding_decoder *decoder) {
    iconv_close(decoder->converter);
}

enum status encoding_to_utf8(const char *data, size_t size, struct text *utf8,
                             struct error *error) {
    const char *utf16 = encoding_utf16_name(data, size), *end = data + size;
    bool utf16_mark = utf16 && data[0] && data[1];
    data += utf16_mark ? 2 : encoding_utf8_mark_bytes(data, size);
    if (!utf16 && !u8_check((const uint8_t *)data, (size_t)(end - data))) {
        text_append(utf8, data, (size_t)(end - data));
    } else {
        struct encoding_decoder decoder;
        TRY(encoding_open(&decoder, utf16 ? utf16 : "CP1252", utf16 ? 0 : 1, error));
        bool whole = encoding_decode(&decoder, &data, end, true, utf8);
        encoding_close(&decoder);
        if (!whole)
            return fail(error, STATUS_INVALID,
                        "the file starts as UTF-16 text, but is damaged here");
    }
    return utf8->failed ? fail_memory(error) : STATUS_OK;
}

// This table holds iconv's reading of each byte, so that threads need no converter for a cell.
static ucs4_t windows_1252[256];

static void fill_windows_1252(void) {
    for (size_t i = 0; i < COUNT_OF(windows_1252); i++) {
        const char byte = (char)i;
        struct text utf8 = {0};
        windows_1252[i] = REPLACEMENT_CHARACTER;
        if (encoding_to_utf8(&byte, 1, &utf8, &(struct error){0}) == STATUS_OK)
            u8_mbtouc(&windows_1252[i], (const uint8_t *)utf8.data, utf8.length);
        text_free(&utf8);
    }
}

uint32_t encoding_next_character(const char **at, const char *end) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ucs4_t character;
    int length = u8_mbtoucr(&character, (const uint8_t *)*at, (size_t)(end - *at));
    if (length > 0) {
        *at += length;
        return character;
    }
    pthread_once(&once, fill_windows_1252);
    return windows_1252[(unsigned char)*(*at)++];
}

size_t encoding_put_character(uint32_t character, char *utf8) {
    return (size_t)u8_uctomb((uint8_t *)utf8, character, LONGEST_CHARACTER_BYTES);
}
