#include "format/encoding.h"

#include <stdint.h>
#include <string.h>

// Bytes 0x80 to 0x9f; the others are their own code points.
static const uint16_t windows_1252[32] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

// The smallest code point that takes each number of continuation bytes.
static const uint32_t utf8_smallest[] = {0, 0x80, 0x800, 0x10000};

size_t put_code_point(uint32_t code, char *utf8) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = 0;
    while (more < 3 && code >= utf8_smallest[more + 1])
        more++;
    for (size_t i = more; i > 0; i--, code >>= 6)
        utf8[i] = (char)(0x80 | (code & 0x3f));
    utf8[0] = (char)(leads[more] | code);
    return more + 1;
}

static void append_code_point(struct text *text, uint32_t code) {
    char bytes[4];
    text_append(text, bytes, put_code_point(code, bytes));
}

static bool is_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xe000;
}

// The size of the UTF-8 character that starts the data, or 0 if it is invalid.
static size_t decode_utf8(const unsigned char *data, size_t size, uint32_t *code) {
    *code = data[0];
    if (*code < 0x80)
        return 1;
    size_t more = *code >= 0xf0 ? 3 : *code >= 0xe0 ? 2 : 1;
    if (*code < 0xc0 || *code >= 0xf8 || size <= more)
        return 0;
    *code &= 0x3fU >> more;
    for (size_t i = 1; i <= more; i++) {
        if ((data[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (data[i] & 0x3fU);
    }
    return *code < utf8_smallest[more] || *code > 0x10ffff || is_surrogate(*code) ? 0 : more + 1;
}

static bool is_utf8(const unsigned char *data, size_t size) {
    uint32_t code;
    for (size_t at = 0, step; at < size; at += step)
        if (!(step = decode_utf8(data + at, size - at, &code)))
            return false;
    return true;
}

static uint32_t decode_windows_1252(unsigned char byte) {
    return byte >= 0x80 && byte < 0xa0 ? windows_1252[byte - 0x80] : byte;
}

uint32_t next_code_point(const char **at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)*at;
    uint32_t code;
    size_t size = decode_utf8(bytes, (size_t)(end - *at), &code);
    *at += size ? size : 1;
    return size ? code : decode_windows_1252(*bytes);
}

static uint32_t utf16_unit(const unsigned char *data, bool big_endian) {
    return (uint32_t)data[!big_endian] << 8 | data[big_endian];
}

// Takes one character, or a surrogate that has no partner.
static uint32_t decode_utf16(const unsigned char *data, size_t size, bool big_endian, size_t *at) {
    uint32_t code = utf16_unit(data + *at, big_endian);
    *at += 2;
    if (!is_surrogate(code) || code >= 0xdc00 || *at + 2 > size)
        return code;
    uint32_t low = utf16_unit(data + *at, big_endian);
    if (low < 0xdc00 || !is_surrogate(low))
        return code;
    *at += 2;
    return 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
}

size_t utf16_to_utf8(const char *data, size_t *size, enum code_units units, bool last, char *utf8) {
    size_t length = 0;
    for (size_t at = 0; at < *size;) {
        uint32_t code =
            decode_utf16((const unsigned char *)data, *size, units == UNITS_UTF16_BIG, &at);
        if (is_surrogate(code) && at == *size && !last)
            *size -= 2;
        else
            length += put_code_point(is_surrogate(code) ? 0xfffd : code, utf8 + length);
    }
    return length;
}

size_t utf16_size(const char *utf8, size_t length) {
    size_t units = 0;
    for (size_t i = 0; i < length; i++)
        units += (size_t)((utf8[i] & 0xc0) != 0x80) + ((utf8[i] & 0xf0) == 0xf0);
    return 2 * units;
}

enum code_units encoding_units(const char *start, size_t size, size_t *mark_size) {
    for (int big_endian = 0; big_endian < 2 && size >= 2; big_endian++) {
        uint32_t first = utf16_unit((const unsigned char *)start, big_endian);
        *mark_size = first == 0xfeff ? 2 : 0;
        if (first == 0xfeff || (first > 0 && first < 0x80))
            return big_endian ? UNITS_UTF16_BIG : UNITS_UTF16_LITTLE;
    }
    *mark_size = size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return UNITS_BYTES;
}

bool encoding_to_utf8(const char *data, size_t size, struct text *text) {
    const unsigned char *bytes = (const unsigned char *)data;
    size_t at = 0;
    enum code_units units = encoding_units(data, size, &at);
    if (units != UNITS_BYTES) {
        while (at + 2 <= size) {
            uint32_t code = decode_utf16(bytes, size, units == UNITS_UTF16_BIG, &at);
            if (is_surrogate(code))
                return false;
            append_code_point(text, code);
        }
        return at == size;
    }
    if (is_utf8(bytes + at, size - at)) {
        text_append(text, data + at, size - at);
        return true;
    }
    for (; at < size; at++)
        append_code_point(text, decode_windows_1252(bytes[at]));
    return true;
}
