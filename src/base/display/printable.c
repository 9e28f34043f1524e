#include "base/display/printable.h"

#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

// Returns the bytes of the character that starts `text`, or 0 if that is not UTF-8.
static size_t decode(const char *text, uint32_t *code) {
    int length = u8_strmbtouc(code, (const uint8_t *)text);
    return length > 0 ? (size_t)length : 0;
}

size_t printable_character_bytes(const char *text) {
    uint32_t code = 0;
    return decode(text, &code);
}

// Tells whether a character controls a terminal, separates lines, or changes the direction of the
// text after it. The direction marks, which end at U+200F, act only as an invisible letter would.
static bool is_control(uint32_t code) {
    return uc_is_cntrl(code) || (code > 0x200f && uc_is_property_bidi_control(code));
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
