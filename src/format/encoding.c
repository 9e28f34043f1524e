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

static void append_code_point(struct text *text, uint32_t code) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = 3;
    while (code < utf8_smallest[more])
        more--;
    unsigned char bytes[4];
    for (size_t i = more; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (unsigned char)(leads[more] | code);
    text_append(text, (const char *)bytes, more + 1);
}

static bool is_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xe000;
}

static bool is_utf8(const unsigned char *data, size_t size) {
    for (size_t at = 0; at < size;) {
        uint32_t code = data[at++];
        if (code < 0x80)
            continue;
        size_t more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
        if (code < 0xc0 || code >= 0xf8 || size - at < more)
            return false;
        code &= 0x3fU >> more;
        for (size_t i = 0; i < more; i++, at++) {
            if ((data[at] & 0xc0) != 0x80)
                return false;
            code = code << 6 | (data[at] & 0x3fU);
        }
        if (code < utf8_smallest[more] || code > 0x10ffff || is_surrogate(code))
            return false;
    }
    return true;
}

static uint32_t utf16_unit(const unsigned char *data, bool big_endian) {
    return (uint32_t)data[!big_endian] << 8 | data[big_endian];
}

static bool decode_utf16(const unsigned char *data, size_t size, bool big_endian,
                         struct text *text) {
    size_t at = utf16_unit(data, big_endian) == 0xfeff ? 2 : 0;
    for (; at + 2 <= size; at += 2) {
        uint32_t code = utf16_unit(data + at, big_endian);
        if (is_surrogate(code)) {
            at += 2;
            uint32_t low = at + 2 <= size ? utf16_unit(data + at, big_endian) : 0;
            if (code >= 0xdc00 || low < 0xdc00 || !is_surrogate(low))
                return false;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        append_code_point(text, code);
    }
    return at == size;
}

bool encoding_to_utf8(const char *data, size_t size, struct text *text) {
    const unsigned char *bytes = (const unsigned char *)data;
    for (int big_endian = 0; big_endian < 2 && size >= 2; big_endian++) {
        uint32_t first = utf16_unit(bytes, big_endian);
        if (first == 0xfeff || (first > 0 && first < 0x80))
            return decode_utf16(bytes, size, big_endian, text);
    }
    size_t start = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (is_utf8(bytes + start, size - start)) {
        text_append(text, data + start, size - start);
        return true;
    }
    for (size_t at = start; at < size; at++) {
        uint32_t byte = bytes[at];
        append_code_point(text, byte >= 0x80 && byte < 0xa0 ? windows_1252[byte - 0x80] : byte);
    }
    return true;
}
