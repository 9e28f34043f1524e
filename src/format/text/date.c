// strptime reads the fields of a date and checks their ranges. It is lenient about spelling,
// though: it takes "24" as a year and skips spaces, and it fails alike for a word and for a 13th
// month. So the text's layout is first matched against the format, which tells whether it is a
// date at all.
#include "format/text/date.h"

#include <ctype.h>
#include <inttypes.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/display/decimal.h"

enum {
    SHORT_MONTH_LETTERS = 3,
    MOST_FRACTION_DIGITS = 18,
    SECONDS_A_DAY = 86400,
};

static const struct date_form {
    const char *format;
    const char *month_first; // the format under `date_order: mdy`, if that differs
    bool ambiguous;          // the text alone does not show which of the two applies
} date_forms[] = {
    {.format = "%Y-%m-%d"},
    {.format = "%Y/%m/%d"},
    {.format = "%Y.%m.%d"},
    {.format = "%d/%m/%Y", .month_first = "%m/%d/%Y", .ambiguous = true},
    {.format = "%d-%m-%Y", .month_first = "%m-%d-%Y", .ambiguous = true},
    // Wherever dates are written with dots, the day comes first.
    {.format = "%d.%m.%Y", .month_first = "%m.%d.%Y"},
    {.format = "%d %b %Y"},
    {.format = "%d-%b-%Y"},
    {.format = "%d/%b/%Y"},
    {.format = "%d.%b.%Y"},
    {.format = "%b %d, %Y"},
    {.format = "%b %d %Y"},
};

struct moment {
    struct tm fields;
    long zone;            // seconds ahead of UTC
    const char *fraction; // the digits after the seconds
    int fraction_digits;
    bool out_of_range; // strptime refused a field
    bool needs_order;  // day and month differ, and either may come first
};

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

// Returns the length of the month's name at `text`, or 0. The name may be cut short, as "Sept" is.
static size_t month_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    for (int month = 0; month < 12 && length >= SHORT_MONTH_LETTERS; month++)
        if (strncasecmp(text, nl_langinfo(MON_1 + month), length) == 0)
            return length;
    return 0;
}

// Returns the length of the field at `text`, or 0 if it is not written as `conversion` demands.
static size_t field_length(const char *text, char conversion) {
    if (conversion == 'b')
        return month_length(text);
    size_t digits = count_digits(text), width = conversion == 'Y' ? 4 : 2;
    bool may_be_short = conversion == 'd' || conversion == 'm' || conversion == 'H';
    return digits == width || (digits == 1 && may_be_short) ? digits : 0;
}

// Reads the text at `*at` if it has the layout of `format`. Like each `take` function, it moves
// `*at` past what it accepts.
static bool take_fields(const char **at, const char *format, struct moment *moment) {
    char text[sizeof "Sep 30, 2024"] = "", *copy = text;
    const char *next = *at;
    for (const char *part = format; *part; part++) {
        size_t length = *part == '%' ? field_length(next, *++part) : *next == *part;
        if (length == 0)
            return false;
        copy = mempcpy(copy, next, *part == 'b' ? SHORT_MONTH_LETTERS : length);
        next += length;
    }
    moment->out_of_range |= strptime(text, format, &moment->fields) != copy;
    *at = next;
    return true;
}

static bool take_one_of(const char **at, const char *characters) {
    bool found = **at && strchr(characters, **at);
    *at += found;
    return found;
}

static bool take_word(const char **at, const char *word) {
    bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool first_numbers_differ(const char *text) {
    char *separator;
    long first = strtol(text, &separator, 10);
    return first != strtol(separator + 1, NULL, 10);
}

static bool take_date(const char **at, enum date_order order, struct moment *moment) {
    const char *start = *at;
    for (const struct date_form *form = date_forms; form < date_forms + COUNT_OF(date_forms);
         form++) {
        bool month_first = order == ORDER_MONTH_FIRST && form->month_first;
        if (take_fields(at, month_first ? form->month_first : form->format, moment)) {
            moment->needs_order =
                form->ambiguous && order == ORDER_UNKNOWN && first_numbers_differ(start);
            return true;
        }
    }
    return false;
}

static bool take_time(const char **at, bool needs_seconds, struct moment *moment) {
    const char *start = *at;
    bool has_seconds = take_fields(at, "%H:%M:%S", moment);
    if (!has_seconds && (needs_seconds || !take_fields(at, "%H:%M", moment)))
        return false;
    if (has_seconds && take_one_of(at, ".,")) {
        moment->fraction = *at;
        moment->fraction_digits = (int)count_digits(*at);
        *at += moment->fraction_digits;
    }
    bool afternoon = take_word(at, " pm");
    if (afternoon || take_word(at, " am")) {
        int hour = (int)strtol(start, NULL, 10);
        if (hour < 1 || hour > 12)
            return false;
        moment->fields.tm_hour = hour % 12 + (afternoon ? 12 : 0);
    }
    return moment->fraction_digits <= MOST_FRACTION_DIGITS;
}

static bool take_zone(const char **at, struct moment *moment) {
    take_one_of(at, " ");
    if (!**at || take_one_of(at, "Zz") || take_word(at, "utc") || take_word(at, "gmt"))
        return true;
    struct tm zone = {0};
    const char *end = **at == '+' || **at == '-' ? strptime(*at, "%z", &zone) : NULL;
    if (!end || !is_digit(end[-1]) || labs(zone.tm_gmtoff) >= SECONDS_A_DAY)
        return false;
    moment->zone = zone.tm_gmtoff;
    *at = end;
    return true;
}

static bool take_moment(const char *at, enum date_order order, struct moment *moment) {
    if (take_date(&at, order, moment))
        return !*at || (take_one_of(&at, "Tt ") && take_time(&at, false, moment) &&
                        take_zone(&at, moment) && !*at);
    // A time alone needs its seconds, since 10:30 may be hours and minutes or minutes and seconds.
    return take_time(&at, true, moment) && !*at;
}

// Refuses what strptime lets through: year 0, a leap second, and a day that its month lacks.
static bool is_possible(const struct tm *fields) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = fields->tm_year + 1900;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 1 && fields->tm_sec < 60 &&
           fields->tm_mday <= lengths[fields->tm_mon] + (leap && fields->tm_mon == 1);
}

// This does the work of timegm, which adds 57 ns to each date (on an EPYC core) and takes a lock
// that all reading threads would share.
static int64_t whole_seconds(const struct tm *fields) {
    // Years are counted from March, so that the leap day ends them.
    int64_t year = fields->tm_year + 1900 - (fields->tm_mon < 2),
            month = (fields->tm_mon + 10) % 12;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
                   fields->tm_mday - 719469;
    return ((days * 24 + fields->tm_hour) * 60 + fields->tm_min) * 60 + fields->tm_sec;
}

enum date_result date_read(const char *text, enum date_order order, struct label *seconds) {
    struct moment moment = {.fields = {.tm_year = 70, .tm_mday = 1}};
    if (!take_moment(text, order, &moment))
        return DATE_NONE;
    if (moment.needs_order)
        return DATE_NEEDS_ORDER;
    if (moment.out_of_range || !is_possible(&moment.fields))
        return DATE_IMPOSSIBLE;
    int64_t whole = whole_seconds(&moment.fields) - moment.zone, fraction = 0, one = 1;
    for (int i = 0; i < moment.fraction_digits; i++, one *= 10)
        fraction = fraction * 10 + (moment.fraction[i] - '0');
    if (fraction == 0)
        *decimal_write(seconds->text, DTYPE_INT64, &whole) = '\0';
    else if (whole < 0) // the fraction counts forwards in time, also before 1970
        *seconds = label_format("-%" PRId64 ".%0*" PRId64, -whole - 1, moment.fraction_digits,
                                one - fraction);
    else
        *seconds = label_format("%" PRId64 ".%0*" PRId64, whole, moment.fraction_digits, fraction);
    return DATE_READ;
}
