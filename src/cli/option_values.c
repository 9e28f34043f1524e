#include "cli/option_values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/display/suggestion.h"
#include "base/text.h"
#include "machine/settings.h"

#define DIGITS "0123456789"

enum {
    MAX_ORDINAL_DIGITS = 4
};

// Reads a decimal number, which may have underscores. Returns what follows it, or `text` itself if
// that starts with no number.
static const char *read_decimal(const char *text, double *number) {
    struct label bare = {""};
    size_t end = strspn(text, DIGITS "._"), length = 0;
    if (text[end] == 'e' || text[end] == 'E')
        end += 1 + strspn(text + end + 1, DIGITS "+-");
    for (size_t i = 0; i < end && end < sizeof bare.text; i++)
        if (text[i] != '_')
            bare.text[length++] = text[i];
    char *stop = NULL;
    *number = strtod(bare.text, &stop);
    return length == 0 || *stop ? text : text + end;
}

// Returns the bytes in one `unit`, or 0 if there is no such unit.
static double unit_bytes(const char *unit) {
    static const struct {
        const char *name;
        double bytes;
    } units[] = {
        {"", 1},       {"B", 1},        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
        {"TB", 1e12},  {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
        {"K", 0x1p10}, {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].name) == 0)
            return units[i].bytes;
    return 0;
}

enum status option_parse_size(const char *name, const char *text, int64_t *bytes,
                              struct error *error) {
    double number = 0;
    const char *rest = read_decimal(text, &number);
    double unit = unit_bytes(rest + strspn(rest, " "));
    if (rest == text || unit == 0)
        return fail(error, STATUS_INVALID, "%s takes a size such as 64MiB, 1.5GB or 4096, not '%s'",
                    name, text);
    if (number * unit < 1 || number * unit > 0x1p60)
        return fail(error, STATUS_INVALID, "%s must be from 1 to 2^60 bytes, not '%s'", name, text);
    *bytes = (int64_t)(number * unit + 0.5);
    return STATUS_OK;
}

enum status option_parse_count(const char *name, const char *text, int most, int *count,
                               struct error *error) {
    double number = 0;
    if (*read_decimal(text, &number) || number < 1 || number > most || number != (int)number)
        return fail(error, STATUS_INVALID, "%s takes an integer from 1 to %d, not '%s'", name, most,
                    text);
    *count = (int)number;
    return STATUS_OK;
}

enum status option_parse_number(const char *name, const char *text, double *number,
                                struct error *error) {
    if (!*text || *read_decimal(text, number) || *number > 1e9)
        return fail(error, STATUS_INVALID,
                    "%s takes a number from 0 to 1e9, such as 30 or 2.5, not '%s'", name, text);
    return STATUS_OK;
}

static bool is_word(const char *entry, size_t length, const char *word) {
    return length == strlen(word) && strncmp(entry, word, length) == 0;
}

// Checks one entry of a list of devices. `alone` means that the list has no other.
static enum status check_entry(const char *name, const char *entry, size_t length, bool alone,
                               struct error *error) {
    bool ordinal = length > 0 && length <= MAX_ORDINAL_DIGITS && strspn(entry, DIGITS) >= length;
    bool all = is_word(entry, length, "auto") || is_word(entry, length, "gpu");
    if (ordinal || is_word(entry, length, "cpu") || (all && alone))
        return STATUS_OK;
    struct label wrong = label_format("%.*s", (int)length, entry);
    if (all)
        return fail(error, STATUS_INVALID,
                    "%s: '%s' cannot be part of a list; name each GPU: 0,cpu", name, wrong.text);
    struct suggestion suggestion = {.wrong = wrong.text};
    suggestion_offer(&suggestion, "cpu");
    if (alone) {
        suggestion_offer(&suggestion, "gpu");
        suggestion_offer(&suggestion, "auto");
    }
    return fail(error, STATUS_INVALID,
                "%s takes auto, gpu, or a list of GPU numbers and cpu such as 0,2 or 0,cpu; '%s' "
                "is none of them%s",
                name, wrong.text, suggestion_hint(&suggestion).text);
}

enum status option_parse_devices(const char *name, const char *text, struct arena *arena,
                                 const char **devices, struct error *error) {
    char *list = arena_allocate(arena, strlen(text) + 1, 1);
    if (!list)
        return fail_memory(error);
    *devices = list;
    for (int count = 0; count < MAX_DEVICE_ENTRIES; count++) {
        const char *entry = text + strspn(text, " "), *end = strchrnul(entry, ',');
        size_t length = (size_t)(end - entry);
        while (length > 0 && entry[length - 1] == ' ')
            length--;
        TRY(check_entry(name, entry, length, count == 0 && !*end, error));
        list = mempcpy(list, entry, length);
        if (!*end)
            return STATUS_OK;
        *list++ = ',';
        text = end + 1;
    }
    return fail(error, STATUS_INVALID, "%s takes at most %d entries", name, MAX_DEVICE_ENTRIES);
}
