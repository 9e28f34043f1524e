#include "format/writers/heading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// A name that starts with one of these gets an apostrophe. The last four are the full-width forms,
// which East Asian spreadsheets accept too. The apostrophe itself is listed so that two names never
// give one heading.
static const char *const formula_starts[] = {"=",  "+",  "-",  "@",  "#", "'",
                                             "＝", "＋", "－", "＠", NULL};
static const char *const values[] = {"true", "false", "nan", "inf", "infinity", NULL};
static const char *const currencies[] = {"€", "£", "¥", NULL};
static const char *const words_after_digits[] = {"e", "am", "pm", "a", "p", "t", "z", NULL};
static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};

// Returns the length of the entry of `starts` with which `text` starts, or 0 if there is none.
static size_t start_among(const char *text, const char *const starts[]) {
    for (; *starts; starts++)
        if (strncmp(text, *starts, strlen(*starts)) == 0)
            return strlen(*starts);
    return 0;
}

static bool is_among(const char *word, size_t length, const char *const words[], bool may_be_cut) {
    for (; *words; words++)
        if (strncasecmp(word, *words, length) == 0 && (may_be_cut || !(*words)[length]))
            return true;
    return false;
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

// Tells whether a name has digits, and no words but those of numbers, dates and times: 1e5, 50%,
// $3, 1/2, 9 am, SEPT2.
static bool is_number_or_date(const char *at) {
    bool has_digits = false;
    while (*at) {
        size_t length = start_among(at, currencies);
        if (length || !is_letter(*at)) {
            has_digits |= isdigit((unsigned char)*at) != 0;
            at += length ? length : 1;
            continue;
        }
        while (is_letter(at[length]))
            length++;
        if (!(length >= 3 && is_among(at, length, months, true)) &&
            !(has_digits && is_among(at, length, words_after_digits, false)))
            return false;
        at += length;
    }
    return has_digits;
}

static bool needs_apostrophe(const char *name, bool has_suffix) {
    name += strspn(name, " ");
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    if (start_among(name, formula_starts))
        return true;
    return !has_suffix && (is_among(name, length, values, false) || is_number_or_date(name));
}

// Readers guess the delimiter from the header, so a name with any likely delimiter is quoted. So is
// one that starts with ID, since Excel takes a file that starts so for another format.
static bool needs_quotes(const char *name) {
    return strpbrk(name, "\",;| ") || strncmp(name, "ID", 2) == 0;
}

void heading_append(struct text *header, const char *name, const char *suffix, bool force_text) {
    const char *quote = needs_quotes(name) ? "\"" : "";
    text_format(header, "%s%s", quote, force_text || needs_apostrophe(name, suffix[0]) ? "'" : "");
    for (const char *at = name; *at; at++) {
        text_append(header, at, 1);
        if (*at == '"')
            text_append(header, at, 1);
    }
    text_format(header, "%s%s", suffix, quote);
}
