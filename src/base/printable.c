#include "base/printable.h"

#include <stdio.h>
#include <string.h>

// Returns the character's length, or 0.
static size_t decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *code >> 11 == 0x1b;
    return *code >= least[length] && *code <= 0x10ffff && !is_surrogate ? length : 0;
}

size_t printable_character_bytes(const char *text) {
    uint32_t code = 0;
    return decode(text, &code);
}

// The last two ranges separate lines and change the direction of what follows.
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

struct printable printable_next(const char **raw, bool keep_lines) {
    struct printable shown = {""};
    uint32_t code = 0;
    size_t length = decode(*raw, &code);
    bool is_layout = code == '\n' || code == '\t';
    if (length == 0)
        snprintf(shown.text, sizeof shown.text, "\\x%02x", (unsigned char)**raw);
    else if (!is_control(code) || (is_layout && keep_lines))
        memcpy(shown.text, *raw, length);
    else if (is_layout || code == '\r')
        snprintf(shown.text, sizeof shown.text, "\\%c",
                 code == '\n'   ? 'n'
                 : code == '\t' ? 't'
                                : 'r');
    else
        snprintf(shown.text, sizeof shown.text, "\\u%04x", (uint16_t)code);
    *raw += length ? length : 1;
    return shown;
}

static void append(struct text *text, const char *raw, bool keep_lines) {
    while (*raw) {
        struct printable shown = printable_next(&raw, keep_lines);
        text_append(text, shown.text, strlen(shown.text));
    }
}

void text_append_printable(struct text *text, const char *raw) {
    append(text, raw, false);
}

void text_append_printable_lines(struct text *text, const char *raw) {
    append(text, raw, true);
}
